//! Linters find what is wrong with a catalog, without calling anything.

use std::marker::PhantomData;

pub use crate::bindings::linter::cf::integration::catalogs::{Item, ItemKind};
use crate::bindings::linter::exports::cf::integration::linter::Guest;
pub use crate::bindings::linter::exports::cf::integration::linter::{Input, SchemaError};
use crate::{Check, Result};

/// Looks at a server's tools, prompts, resources and templates.
pub trait Linter {
    /// Gives one success at least, or else a failure.
    fn lint(input: &Input) -> Result<Vec<Check>>;
}

impl ItemKind {
    /// Such as `tool`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Tool => "tool",
            Self::Prompt => "prompt",
            Self::Resource => "resource",
            Self::Template => "template",
        }
    }
}

impl Item {
    /// Its name in rows. That of a tool has no prefix.
    pub fn title(&self) -> String {
        match self.kind {
            ItemKind::Tool => self.name.clone(),
            kind => format!("{} {}", kind.name(), self.name),
        }
    }
}

#[doc(hidden)]
pub struct Exported<T>(PhantomData<T>);

impl<T: Linter> Guest for Exported<T> {
    fn lint(input: Input) -> Result<Vec<Check>> {
        T::lint(&input)
    }
}
