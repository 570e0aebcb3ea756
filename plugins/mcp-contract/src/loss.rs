//! One way in which a changed schema can break a caller, and its words.

use cf_integration_sdk::Value;

#[derive(Clone, Copy, PartialEq)]
pub enum Side {
    /// The new schema must allow all that the old one did.
    Input,
    /// The old schema must allow all that the new one does.
    Output,
}

#[derive(Clone, PartialEq)]
pub struct Loss {
    /// A JSON pointer into the value, where `*` stands for any item or name.
    pub place: String,
    pub kind: Kind,
}

/// What the schema that should be the wider one demands, and the other does not.
#[derive(Clone, PartialEq)]
pub enum Kind {
    /// It refuses these types or values.
    Refuses(String),
    Requires,
    /// A keyword with its value.
    Constraint(String),
    /// The new schema lacks a property of the old one.
    Removed,
    /// Why it cannot be told.
    Unknown(String),
}

impl Kind {
    pub fn constraint(keyword: &str, value: impl Into<Value>) -> Self {
        Self::Constraint(format!("`{keyword}: {:.200}`", value.into().to_string()))
    }
}

impl Loss {
    pub fn here(kind: Kind) -> Self {
        Self {
            place: String::new(),
            kind,
        }
    }

    pub fn under(self, step: &str) -> Self {
        Self {
            place: format!("/{}{}", schema::pointer_step(step), self.place),
            ..self
        }
    }

    pub fn in_words(&self, side: Side) -> String {
        let what = match (&self.kind, side) {
            (Kind::Refuses(values), Side::Input) => format!("no longer accepts {values}"),
            (Kind::Refuses(values), Side::Output) => format!("may now be {values}"),
            (Kind::Requires, Side::Input) => "is now required".into(),
            (Kind::Requires, Side::Output) => "is no longer promised".into(),
            (Kind::Constraint(rule), Side::Input) => format!("now has to meet {rule}"),
            (Kind::Constraint(rule), Side::Output) => format!("no longer promises {rule}"),
            (Kind::Removed, _) => "is removed".into(),
            (Kind::Unknown(why), _) => format!("has changed, and cannot be compared: {why}"),
        };
        let subject = match side {
            Side::Input => "the input",
            Side::Output => "the output",
        };
        if self.place.is_empty() {
            format!("{subject} {what}")
        } else {
            format!("{subject} {} {what}", self.place)
        }
    }
}
