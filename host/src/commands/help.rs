//! The ends of the help texts.

/// Command lines, each without the program's name.
macro_rules! examples {
    ($($line:literal),+ $(,)?) => {
        concat!("Examples:" $(, "\n  cf-integration ", $line)+)
    };
}
pub(super) use examples;

pub const OVERVIEW: &str = concat!(
    examples![
        "check --stdio 'node server.js'",
        "check --lane controlplane"
    ],
    "

Terms:
  target    The server or gateway under test
  fixture   The MCP server that is built into this program
  lane      A gateway with the fixture behind it, which this program starts and stops
  stack     The running services of a lane
  baseline  A file of known faults. --bless records them, and other faults fail the run
  pack      A file of scenarios that comes with this program

Exit codes: 0 passed, 1 a check failed, 2 wrong arguments or input, 3 could not run, \
130 or 143 interrupted."
);
