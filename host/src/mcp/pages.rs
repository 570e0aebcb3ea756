//! A list that comes in pages.

use std::collections::HashSet;

use serde_json::Value;

use super::Reply;
use crate::error::{Result, failure};
use crate::files::MIB;
use crate::http::BODY_LIMIT;

const PAGE_LIMIT: usize = 10_000;

#[derive(Default)]
pub struct Pages {
    pub items: Vec<Value>,
    cursors: HashSet<String>,
    size: usize,
}

impl Pages {
    /// Adds the array under `key`, and gives the next page's cursor, or why the pages make no list.
    pub fn add(&mut self, reply: &Reply, key: &str) -> Result<Result<Option<String>, String>> {
        let mut page = reply.result().unwrap_or_default();
        let Some(Value::Array(more)) = page.get_mut(key).map(Value::take) else {
            return Ok(Err(format!("expected a list of {key}, but got {}", reply.summary())));
        };
        self.items.extend(more);
        self.size += reply.last().len();
        match &page["nextCursor"] {
            Value::Null => Ok(Ok(None)),
            _ if self.cursors.len() + 1 == PAGE_LIMIT || self.size > BODY_LIMIT => Err(failure!(
                "the list of {key} goes past the limit of {PAGE_LIMIT} pages or {} MiB",
                BODY_LIMIT / MIB
            )),
            Value::String(cursor) if self.cursors.insert(cursor.clone()) => {
                Ok(Ok(Some(cursor.clone())))
            }
            cursor => Ok(Err(format!(
                "the list of {key} has the cursor {cursor}, which is a repeat or no string"
            ))),
        }
    }
}
