//! Text from servers and users, made harmless for where it is written.

use std::io::Write;

use anstyle::{AnsiColor, Style};

use crate::error::{Context, Result};
use crate::redact;

pub const GREEN: Style = AnsiColor::Green.on_default().bold();
pub const YELLOW: Style = AnsiColor::Yellow.on_default().bold();
pub const BOLD: Style = Style::new().bold();
pub const RED: Style = AnsiColor::Red.on_default().bold();

/// `NO_COLOR`, even when empty, beats `CARGO_TERM_COLOR`, which beats the look of the terminal.
pub fn choose_colour() {
    use anstream::ColorChoice::{Always, Auto, Never};
    let wish = std::env::var("CARGO_TERM_COLOR").unwrap_or_default();
    let choice = match wish.as_str() {
        _ if std::env::var_os("NO_COLOR").is_some() => Never,
        "never" => Never,
        "always" => Always,
        _ => Auto,
    };
    choice.write_global();
}

/// Writes data to stdout. A reader that has gone away, as `head` does, is no error.
pub fn print(text: &str) -> Result<()> {
    match super::progress::paused(|| anstream::stdout().lock().write_all(text.as_bytes())) {
        Err(error) if error.kind() == std::io::ErrorKind::BrokenPipe => Ok(()),
        written => written.context("cannot write to stdout"),
    }
}

/// A character that a terminal acts on, that reorders text, or that XML cannot hold.
pub fn is_unprintable(letter: char) -> bool {
    match letter {
        '\n' | '\t' => false,
        '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}' => true,
        _ => letter.is_control(),
    }
}

/// Without secrets, and without characters that a terminal or CI log would act on.
pub fn printable(text: &str) -> String {
    let mut printable = String::new();
    for letter in redact::text(text).replace("\r\n", "\n").chars() {
        if is_unprintable(letter) {
            printable.extend(letter.escape_default());
        } else {
            printable.push(letter);
        }
    }
    // GitHub Actions takes `##[` anywhere, and `::` at the start of a line, for a command.
    let defuse = |line: &str| {
        if line.trim_start().starts_with("::") {
            line.replacen("::", "\\::", 1)
        } else {
            line.into()
        }
    };
    printable
        .replace("##[", "##\\[")
        .split('\n')
        .map(defuse)
        .collect::<Vec<String>>()
        .join("\n")
}

pub fn one_line(text: &str) -> String {
    printable(text).replace('\n', " ")
}

/// As in "1 user" and "2 users".
pub fn counted(count: usize, noun: &str) -> String {
    if count == 1 {
        format!("1 {noun}")
    } else {
        format!("{count} {noun}s")
    }
}

/// For one cell of a Markdown table.
pub fn markdown(text: &str) -> String {
    let mut escaped = String::new();
    for letter in printable(text).chars() {
        if "\\`*_[]<>|&!#~$@".contains(letter) {
            escaped.push('\\');
        }
        escaped.push(if letter == '\n' { ' ' } else { letter });
    }
    escaped
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_servers_text_stays_text() {
        assert_eq!(
            printable("a\x1b[2J\rb\n ::error::x"),
            "a\\u{1b}[2J\\rb\n \\::error::x"
        );
        assert_eq!(markdown("<b>|[x](y)\nz"), r"\<b\>\|\[x\](y) z");
    }
}
