//! What the servers that we started wrote to their logs during a request.

use std::collections::VecDeque;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Mutex;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use crate::files;

/// More than a trace has room for requests.
const MARK_LIMIT: usize = 20_000;

#[derive(Clone)]
pub struct LogFile {
    pub service: String,
    pub path: PathBuf,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Log {
    pub service: String,
    pub lines: Vec<String>,
}

/// Lines have no time that we could read, so the length of each log is noted at each request.
pub struct Logs {
    /// The list only grows, as when a server is started again.
    files: Box<dyn Fn() -> Vec<LogFile> + Send + Sync>,
    marks: Mutex<VecDeque<Mark>>,
}

struct Mark {
    at: SystemTime,
    lengths: Vec<u64>,
}

impl Logs {
    pub fn new(files: impl Fn() -> Vec<LogFile> + Send + Sync + 'static) -> Self {
        Self {
            files: Box::new(files),
            marks: Mutex::default(),
        }
    }

    pub fn mark(&self) {
        let length = |file: &LogFile| file.path.metadata().map_or(0, |metadata| metadata.len());
        let lengths: Vec<_> = (self.files)().iter().map(length).collect();
        if lengths.is_empty() {
            return;
        }
        let mut marks = self.marks.lock().unwrap();
        if marks.len() == MARK_LIMIT {
            marks.pop_front();
        }
        marks.push_back(Mark {
            at: SystemTime::now(),
            lengths,
        });
    }

    /// From the request that began the span, to the first one after it.
    pub fn during(&self, span: Range<SystemTime>) -> Vec<Log> {
        let marks = self.marks.lock().unwrap();
        let first = marks.iter().rfind(|mark| mark.at <= span.start);
        let next = marks.iter().find(|mark| mark.at > span.end);

        let mut logs = Vec::new();
        for (index, file) in (self.files)().into_iter().enumerate() {
            let length_at = |mark: &Mark| mark.lengths.get(index).copied().unwrap_or(0);
            let bytes = first.map_or(0, length_at)..next.map_or(u64::MAX, length_at);
            let lines = files::last_lines(&file.path, bytes);
            if !lines.is_empty() {
                logs.push(Log {
                    service: file.service,
                    lines,
                });
            }
        }
        logs
    }
}
