//! Comments that survive a rewrite.

use std::collections::BTreeMap;
use std::iter::Peekable;

use serde_saphyr::granit_parser::{Event, Parser};

/// Puts the comments of `old` beside the same keys and list items in `new`. Mappings in a list
/// are told apart by their `identity` keys. A comment on something that is gone goes with it.
pub fn carry_comments(old: &str, new: &str, identity: &[&str]) -> String {
    let (old_places, comments) = outline(old, identity);
    let new_lines: BTreeMap<Place, usize> = outline(new, identity)
        .0
        .into_iter()
        .map(|(line, place)| (place, line))
        .collect();
    let mut above = BTreeMap::<usize, Vec<String>>::new();
    let mut beside = BTreeMap::new();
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
                beside.insert(target, comment);
            }
            Some(&target) => above.entry(target).or_default().push(comment),
            None => {}
        }
    }

    let mut merged = String::new();
    for (line, number) in new.lines().chain([""]).zip(1..) {
        let indent = &line[..line.len() - line.trim_start().len()];
        merged.extend(
            above
                .get(&number)
                .into_iter()
                .flatten()
                .map(|comment| format!("{indent}#{comment}\n")),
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
    let mut nodes = Vec::new();
    let mut comments = Vec::new();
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
    (
        walk(&mut nodes.into_iter().peekable(), identity).1,
        comments,
    )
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
    let mut own = BTreeMap::new();
    let mut places = Vec::new();
    while nodes
        .next_if(|(_, node)| matches!(node, Node::End))
        .is_none()
        && let Some(&(line, _)) = nodes.peek()
    {
        let (step, mut inside) = walk(nodes, identity);
        if is_mapping {
            let value;
            (value, inside) = walk(nodes, identity);
            if identity.contains(&step.as_str()) {
                own.insert(step.clone(), value);
            }
        }
        places.push((line, vec![step.clone()]));
        places.extend(
            inside
                .into_iter()
                .map(|(line, place)| (line, [vec![step.clone()], place].concat())),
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
        assert_eq!(carry_comments(old, new, &["id"]), merged);
        assert_eq!(carry_comments(merged, new, &["id"]), merged);
    }
}
