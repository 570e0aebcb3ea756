//! Servers as users describe them: with options, in the project file, or in a client's file.

mod check_entry;
mod client_file;
mod project_entry;
mod references;

use schemars::JsonSchema;
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

pub use check_entry::CheckEntry;
pub use client_file::ClientFile;
pub use project_entry::TargetEntry;
pub use references::References;
use wire::Revision;

pub struct Server {
    /// In files and rows.
    pub name: String,
    pub transport: Transport,
    pub revision: Option<Revision>,
    pub timeout: Option<Duration>,
}

pub enum Transport {
    Http(HttpServer),
    Stdio(Program),
}

pub struct HttpServer {
    pub url: String,
    pub headers: Vec<(String, String)>,
    /// The variable that holds its token.
    pub bearer_env: Option<String>,
    /// What starts it, if we do.
    pub program: Option<Program>,
}

#[derive(Clone)]
pub struct Program {
    pub command: CommandLine,
    /// Besides the user's own variables.
    pub env: BTreeMap<String, String>,
    /// Without one, the current folder.
    pub cwd: Option<PathBuf>,
}

#[derive(Clone, serde::Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a command, or a list of its words")]
pub enum CommandLine {
    /// For the shell.
    Line(String),
    /// The program and its arguments, which no shell reads.
    Words(Vec<String>),
}

impl Program {
    pub fn of_line(line: &str) -> Self {
        Self {
            command: CommandLine::Line(line.into()),
            env: BTreeMap::new(),
            cwd: None,
        }
    }
}

impl CommandLine {
    pub fn is_empty(&self) -> bool {
        match self {
            Self::Line(line) => line.trim().is_empty(),
            Self::Words(words) => words
                .first()
                .is_none_or(|program| program.trim().is_empty()),
        }
    }
}

impl Server {
    pub fn new(name: &str, transport: Transport) -> Self {
        Self {
            name: name.into(),
            transport,
            revision: None,
            timeout: None,
        }
    }
}

/// The name in files and rows of a server that the user has named. No lane has its mark.
pub fn marked_name(name: &str) -> String {
    let is_unsafe = |letter: char| !letter.is_alphanumeric() && !matches!(letter, '-' | '_');
    format!(
        "{}{}",
        crate::lane::SERVER_MARK,
        name.replace(is_unsafe, "-")
    )
}
