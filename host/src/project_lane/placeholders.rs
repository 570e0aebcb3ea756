//! `{port}`, `{backend}` and the like, as the pieces of a template.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex_lite::Regex;
use serde_saphyr::Spanned;

use super::entry::{LaneEntry, Text};
use super::gateway_address;
use crate::error::{Error, Result, usage};
use crate::fixture::orders::SECOND_BACKEND_PATH;
use crate::lane::{Piece, Template};
use crate::plugin::PROJECT_FILE;
use crate::servers::References;
use crate::settings::Settings;

const NAMES: [&str; 7] = [
    "port",
    "host",
    "backend",
    "second-backend",
    "secret",
    "secret:NAME",
    "file:NAME",
];

/// The braces of JSON and YAML have quotes or spaces in them, and those of a variable a `$` before.
static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\$?\{([A-Za-z][\w-]*)(?::([\w.-]+))?\}").expect("the pattern is valid")
});

pub struct Placeholders<'a> {
    entry: &'a LaneEntry,
    settings: &'a Settings,
    /// The names of those that have been used.
    pub secrets: BTreeSet<String>,
    pub has_backend: bool,
}

/// Says on which line of the project file an error is.
pub fn at_line_of<T>(part: &Spanned<T>) -> impl Fn(Error) -> Error + use<T> {
    let line = part.referenced.line();
    move |error| error.within(format!("{PROJECT_FILE}:{line}"))
}

impl<'a> Placeholders<'a> {
    pub fn new(entry: &'a LaneEntry, settings: &'a Settings) -> Self {
        Self {
            entry,
            settings,
            secrets: BTreeSet::new(),
            has_backend: false,
        }
    }

    /// A file may have braces of its own, and so only the known names count there.
    pub fn in_file(&mut self, content: &Text) -> Result<Template> {
        self.pieces(&content.value, false)
            .map_err(at_line_of(content))
    }

    pub fn in_word(&mut self, word: &str) -> Result<Template> {
        self.pieces(word, true)
    }

    /// A value may also refer to the user's variables, which the gateway does not inherit.
    pub fn in_value(&mut self, value: &Text) -> Result<Template> {
        let references = References::of_project(self.settings);
        let fill = |piece| match piece {
            Piece::Text(text) => references.fill(&text).map(Piece::Text),
            other => Ok(other),
        };
        let pieces = self
            .in_word(&value.value)
            .and_then(|pieces| pieces.into_iter().map(fill).collect());
        pieces.map_err(at_line_of(value))
    }

    fn pieces(&mut self, text: &str, refuses_unknown: bool) -> Result<Template> {
        let mut pieces = Vec::new();
        let mut end = 0;
        for found in PLACEHOLDER.captures_iter(text) {
            let whole = found.get(0).expect("it has matched");
            if whole.as_str().starts_with('$') {
                continue;
            }
            let name = found[1].to_lowercase();
            let Some(meaning) = self.meaning(&name, found.get(2).map(|part| part.as_str()))? else {
                if refuses_unknown || is_slip(&name) {
                    return Err(usage!("no placeholder is called `{}`", whole.as_str())
                        .suggest(&name, NAMES));
                }
                continue;
            };
            pieces.push(Piece::Text(text[end..whole.start()].into()));
            pieces.extend(meaning);
            end = whole.end();
        }
        pieces.push(Piece::Text(text[end..].into()));
        Ok(pieces)
    }

    fn meaning(&mut self, name: &str, argument: Option<&str>) -> Result<Option<Template>> {
        self.has_backend |= name == "backend";
        Ok(Some(match (name, argument) {
            ("port", None) => vec![Piece::Port(gateway_address())],
            ("host", None) => vec![Piece::BindHost],
            ("backend", None) => vec![Piece::FixtureUrl],
            ("second-backend", None) => {
                vec![Piece::FixtureUrl, Piece::Text(SECOND_BACKEND_PATH.into())]
            }
            ("secret", own) => {
                let name = own.map_or("SECRET".into(), |own| format!("SECRET_{own}"));
                let name = name.to_uppercase().replace(['-', '.'], "_");
                self.secrets.insert(name.clone());
                vec![Piece::Secret(name)]
            }
            ("file", Some(file)) if self.entry.files.contains_key(file) => {
                vec![Piece::File(file.into())]
            }
            ("file", Some(file)) => {
                return Err(
                    usage!("`files` has no `{file}`").suggest(file, self.entry.files.keys())
                );
            }
            _ => return Ok(None),
        }))
    }
}

fn is_slip(name: &str) -> bool {
    NAMES
        .iter()
        .any(|known| strsim::osa_distance(known, name) == 1)
}
