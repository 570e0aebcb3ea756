//! What is seen of a server besides its answers, over all its starts.

use std::sync::Mutex;
use std::time::SystemTime;

use super::router::Sender;
use crate::{Death, Fault, redact};

const QUOTED_LINES: usize = 5;
const QUOTED_LENGTH: usize = 300;

/// What a server wrote to stdout that is no message.
#[derive(Clone, Default)]
pub struct Noise {
    pub count: usize,
    /// The first few different ones, without secrets.
    pub lines: Vec<String>,
}

#[derive(Default)]
pub(super) struct Observed {
    pub noise: Mutex<Noise>,
    pub deaths: Mutex<Vec<Death>>,
    /// The newest stream that a client has opened for the server's own messages.
    pub listener: Mutex<Option<Sender>>,
}

impl Observed {
    pub fn add_noise(&self, line: &[u8]) {
        let mut noise = self.noise.lock().unwrap();
        noise.count += 1;
        if noise.lines.len() < QUOTED_LINES {
            let quoted = redact::excerpt(line, QUOTED_LENGTH);
            if !noise.lines.contains(&quoted) {
                noise.lines.push(quoted);
            }
        }
    }

    pub fn add_death(&self, at: SystemTime, fault: Fault) {
        self.deaths.lock().unwrap().push(Death { at, fault });
    }

    pub fn listener(&self) -> Option<Sender> {
        self.listener
            .lock()
            .unwrap()
            .clone()
            .filter(|listener| !listener.is_closed())
    }
}
