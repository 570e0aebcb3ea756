//! `.env` files. Values are literal: a password may hold `$` or `\`, so nothing is expanded.

use std::collections::BTreeMap;
use std::path::Path;

use crate::error::{Result, usage};
use crate::events;
use crate::files::{self, MIB};

/// The variables of a file. An absent file has none.
pub fn read(path: &Path) -> Result<BTreeMap<String, String>> {
    // A folder called `.env` is usually a Python environment.
    if !path.exists() || path.is_dir() {
        return Ok(BTreeMap::new());
    }
    let text = files::read_text(path, MIB).map_err(|error| error.into_usage())?;
    let (variables, bad_lines) = parse(&text);
    if text.contains('\0') {
        return Err(usage!("{} is not UTF-8 text", path.display()).hint("save it as UTF-8"));
    }
    for line in bad_lines {
        // The line itself may be a secret.
        events::note(format!(
            "{}:{line} is not NAME=value, and is ignored",
            path.display()
        ));
    }
    Ok(variables)
}

pub fn is_name(name: &str) -> bool {
    name.starts_with(|first: char| !first.is_ascii_digit())
        && name
            .chars()
            .all(|letter| letter.is_ascii_alphanumeric() || letter == '_')
}

pub fn parse(text: &str) -> (BTreeMap<String, String>, Vec<usize>) {
    let mut variables = BTreeMap::new();
    let mut bad_lines = Vec::new();
    for (line, number) in text
        .lines()
        .flat_map(|line| line.split('\r'))
        .map(str::trim)
        .zip(1..)
    {
        if line.is_empty() || line.starts_with('#') {
            continue;
        }
        match line.strip_prefix("export ").unwrap_or(line).split_once('=') {
            Some((name, rest)) if is_name(name.trim()) => {
                variables
                    .entry(name.trim().to_uppercase())
                    .or_insert_with(|| value(rest).into());
            }
            _ => bad_lines.push(number),
        }
    }
    (variables, bad_lines)
}

fn value(rest: &str) -> &str {
    let trimmed = rest.trim();
    if let Some(quote) = trimmed
        .chars()
        .next()
        .filter(|first| ['"', '\''].contains(first))
    {
        let inner = &trimmed[1..];
        let ends_value = |after: &str| after.is_empty() || before_comment(after).trim().is_empty();
        if let Some((end, _)) = inner
            .match_indices(quote)
            .find(|(at, _)| ends_value(&inner[at + 1..]))
        {
            return &inner[..end];
        }
    }
    before_comment(rest).trim()
}

fn before_comment(text: &str) -> &str {
    let comment = text
        .match_indices('#')
        .find(|(at, _)| text[..*at].ends_with([' ', '\t']));
    comment.map_or(text, |(at, _)| &text[..at])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_are_read_as_people_type_them() {
        for (line, expected) in [
            ("A=b", "b"),
            ("  export A = b  \r\n", "b"),
            ("a=b", "b"),
            ("A=b\nA=c", "b"),
            ("A=b\rB=c", "b"),
            ("A=", ""),
            ("A= # nothing", ""),
            ("A=#1", "#1"),
            ("A=b#c$HOME\\n=d", "b#c$HOME\\n=d"),
            ("A=b # why", "b"),
            ("A=\" b # c \" # \"why\"", " b # c "),
            ("A='it's'", "it's"),
            ("A=\"unclosed", "\"unclosed"),
        ] {
            assert_eq!(parse(line).0["A"], expected, "{line:?}");
        }
    }

    proptest::proptest! {
        #![proptest_config(crate::seeded())]
        #[test]
        fn noise_never_changes_an_earlier_value(noise in "([Aaé1_= #'\"\t\r\n]|export ){0,40}") {
            let (variables, _) = parse(&format!("A=first\n{noise}"));
            assert_eq!(variables["A"], "first");
            assert!(variables.keys().all(|name| is_name(name)));
        }
    }

    #[test]
    fn bad_lines_are_numbered() {
        assert_eq!(
            parse("# c\r\n\r\nnonsense\r\n1A=b\r\n=c\r\nA=b").1,
            [3, 4, 5]
        );
    }
}
