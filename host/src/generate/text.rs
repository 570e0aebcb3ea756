//! Text that meets a schema's length, pattern and format, and text that just fails to.

use std::collections::HashMap;
use std::rc::Rc;

use rand::RngExt;
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use regex_syntax::hir::{Hir, HirKind};
use schema::Alternative;
use serde_json::Value;

use super::{Case, formats};

const LONG: usize = 10_000;
const GENTLY_LONG: usize = 500;
/// A longer bound is not tried.
const LONGEST: usize = 100_000;
const NON_ASCII: &str = "Zürich 東京 😀";
const PUNCTUATION: &str = "a \"b' \\ %s {0} <c>\n";
/// No dot, colon or slash is among them, so they make no address and no path.
const LETTERS: [char; 24] = [
    'a', 'b', 'e', 'i', 'o', 's', 't', 'A', 'Z', '0', '1', '9', ' ', '_', '-', '(', '[', '*', '?',
    '\'', '"', 'é', '東', '😀',
];
const TRIES_FOR_PATTERN: usize = 30;
const PATTERN_REPEATS: u32 = 8;

/// Each is compiled once.
#[derive(Default)]
pub struct Patterns(HashMap<String, Rc<Pattern>>);

/// A part is missing if the pattern has what its library lacks, such as a lookahead.
struct Pattern {
    matcher: Option<regex::Regex>,
    source: Option<rand_regex::Regex>,
}

/// The rules for one string.
pub struct Text<'a> {
    least: usize,
    most: Option<usize>,
    patterns: Vec<Rc<Pattern>>,
    /// If there are any, no other text is made up, as a server could take it for a host.
    addresses: &'static [&'static str],
    /// The format's, and the schema's own.
    samples: Vec<&'a str>,
}

impl Patterns {
    fn get(&mut self, pattern: &str) -> Rc<Pattern> {
        let compile = || {
            // In JSON Schema, `\d` and `\w` are ASCII.
            let ascii = regex_syntax::ParserBuilder::new()
                .unicode(false)
                .build()
                .parse(pattern);
            let parsed = ascii.ok().or_else(|| regex_syntax::parse(pattern).ok());
            Rc::new(Pattern {
                matcher: regex::Regex::new(pattern).ok(),
                source: parsed
                    .map(bounded)
                    .filter(is_short_enough)
                    .and_then(|hir| rand_regex::Regex::with_hir(hir, PATTERN_REPEATS).ok()),
            })
        };
        self.0.entry(pattern.into()).or_insert_with(compile).clone()
    }
}

fn is_short_enough(hir: &Hir) -> bool {
    let longest = hir.properties().maximum_len();
    longest.is_some_and(|bytes| bytes <= LONGEST * char::MAX_LEN_UTF8)
}

/// With few repeats, and without anchors. The generator refuses those, and makes a whole text anyway.
fn bounded(hir: Hir) -> Hir {
    let each = |parts: Vec<Hir>| parts.into_iter().map(bounded).collect();
    match hir.kind().clone() {
        HirKind::Look(_) => Hir::empty(),
        HirKind::Concat(parts) => Hir::concat(each(parts)),
        HirKind::Alternation(parts) => Hir::alternation(each(parts)),
        HirKind::Capture(group) => bounded(*group.sub),
        HirKind::Repetition(mut repetition) => {
            let most = repetition.min.saturating_add(PATTERN_REPEATS);
            repetition.max = Some(repetition.max.map_or(most, |max| max.min(most)));
            *repetition.sub = bounded(*repetition.sub.clone());
            Hir::repetition(repetition)
        }
        _ => hir,
    }
}

/// The values that a schema itself offers.
pub fn examples<'a>(alternative: &Alternative<'a>) -> impl Iterator<Item = &'a Value> {
    let listed = alternative
        .each("examples")
        .filter_map(Value::as_array)
        .flatten();
    listed.chain(alternative.each("default"))
}

impl<'a> Text<'a> {
    pub fn new(string: &Alternative<'a>, name: &str, patterns: &mut Patterns) -> Self {
        let format = string
            .each("format")
            .find_map(Value::as_str)
            .unwrap_or_default();
        let addresses = formats::addresses(format, name);
        let mut samples = Vec::from(addresses);
        if addresses.is_empty() {
            let offered = examples(string).filter_map(Value::as_str);
            samples.extend(offered.filter(|text| !formats::looks_like_address(text)));
            samples.extend(formats::samples(format));
        }
        let own_patterns = string.each("pattern").filter_map(Value::as_str);
        Self {
            least: string.at_least("minLength"),
            most: string.at_most("maxLength"),
            patterns: own_patterns.map(|pattern| patterns.get(pattern)).collect(),
            addresses,
            samples,
        }
    }

