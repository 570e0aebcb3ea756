//! Arguments for a tool, made from its schema: the boundaries first, and then random ones.
//!
//! What is made here is a proposal. A validator decides whether it is valid.

mod boundaries;
mod formats;
mod maker;
mod numbers;
mod shrink;
#[cfg(test)]
mod tests;
mod text;

use std::collections::HashSet;

use jsonschema::Validator;
use schema::Schema;
use serde_json::Value;

use self::maker::Maker;
pub use self::shrink::smaller_values;

/// After so many random proposals in a row that are invalid or not new, there are no more.
const MISS_LIMIT: usize = 50;

#[derive(Clone, Debug)]
pub struct Case {
    pub value: Value,
    /// For an invalid one: the JSON pointer of the place, and what is wrong there.
    pub broken_rule: Option<(String, String)>,
}

#[derive(Clone, Copy)]
pub struct Options {
    pub seed: u64,
    /// The most boundary cases that are wanted.
    pub boundary_limit: usize,
    /// Leaves out the very long and the very large, unless the schema names them.
    pub is_gentle: bool,
}

/// Gives each case once.
pub struct Generator<'a> {
    schema: Schema<'a>,
    validator: Validator,
    maker: Maker,
    boundaries: std::vec::IntoIter<Case>,
    seen: HashSet<String>,
}

impl Case {
    pub fn valid(value: impl Into<Value>) -> Self {
        Self {
            value: value.into(),
            broken_rule: None,
        }
    }

    /// `what` reads on from the pointer.
    fn invalid(value: impl Into<Value>, what: impl Into<String>) -> Self {
        Self {
            value: value.into(),
            broken_rule: Some((String::new(), what.into())),
        }
    }
}

impl<'a> Generator<'a> {
    /// Fails with the reason why no valid arguments can be made.
    pub fn new(root: &'a Value, options: Options) -> Result<Self, String> {
        let validator = wire::json::validator(root)
            .map_err(|why| format!("its inputSchema is unusable: {}", why.reason))?;
        let schema = Schema::new(root);
        let mut maker = Maker::new(options);
        let proposals = maker.boundaries(&schema);
        let mut generator = Self {
            schema,
            validator,
            maker,
            boundaries: Vec::new().into_iter(),
            seen: HashSet::new(),
        };

        let mut cases = Vec::new();
        for case in proposals {
            if generator.admit(&case) {
                cases.push(case);
            }
        }
        // A valid call comes first, since it shows how the tool usually answers.
        let first = match cases.iter().position(|case| case.broken_rule.is_none()) {
            Some(position) => cases.remove(position),
            None => generator
                .next_random()
                .ok_or_else(|| generator.maker.why_nothing())?,
        };
        cases.insert(0, first);
        cases.truncate(options.boundary_limit);
        generator.boundaries = cases.into_iter();
        Ok(generator)
    }

    pub fn next_boundary(&mut self) -> Option<Case> {
        self.boundaries.next()
    }

    /// It is a valid one.
    pub fn next_random(&mut self) -> Option<Case> {
        for _ in 0..MISS_LIMIT {
            let proposal = self.maker.random(&self.schema).map(Case::valid);
            if proposal.as_ref().is_some_and(|case| self.admit(case)) {
                return proposal;
            }
        }
        None
    }

    /// Each keyword of the schema that the arguments break.
    pub fn broken_keywords(&self, arguments: &Value) -> Vec<String> {
        let errors = self.validator.iter_errors(arguments);
        errors
            .map(|error| format!("{} {}", error.schema_path(), missing_property(&error)))
            .collect()
    }

    fn admit(&mut self, case: &Case) -> bool {
        case.value.is_object()
            && self.validator.is_valid(&case.value) == case.broken_rule.is_none()
            && self.seen.insert(case.value.to_string())
    }
}

/// One `required` stands for several rules.
fn missing_property(error: &jsonschema::ValidationError) -> String {
    match error.kind() {
        jsonschema::error::ValidationErrorKind::Required { property } => property.to_string(),
        _ => String::new(),
    }
}
