//! YAML that people write: strict reading, and comments that survive a rewrite.

use std::collections::BTreeMap;
use std::iter::Peekable;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_saphyr::granit_parser::{Event, Parser};

use crate::error::{Context, Error, Result, usage};
use crate::files::MIB;

/// Both count what aliases expand to.
const NODE_LIMIT: usize = 1_000_000;
const TEXT_LIMIT: usize = 32 * MIB;
const DEPTH_LIMIT: usize = 64;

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
    let options = serde_saphyr::options! { strict_booleans: true, budget: budget };
    serde_saphyr::from_str_with_options(text, options).map_err(|error| {
        let message = error.to_string().replace("<input>", source);
        let line = error.location().map_or(0, |location| location.line() as usize);
        // The scanner has a limit of its own on brackets, which it may meet first.
        if error.budget_breach().is_some() || message.contains(": recursion limit exceeded") {
            return usage!(
                "{source}:{line}: with its aliases expanded, it goes past the limit of {DEPTH_LIMIT} levels, {NODE_LIMIT} nodes or {} MiB of text",
                TEXT_LIMIT / MIB
            );
        }
        let error = usage!("{source}: {}", message.trim_start_matches("error: "));
        // Text that is pasted from a web page has these, and they cannot be seen.
        match text.lines().nth(line.saturating_sub(1)).is_some_and(|line| line.contains('\u{a0}')) {
            true => error.hint("that line has a no-break space, which YAML does not take for a space"),
            false => with_suggestion(error),
        }
    })
}

/// For serde's "unknown field `a`, expected one of b, c".
fn with_suggestion(error: Error) -> Error {
    let first_line = error.message.lines().next().unwrap_or_default().to_owned();
    let unknown = first_line
        .split_once(": unknown ")
        .and_then(|(_, rest)| rest.split_once('`')?.1.split_once("`, expected"));
    let Some((given, known)) = unknown else { return error };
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

/// Puts the comments of `old` beside the same keys and list items in `new`. Mappings in a list
/// are told apart by their `identity` keys. A comment on something that is gone goes with it,
/// unless `keep_all` moves it on to the next thing that stays.
pub fn carry_comments(old: &str, new: &str, identity: &[&str], keep_all: bool) -> String {
    let (old_places, comments) = outline(old, identity);
    let new_lines: BTreeMap<Place, usize> =
        outline(new, identity).0.into_iter().map(|(line, place)| (place, line)).collect();
    let (mut above, mut beside) = (BTreeMap::<usize, Vec<String>>::new(), BTreeMap::new());
    let end = new.lines().count() + 1;

    for (line, comment) in comments {
        let next = old_places.partition_point(|(at, _)| *at < line);
        let Some((at, place)) = old_places.get(next) else {
            above.entry(end).or_default().push(comment);
            continue;
        };
        match new_lines.get(place) {
            _ if next == 0 && *at > line => above.entry(1).or_default().push(comment),
            Some(&target) if *at == line && !beside.contains_key(&target) => {
                drop(beside.insert(target, comment))
            }
            Some(&target) => above.entry(target).or_default().push(comment),
            None if keep_all => {
                let next_kept =
                    old_places[next..].iter().find_map(|(_, place)| new_lines.get(place));
                above.entry(next_kept.copied().unwrap_or(end)).or_default().push(comment);
            }
            None => {}
        }
    }

    let mut merged = String::new();
    for (line, number) in new.lines().chain([""]).zip(1..) {
        let indent = &line[..line.len() - line.trim_start().len()];
        merged.extend(
            above.get(&number).into_iter().flatten().map(|comment| format!("{indent}#{comment}\n")),
        );
        match beside.get(&number) {
            Some(comment) => merged += &format!("{line} #{comment}\n"),
            None if number < end => merged += &format!("{line}\n"),
            None => {}
        }
    }
    merged
}

/// The keys and item identities that lead to a spot in a document.
type Place = Vec<String>;
type WithLines<T> = Vec<(usize, T)>;

/// Each place and each comment, with its line, in order.
fn outline(text: &str, identity: &[&str]) -> (WithLines<Place>, WithLines<String>) {
    let (mut nodes, mut comments) = (Vec::new(), Vec::new());
    for (event, span) in Parser::new_from_str(text).map_while(Result::ok) {
        let node = match event {
            Event::Comment { value, .. } => {
                comments.push((span.start.line(), value.trim_end().into()));
                continue;
            }
            Event::Scalar { value, .. } => Node::Scalar(value.into()),
            Event::Alias { .. } => Node::Scalar(String::new()),
            Event::MappingStart { .. } => Node::Mapping,
            Event::SequenceStart { .. } => Node::Sequence,
            Event::MappingEnd { .. } | Event::SequenceEnd { .. } => Node::End,
            _ => continue,
        };
        nodes.push((span.start.line(), node));
    }
    (walk(&mut nodes.into_iter().peekable(), identity).1, comments)
}

enum Node {
    Scalar(String),
    Mapping,
    Sequence,
    End,
}

/// Reads one value. Gives its identity, and the places inside it.
fn walk(
    nodes: &mut Peekable<impl Iterator<Item = (usize, Node)>>,
    identity: &[&str],
) -> (String, Vec<(usize, Place)>) {
    let is_mapping = match nodes.next() {
        Some((_, Node::Scalar(text))) => return (text, Vec::new()),
        Some((_, Node::Mapping)) => true,
        Some((_, Node::Sequence)) => false,
        Some((_, Node::End)) | None => return Default::default(),
    };
    let (mut own, mut places) = (BTreeMap::new(), Vec::new());
    while nodes.next_if(|(_, node)| matches!(node, Node::End)).is_none()
        && let Some(&(line, _)) = nodes.peek()
    {
        let (step, mut inside) = walk(nodes, identity);
        if is_mapping {
            let value;
            (value, inside) = walk(nodes, identity);
            own.extend(identity.contains(&step.as_str()).then(|| (step.clone(), value)));
        }
        places.push((line, vec![step.clone()]));
        places.extend(
            inside.into_iter().map(|(line, place)| (line, [vec![step.clone()], place].concat())),
        );
    }
    (format!("{own:?}"), places)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn comments_follow_their_entries() {
        let old = "# head\nlist: # all\n  # on gone\n  - id: a\n  # on c\n  - id: c # beside\n    # inside\n    x: '# text'\n# foot\n";
        let new = "list:\n- id: b\n- id: c\n  x: 2\n";
        let merged =
            "# head\nlist: # all\n- id: b\n# on c\n- id: c # beside\n  # inside\n  x: 2\n# foot\n";
        assert_eq!(carry_comments(old, new, &["id"], false), merged);
        assert_eq!(carry_comments(merged, new, &["id"], false), merged);
    }
}