    pub fn simplest(&self, rng: &mut StdRng) -> Option<String> {
        let samples = self.samples.iter().map(|sample| sample.to_string());
        let length = self.least.max(1).min(self.most.unwrap_or(usize::MAX));
        let mut proposals = samples.chain(self.filler(length));
        proposals
            .find(|text| self.allows(text))
            .or_else(|| self.by_pattern(rng))
    }

    pub fn random(&self, rng: &mut StdRng) -> Option<String> {
        let proposal = match self.samples.choose(rng) {
            Some(sample) if !self.addresses.is_empty() || rng.random() => Some(sample.to_string()),
            _ if !self.patterns.is_empty() => self.by_pattern(rng),
            _ => {
                let length = self.least.min(LONGEST) + rng.random_range(0..12);
                let length = length.min(self.most.unwrap_or(length));
                (0..length).map(|_| LETTERS.choose(rng)).collect()
            }
        };
        proposal
            .filter(|text| self.allows(text))
            .or_else(|| self.simplest(rng))
    }

    pub fn boundaries(&self, rng: &mut StdRng, is_gentle: bool) -> Vec<Case> {
        let long = if is_gentle { GENTLY_LONG } else { LONG };
        let mut valid = Vec::from_iter(self.simplest(rng));
        valid.extend(self.filler(self.least));
        valid.extend(self.samples.iter().map(|sample| sample.to_string()));
        if self.addresses.is_empty() {
            valid.extend([NON_ASCII, PUNCTUATION].map(|text| self.fitted(text)));
        }
        valid.extend(self.filler(self.most.unwrap_or(long)));
        valid.extend(self.by_pattern(rng));
        valid.retain(|text| self.allows(text));
        valid.dedup();

        let mut cases: Vec<_> = valid.into_iter().map(Case::valid).collect();
        let second = cases.len().min(2);
        cases.splice(second..second, self.violations());
        cases
    }

    fn violations(&self) -> Vec<Case> {
        let mut cases = Vec::new();
        if let Some(text) = self
            .least
            .checked_sub(1)
            .and_then(|length| self.filler(length))
        {
            cases.push(Case::invalid(
                text,
                format!("is shorter than {}", self.least),
            ));
        }
        if let Some(most) = self.most
            && let Some(text) = self.filler(most.saturating_add(1))
        {
            cases.push(Case::invalid(text, format!("is longer than {most}")));
        }
        let mut strangers = ["! !", "a", "1"].map(|text| self.fitted(text)).into_iter();
        if self.addresses.is_empty()
            && let Some(text) = strangers.find(|text| !self.matches(text))
        {
            cases.push(Case::invalid(text, "does not match its pattern"));
        }
        cases
    }

    fn filler(&self, length: usize) -> Option<String> {
        if length > LONGEST || (length > 0 && !self.addresses.is_empty()) {
            return None;
        }
        Some("a".repeat(length))
    }

    /// The text, repeated or cut to an allowed length.
    fn fitted(&self, text: &str) -> String {
        let length = text
            .chars()
            .count()
            .max(self.least)
            .min(self.most.unwrap_or(LONGEST));
        text.chars().cycle().take(length.min(LONGEST)).collect()
    }

    /// What a pattern gives may be someone's address, which is then not used.
    fn by_pattern(&self, rng: &mut StdRng) -> Option<String> {
        let source = self
            .patterns
            .iter()
            .find_map(|pattern| pattern.source.as_ref())?;
        for _ in 0..TRIES_FOR_PATTERN {
            let mut text: String = rng.sample(source);
            let shortfall = self.least.min(LONGEST).saturating_sub(text.chars().count());
            text.extend(std::iter::repeat_n(
                text.chars().last().unwrap_or('a'),
                shortfall,
            ));
            if self.allows(&text) && !formats::looks_like_address(&text) {
                return Some(text);
            }
        }
        None
    }

    fn allows(&self, text: &str) -> bool {
        let lengths = self.least..=self.most.unwrap_or(usize::MAX);
        lengths.contains(&text.chars().count()) && self.matches(text)
    }

    fn matches(&self, text: &str) -> bool {
        let mut matchers = self
            .patterns
            .iter()
            .filter_map(|pattern| pattern.matcher.as_ref());
        matchers.all(|matcher| matcher.is_match(text))
    }
}
