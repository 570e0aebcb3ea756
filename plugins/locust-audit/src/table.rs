//! One of Locust's CSV files.

use cf_integration_sdk::audit::{File, Latencies};

pub type Fault = String;

pub struct Table {
    name: String,
    headings: Vec<String>,
    records: Vec<csv::StringRecord>,
}

pub struct Record<'a>(&'a Table, &'a csv::StringRecord);

impl Table {
    /// `needed` is a column that tells this file from anything else.
    pub fn read(files: &[File], name: &str, needed: &str) -> Result<Self, Fault> {
        let file = files
            .iter()
            .find(|file| file.name == name)
            .ok_or(format!("{name} is missing"))?;
        let mut reader = csv::ReaderBuilder::new()
            .trim(csv::Trim::All)
            .flexible(true)
            .from_reader(file.content.as_bytes());
        let records = reader
            .headers()
            .cloned()
            .into_iter()
            .map(Ok)
            .chain(reader.records());
        let mut records = records
            .collect::<Result<Vec<_>, _>>()
            .map_err(|error| format!("{name}: {error}"))?;
        records.retain(|record| record.iter().any(|field| !field.is_empty()));
        let mut records = records.into_iter();
        let headings = records
            .next()
            .iter()
            .flatten()
            .map(str::to_lowercase)
            .collect();
        let table = Self {
            name: name.into(),
            headings,
            records: records.collect(),
        };
        table.column(needed)?;
        match table
            .records
            .iter()
            .find(|record| record.len() < table.headings.len())
        {
            Some(short) => Err(format!(
                "{name} is cut short at line {}",
                short.position().map_or(0, csv::Position::line)
            )),
            None => Ok(table),
        }
    }

    fn column(&self, heading: &str) -> Result<usize, Fault> {
        let position = self
            .headings
            .iter()
            .position(|own| own.eq_ignore_ascii_case(heading));
        position.ok_or_else(|| format!("{} has no comma-separated column `{heading}`", self.name))
    }

    pub fn records(&self) -> impl DoubleEndedIterator<Item = Record<'_>> {
        self.records.iter().map(move |record| Record(self, record))
    }
}

impl Record<'_> {
    pub fn text(&self, heading: &str) -> Result<&str, Fault> {
        Ok(&self.1[self.0.column(heading)?])
    }

    pub fn count(&self, heading: &str) -> Result<u64, Fault> {
        self.text(heading)?
            .parse()
            .map_err(|_| self.unreadable(heading))
    }

    /// `N/A` is no number, and not zero.
    pub fn number(&self, heading: &str) -> Result<Option<f64>, Fault> {
        match self.text(heading)? {
            text if text.eq_ignore_ascii_case("N/A") => Ok(None),
            text => text
                .parse()
                .ok()
                .filter(|number: &f64| number.is_finite() && *number >= 0.0)
                .map(Some)
                .ok_or_else(|| self.unreadable(heading)),
        }
    }

    pub fn latencies(&self) -> Result<Latencies, Fault> {
        Ok(Latencies {
            p50_ms: self.number("50%")?,
            p95_ms: self.number("95%")?,
            p99_ms: self.number("99%")?,
        })
    }

    pub fn is_total(&self) -> bool {
        self.text("Type") == Ok("")
            && self
                .text("Name")
                .is_ok_and(|name| name.eq_ignore_ascii_case("Aggregated"))
    }

    fn unreadable(&self, heading: &str) -> Fault {
        format!(
            "{} has `{}` under `{heading}`",
            self.0.name,
            self.text(heading).unwrap_or_default()
        )
    }
}
