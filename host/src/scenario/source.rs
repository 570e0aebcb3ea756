//! The text of a scenario file, for showing the lines of a step or a scenario.

use std::ops::Range;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use wire::redact;

const LINE_LIMIT: usize = 30;
const WIDTH: usize = 120;
/// A file that a program wrote may be one long line.
const BYTE_LIMIT: usize = 16 * 1024;

pub struct Source {
    /// The file's path, or the name of its pack.
    pub name: String,
    text: String,
    line_starts: Vec<usize>,
}

impl Source {
    pub fn new(name: &str, text: &str) -> Self {
        let after_breaks = text.match_indices('\n').map(|(position, _)| position + 1);
        Self {
            name: name.into(),
            text: text.into(),
            line_starts: [0].into_iter().chain(after_breaks).collect(),
        }
    }

    /// Lines count from 1.
    fn start_of(&self, line: usize) -> usize {
        let start = self.line_starts.get(line.saturating_sub(1));
        start.copied().unwrap_or(self.text.len())
    }

    /// All that stands before a line.
    pub fn before(&self, line: usize) -> &str {
        &self.text[..self.start_of(line)]
    }

    /// The item of a list that begins on this line: all that is indented under it.
    pub fn item_at(&self, line: usize) -> &str {
        let rest = &self.text[self.start_of(line)..];
        let indent = |line: &str| line.len() - line.trim_start().len();
        let mut lines = rest.split_inclusive('\n');
        let first = lines.next().unwrap_or_default();
        let is_inside = |line: &&str| line.trim().is_empty() || indent(line) > indent(first);
        let length = first.len() + lines.take_while(is_inside).map(str::len).sum::<usize>();
        rest[..length].trim_end()
    }

    /// The lines of a step, with a mark on the expectation that `pointer` leads to.
    pub fn snippet(&self, line: usize, pointer: &str, label: &str) -> String {
        // Masked first, since a cut would disguise a secret.
        let step = redact::excerpt(self.item_at(line), BYTE_LIMIT);
        let marked = key_at(&step, pointer);
        let line_count = step.lines().count();
        let snippet = Snippet::source(&step)
            .path(&self.name)
            .line_start(line)
            .fold(line_count > LINE_LIMIT)
            .annotation(AnnotationKind::Primary.span(marked).label(label));
        let group = Group::with_level(Level::ERROR).element(snippet);
        Renderer::plain().term_width(WIDTH).render(&[group])
    }
}

/// The last of the pointer's keys that the text has, in their order. One that comes from an
/// anchor is not there.
fn key_at(step: &str, pointer: &str) -> Range<usize> {
    let content = step.trim_start_matches([' ', '-']);
    let start = step.len() - content.len();
    let mut found = start..start + content.lines().next().unwrap_or_default().len();

    let mut from = 0;
    let keys = pointer.split('/').filter(|key| !key.is_empty());
    for key in ["expect"].into_iter().chain(keys) {
        if let Some(offset) = step[from..].find(&format!("{key}:")) {
            found = from + offset..from + offset + key.len();
            from = found.end;
        }
    }
    found
}

#[test]
fn the_mark_is_on_the_expectation_that_failed() {
    let text = "steps:\r\n  - op: ToolsCall\r\n    input: { text: é }\r\n    expect:\r\n      \
                result: { content: [{ text: b }] }\r\n\r\n  - op: Ping\r\n";
    let snippet = Source::new("mine.yml", text).snippet(2, "/result/content/0/text", "not met");
    assert!(snippet.contains("--> mine.yml:5:29"), "{snippet}");
    assert!(snippet.contains("2 |   - op: ToolsCall") && snippet.contains("^^^^ not met"));
    assert!(!snippet.contains("Ping"));
}
