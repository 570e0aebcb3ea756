//! Rows of a CSV file, whose columns are variables.

use std::path::Path;

use serde::Serialize;
use serde_json::{Number, Value};

use crate::error::{Result, usage};
use crate::files::{self, MIB};
use crate::variables;

const SEPARATORS: [u8; 3] = *b",;\t";
/// With one column, any of those may be part of a value.
const NO_SEPARATOR: u8 = 0x1f;

#[derive(Default, Serialize)]
pub struct Data {
    /// In lower case.
    pub columns: Vec<String>,
    rows: Vec<Vec<Value>>,
}

impl Data {
    /// Cells are text, but for the columns in `numbers`.
    pub fn read(path: &Path, numbers: &[String]) -> Result<Self> {
        let text = files::read_text(path, 8 * MIB)?;
        Self::parse(&text, numbers).map_err(|error| error.within(path.display()))
    }

    pub fn parse(text: &str, numbers: &[String]) -> Result<Self> {
        let mut records = records(text)?.into_iter();
        let headings = records.next().unwrap_or_default();
        let mut data = Self::default();
        for heading in trimmed(&headings) {
            let name = heading.to_lowercase().replace(' ', "_");
            if !variables::is_name(&name) || data.columns.contains(&name) {
                return Err(usage!("`{heading}` cannot name a column")
                    .hint("begin the file with a line of different names, such as `id,title`"));
            }
            data.columns.push(name);
        }

        let mut numeric = Vec::new();
        for name in numbers {
            let unknown = || usage!("there is no column `{name}`").suggest(name, &data.columns);
            numeric.push(data.column(name).ok_or_else(unknown)?);
        }
        for record in records {
            let line = record.position().map_or(0, csv::Position::line);
            let row = data
                .row_of(&record, &numeric)
                .map_err(|error| error.within(format!("line {line}")))?;
            data.rows.push(row);
        }
        if data.rows.is_empty() {
            return Err(usage!("there is no row below the names of the columns"));
        }
        Ok(data)
    }

    fn row_of(&self, record: &csv::StringRecord, numeric: &[usize]) -> Result<Vec<Value>> {
        let width = self.columns.len();
        if record.len() < width || trimmed(record).len() > width {
            return Err(usage!(
                "it has {} cells, and the first line {width}",
                record.len()
            ));
        }
        let cell = |(column, text): (usize, &str)| {
            if !numeric.contains(&column) {
                return Ok(Value::from(text));
            }
            let number = text.parse::<Number>();
            number
                .map(Value::from)
                .map_err(|_| usage!("`{text}` is not a number, such as 1234.5"))
        };
        record.iter().take(width).enumerate().map(cell).collect()
    }

    pub fn column(&self, name: &str) -> Option<usize> {
        self.columns
            .iter()
            .position(|own| own.eq_ignore_ascii_case(name))
    }

    /// After the last row comes the first again.
    pub fn cell(&self, row: u64, name: &str) -> Option<&Value> {
        let column = self.column(name)?;
        Some(&self.rows[(row % self.rows.len() as u64) as usize][column])
    }
}

/// Without blank lines. No name of a column holds a separator, so the first line shows which is used.
fn records(text: &str) -> Result<Vec<csv::StringRecord>> {
    let first_line = text
        .split(['\r', '\n'])
        .find(|line| !line.trim().is_empty())
        .unwrap_or_default();
    let mut used = SEPARATORS
        .into_iter()
        .filter(|separator| first_line.as_bytes().contains(separator));
    let separator = used.next().unwrap_or(NO_SEPARATOR);
    if used.next().is_some() {
        return Err(usage!(
            "the first line has more than one of comma, semicolon and tab"
        ));
    }

    let mut reader = csv::ReaderBuilder::new();
    reader
        .delimiter(separator)
        .has_headers(false)
        .trim(csv::Trim::All)
        .flexible(true);
    let records: Result<Vec<_>, _> = reader.from_reader(text.as_bytes()).into_records().collect();
    let mut records = records.map_err(|error| usage!("{error}"))?;
    records.retain(|record| !trimmed(record).is_empty());
    // Excel's way to name the separator.
    if first_line.starts_with("sep=") {
        records.remove(0);
    }
    Ok(records)
}

/// A spreadsheet may save empty cells after the last one.
fn trimmed(record: &csv::StringRecord) -> Vec<&str> {
    let mut cells: Vec<_> = record.iter().collect();
    while cells.pop_if(|cell| cell.is_empty()).is_some() {}
    cells
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn parse(text: &str) -> Result<Value> {
        Data::parse(text, &["id".into()]).map(|data| json!(data))
    }

    #[test]
    fn a_file_reads_the_same_however_it_was_saved() {
        let clean = json!({ "columns": ["id", "full_name"], "rows": [[1, "a, b"], [2, "007"]] });
        for text in [
            "id,full_name\n1,\"a, b\"\n2,007\n",
            "ID;Full Name\r\n1;a, b\r\n\r\n2;007\r\n;\r\n",
            "id; full_name\n1; a, b\n2; 007 \n",
            "sep=;\rid;full_name;\r1;a, b;\r2;007;",
            "\n\"id\"\t\"full_name\"\n\"1\"\t\"a, b\"\n2\t007\n",
        ] {
            assert_eq!(parse(text).unwrap(), clean, "{text:?}");
        }
    }

    #[test]
    fn what_is_unclear_is_refused_with_its_cause() {
        for (text, cause) in [
            ("id,a;b\n1,2\n", "more than one"),
            ("id,a\n1,2,3\n", "line 2: it has 3 cells"),
            ("id;a\n1,5;x\n", "`1,5` is not a number"),
            ("id,ID\n1,2\n", "`ID` cannot name"),
            ("1,2\n3,4\n", "`1` cannot name"),
            ("ids\n1\n", "no column `id`"),
            ("id\n", "no row"),
        ] {
            let message = parse(text).unwrap_err().to_string();
            assert!(message.contains(cause), "{text:?}: {message}");
        }
    }
}
