//! The log of `-v` and `-vv`, on stderr.

use std::io::{self, Write};

use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::fmt::time::uptime;
use tracing_subscriber::layer::SubscriberExt;
use tracing_subscriber::util::SubscriberInitExt;

use super::progress;
use super::text::printable;

/// Steps are logged as information, and traffic as debugging.
pub fn start(verbosity: u8) {
    let level = match verbosity {
        0 => return,
        1 => Level::INFO,
        _ => Level::DEBUG,
    };
    // Libraries log traffic too, and know nothing of secrets. The name is a prefix of the wire's.
    let ours = Targets::new().with_target("cf_integration", level);
    tracing_subscriber::fmt()
        .with_max_level(level)
        .with_timer(uptime())
        .with_level(false)
        .with_target(false)
        .with_writer(|| Stderr)
        .finish()
        .with(ours)
        .init();
}

struct Stderr;

impl Write for Stderr {
    /// Each event comes in one piece, so no secret is split.
    fn write(&mut self, event: &[u8]) -> io::Result<usize> {
        let text = printable(&String::from_utf8_lossy(event));
        progress::line(format_args!("{}", text.trim_end().replace('\n', "\n    ")));
        Ok(event.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
