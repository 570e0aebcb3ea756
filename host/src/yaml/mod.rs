//! YAML that people write: strict reading, and writing.

mod comments;
mod numbers;

pub use comments::carry_comments;
pub use numbers::Plain;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize};

use crate::error::{Context, Error, Result, usage};
use crate::files::MIB;

/// Both count what aliases expand to.
const NODE_LIMIT: usize = 1_000_000;
const TEXT_LIMIT: usize = 32 * MIB;
const DEPTH_LIMIT: usize = 64;

/// For a file that holds JSON to send or to expect. Its numbers keep all their digits.
pub fn parse_exact<T: DeserializeOwned>(text: &str, source: &str) -> Result<T> {
    parse(&numbers::keep_digits(text), source)
}

/// `source` names the file in errors.
pub fn parse<T: DeserializeOwned>(text: &str, source: &str) -> Result<T> {
    let budget = serde_saphyr::budget! {
        max_depth: DEPTH_LIMIT,
        max_nodes: NODE_LIMIT,
        max_events: 2 * NODE_LIMIT,
        max_aliases: NODE_LIMIT,
        max_merge_keys: NODE_LIMIT,
        max_total_scalar_bytes: TEXT_LIMIT,
        // One anchor may well serve every step of a long file.
        enforce_alias_anchor_ratio: false,
    };
    let options = serde_saphyr::options! {
        strict_booleans: true,
        leading_zero_numbers_as_strings: true,
        budget: budget,
    };
    serde_saphyr::from_str_with_options(text, options)
        .map_err(|error| explain(&error, text, source))
}

fn explain(error: &serde_saphyr::Error, text: &str, source: &str) -> Error {
    let message = error.to_string().replace("<input>", source);
    let line = error
        .location()
        .map_or(0, |location| location.line() as usize);
    // The scanner has a limit of its own on brackets, which it may meet first.
    if error.budget_breach().is_some() || message.contains(": recursion limit exceeded") {
        return usage!(
            "{source}:{line}: with its aliases expanded, it goes past the limit of {DEPTH_LIMIT} \
             levels, \
             {NODE_LIMIT} nodes or {} MiB of text",
            TEXT_LIMIT / MIB
        );
    }
    if matches!(
        error.without_snippet(),
        serde_saphyr::Error::MultipleDocuments { .. }
    ) {
        return usage!("{source}:{line}: a second YAML document begins here, and a file has one")
            .hint("take out the `---` and join the two, or give each a file of its own");
    }
    let error = usage!("{source}: {}", message.trim_start_matches("error: "));
    // Text that is pasted from a web page has these, and they cannot be seen.
    if text
        .lines()
        .nth(line.saturating_sub(1))
        .is_some_and(|line| line.contains('\u{a0}'))
    {
        return error.hint("that line has a no-break space, which YAML does not take for a space");
    }
    with_suggestion(error)
}

/// For serde's "unknown field `a`, expected one of b, c".
fn with_suggestion(error: Error) -> Error {
    let first_line = error.message.lines().next().unwrap_or_default().to_owned();
    let unknown = first_line
        .split_once(": unknown ")
        .and_then(|(_, rest)| rest.split_once('`')?.1.split_once("`, expected"));
    let Some((given, known)) = unknown else {
        return error;
    };
    error.suggest(
        given,
        known
            .trim_start_matches(" one of")
            .split([',', ' ', '`'])
            .filter(|word| !["", "or"].contains(word)),
    )
}

pub fn render(value: &impl Serialize) -> Result<String> {
    let options =
        serde_saphyr::ser_options! { compact_list_indent: true, prefer_block_scalars: false };
    serde_saphyr::to_string_with_options(value, options).context("cannot write YAML")
}

/// Deleting a key's last item leaves it with no value.
pub fn blank_is_empty<'de, D: Deserializer<'de>, T: Deserialize<'de> + Default>(
    value: D,
) -> Result<T, D::Error> {
    Option::deserialize(value).map(Option::unwrap_or_default)
}
