//! The variables of one call.

use std::borrow::Cow;

use serde_json::{Map, Value};

use super::data::Data;
use crate::variables;

pub const UNIQUE: &str = "unique";
pub const USER: &str = "user";
pub const IDENTITY: &str = "identity";

#[derive(Clone, Copy)]
pub struct Scope<'a> {
    pub unique: &'a str,
    /// From 1.
    pub user: usize,
    /// The workload's, and those of the user's identity.
    pub constants: &'a Map<String, Value>,
    pub captured: &'a Map<String, Value>,
    pub data: &'a Data,
    pub row: u64,
}

impl<'a> Scope<'a> {
    /// A name that nothing sets stays as it was written.
    pub fn get(&self, name: &str) -> Cow<'a, Value> {
        match name {
            UNIQUE => Cow::Owned(self.unique.into()),
            USER => Cow::Owned(self.user.into()),
            _ => {
                let own = self.captured.get(name).or_else(|| self.constants.get(name));
                match own.or_else(|| self.data.cell(self.row, name)) {
                    Some(value) => Cow::Borrowed(value),
                    None => Cow::Owned(format!("${{{name}}}").into()),
                }
            }
        }
    }

    pub fn fill(&self, value: &Value) -> Value {
        variables::fill_with(value, |name| self.get(name).into_owned())
    }
}
