//! Which suites a command covers.

use std::collections::BTreeSet;
use std::fmt;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::error::{Result, usage};
use crate::fixture::Era;
use crate::lane::{DIRECT_LANE, is_gateway, is_server};
use wire::Revision;

/// Which side of the protocol is under test.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Direction {
    Server,
    Client,
}

/// One suite: a lane in one direction, at one client revision and one server era.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Cell {
    pub revision: Revision,
    pub era: Era,
    pub direction: Direction,
    pub lane: String,
}

impl Cell {
    /// `<revision>/<era>`.
    pub fn position(&self) -> String {
        format!("{}/{}", self.revision, self.era)
    }

    /// `<revision>/<era>/[client/]<lane>`, as results, reports and baselines all have it.
    pub fn path(&self) -> PathBuf {
        let client = if self.direction == Direction::Client {
            "client/"
        } else {
            ""
        };
        format!("{}/{client}{}", self.position(), self.lane).into()
    }

    pub fn row_name(&self, scenario: &str) -> String {
        let direction = if self.direction == Direction::Client {
            "client"
        } else {
            "server"
        };
        format!("{direction}::{}::{scenario}", self.lane)
    }

    pub fn baseline_file(&self) -> PathBuf {
        self.path().with_added_extension("yml")
    }

    /// The cell whose findings are subtracted from this one's.
    pub fn reference(&self) -> Option<Self> {
        let routed = self.direction == Direction::Server && is_gateway(&self.lane);
        routed.then(|| Self {
            lane: DIRECT_LANE.into(),
            ..self.clone()
        })
    }
}

impl fmt::Display for Cell {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        if is_server(&self.lane) {
            return write!(formatter, "the suite of {}", self.revision);
        }
        let side = if self.direction == Direction::Client {
            " as a client"
        } else {
            ""
        };
        write!(formatter, "{} {}{side}", self.position(), self.lane)
    }
}

#[derive(Clone, Default, clap::Args)]
#[command(next_help_heading = "Matrix (each option can be repeated)")]
pub struct MatrixArgs {
    /// The revisions that the client speaks [default for a run: modern on a lane, a
    /// server's newest, and 2025-11-25 with
    /// --expected-failures]
    #[arg(
        long,
        short = 'c',
        value_name = "ERA",
        value_enum,
        ignore_case = true,
        value_delimiter = ','
    )]
    client_era: Vec<Era>,
    /// One revision that the client speaks
    #[arg(
        long,
        short = 'C',
        value_name = "DATE",
        visible_aliases = ["spec-version", "protocol-version"],
        visible_short_alias = 'p',
        value_parser = known_revision,
        value_delimiter = ','
    )]
    client_version: Vec<Revision>,
    /// The revisions that the fixture speaks [default for a run: legacy and modern; dual for --url]
    #[arg(
        long,
        short = 'e',
        value_name = "ERA",
        value_enum,
        ignore_case = true,
        value_delimiter = ','
    )]
    server_era: Vec<Era>,
}

fn known_revision(text: &str) -> Result<Revision, String> {
    let known = text
        .parse()
        .ok()
        .filter(|revision| Revision::known().contains(revision));
    known.ok_or_else(|| format!("the suite covers {}", Revision::KNOWN.join(", ")))
}

impl MatrixArgs {
    pub fn of_era(server_era: Era) -> Self {
        Self {
            server_era: vec![server_era],
            ..Self::default()
        }
    }

    pub fn named_revisions(&self) -> BTreeSet<Revision> {
        let in_an_era = |revision: &Revision| {
            self.client_era
                .iter()
                .any(|era| era.includes(revision.as_str()))
        };
        Revision::known()
            .into_iter()
            .filter(in_an_era)
            .chain(self.client_version.clone())
            .collect()
    }

    /// Whether a saved cell is among those named. Naming none means all.
    pub fn includes(&self, cell: &Cell) -> bool {
        let revisions = self.named_revisions();
        (revisions.is_empty() || revisions.contains(&cell.revision))
            && (self.server_era.is_empty() || self.server_era.contains(&cell.era))
    }

    /// A combination of the named revisions, eras and lanes that is not among `saved`.
    pub fn named_but_absent(&self, lanes: &[String], saved: &[Cell]) -> Option<String> {
        fn or_any(named: impl IntoIterator<Item = impl ToString>) -> Vec<String> {
            let named: Vec<_> = named.into_iter().map(|name| name.to_string()).collect();
            if named.is_empty() {
                vec!["*".into()]
            } else {
                named
            }
        }
        for revision in or_any(self.named_revisions()) {
            for era in or_any(&self.server_era) {
                for lane in or_any(lanes) {
                    let fits = |cell: &Cell| {
                        let pairs = [
                            (&revision, cell.revision.as_str()),
                            (&era, cell.era.name()),
                            (&lane, &cell.lane),
                        ];
                        pairs
                            .iter()
                            .all(|(named, own)| *named == "*" || named == own)
                    };
                    if !saved.iter().any(fits) {
                        return Some(format!("{revision}/{era}/{lane}"));
                    }
                }
            }
        }
        None
    }

    /// One lane's cells.
    pub fn cells(&self, lane: &str, as_client_too: bool, usual: Revision) -> Result<Vec<Cell>> {
        let mut revisions = self.named_revisions();
        if revisions.is_empty() {
            revisions.insert(usual);
        }
        let mut eras = BTreeSet::from_iter(self.server_era.clone());
        match (is_server(lane), eras.len()) {
            (true, 0) => eras.extend([Era::Dual]),
            (true, 2..) => {
                return Err(usage!(
                    "a server has one era; --server-era only names its folder"
                ));
            }
            (false, 0) => eras.extend([Era::Legacy, Era::Modern]),
            _ => {}
        }
        let directions: &[_] = if as_client_too {
            &[Direction::Server, Direction::Client]
        } else {
            &[Direction::Server]
        };
        let mut cells = Vec::new();
        for &direction in directions {
            for revision in &revisions {
                cells.extend(eras.iter().map(|&era| Cell {
                    revision: revision.clone(),
                    era,
                    direction,
                    lane: lane.into(),
                }));
            }
        }
        Ok(cells)
    }
}
