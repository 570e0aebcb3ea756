//! A list that comes in pages.

use std::collections::HashSet;

use serde_json::{Value, json};

use super::{Exchange, Options, Session};
use crate::http::BODY_LIMIT;
use crate::judge::check_unique;
use crate::{Fault, FaultKind, Flaw, FlawKind, List, Outcome, redact};

const PAGE_LIMIT: usize = 10_000;

pub struct Listing {
    /// From every page that had any, sound or not.
    pub items: Vec<Value>,
    /// The first page that was no success, or else the last, whose outcome then has no items. It
    /// also has the flaws of the list as a whole.
    pub exchange: Exchange,
    /// A cursor came twice, so the end of the list was not reached.
    pub has_loop: bool,
}

impl Listing {
    pub fn is_sound(&self) -> bool {
        self.exchange.success().is_some()
    }
}

impl Session {
    pub async fn list(&mut self, list: List<'_>) -> Result<Listing, Fault> {
        self.list_with(list, json!({}), &self.options.clone()).await
    }

    pub async fn list_with(
        &mut self,
        list: List<'_>,
        mut params: Value,
        options: &Options,
    ) -> Result<Listing, Fault> {
        let mut items = Vec::new();
        let mut cursors = HashSet::new();
        let mut size = 0;
        let mut first_bad_page = None;
        let mut has_loop = false;
        let last_page = loop {
            let mut exchange = self
                .request_with(list.method, params.clone(), options)
                .await?;
            size += exchange.reply.last().len();
            let (more, cursor) = exchange.take_page(list);
            match more {
                Some(mut more) => items.append(&mut more),
                None => {
                    exchange.add_flaw(Flaw::new(FlawKind::Malformed, "is no list").under(list.key))
                }
            }
            let Some(cursor) = cursor else {
                break exchange;
            };
            if !cursors.insert(cursor.clone()) {
                let detail = format!("repeats the cursor `{}`", redact::excerpt(&cursor, 100));
                exchange.add_flaw(Flaw::new(FlawKind::Repeated, detail).under("nextCursor"));
                has_loop = true;
                break exchange;
            }
            if cursors.len() == PAGE_LIMIT || size > BODY_LIMIT {
                return Err(too_long(list));
            }
            params["cursor"] = cursor.into();
            if exchange.success().is_none() {
                first_bad_page.get_or_insert(exchange);
            }
        };
        let mut exchange = first_bad_page.unwrap_or(last_page);
        // The judge has seen to it within each page.
        if !cursors.is_empty()
            && let Err(flaw) = check_unique(list, &items)
        {
            exchange.add_flaw(flaw);
        }
        Ok(Listing {
            items,
            exchange,
            has_loop,
        })
    }
}

impl Exchange {
    /// Gives the items and the next cursor, of a flawed page too. A long list is not worth copying,
    /// so a success is left without its items.
    fn take_page(&mut self, list: List) -> (Option<Vec<Value>>, Option<String>) {
        let page = match &mut self.outcome {
            Ok(Outcome::Success(page)) => page,
            _ => &mut self.reply.result().unwrap_or_default(),
        };
        let cursor = page["nextCursor"].as_str().map(String::from);
        let items = page.get_mut(list.key).and_then(Value::as_array_mut);
        (items.map(std::mem::take), cursor)
    }

    /// Takes back a success, for a flaw in its result that one page cannot show.
    fn add_flaw(&mut self, flaw: Flaw) {
        if matches!(self.outcome, Ok(Outcome::Success(_))) {
            self.outcome = Err(flaw.under("result"));
        }
    }
}

fn too_long(list: List) -> Fault {
    let message = format!(
        "the list of {} goes past the limit of {PAGE_LIMIT} pages or {} MiB",
        list.key,
        BODY_LIMIT >> 20
    );
    Fault::new(FaultKind::OverLimit, message)
}
