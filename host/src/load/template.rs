//! A request that is serialised once, with holes for its variables.

use std::fmt::Write;

use regex_lite::Regex;
use serde::Serialize;
use serde_json::{Value, json};
use wire::Message;
use wire::http::HeaderMap;

use super::scope::{Scope, UNIQUE};
use crate::{files, variables};

/// For the values, the id and the closing brace.
const SPARE_BYTES: usize = 96;

pub struct Template {
    pub headers: HeaderMap,
    /// Of the open body.
    pub pieces: Vec<Piece>,
    /// The revision copies a variable into a header, so that the pieces are not enough.
    pub has_varying_headers: bool,
    size: usize,
}

#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Piece {
    Json(String),
    /// A variable that is a whole value.
    Value(String),
    /// One that is part of a string.
    Text(String),
}

impl Template {
    /// `message` makes the request for some `params`.
    pub fn new(params: &Value, message: impl Fn(Value) -> Message) -> Self {
        let with_each = |text: &str| message(variables::fill_with(params, |_| text.into())).headers;
        let headers = with_each("a");
        let has_varying_headers = headers != with_each("b");

        // A list that has become part of a string shows it by its escaped quotes.
        let mark = files::random_hex(8);
        let marked = message(variables::fill_with(params, |name| {
            json!([format!("{mark}{name}")])
        }));
        let body = marked.open_body;
        let hole =
            Regex::new(&format!(r#"\[(\\?)"{mark}([\w-]+)\\?"\]"#)).expect("the pattern is valid");
        let mut pieces = Vec::new();
        let mut end = 0;
        for found in hole.captures_iter(&body) {
            let place = found.get(0).expect("it has matched").range();
            let name = found[2].to_owned();
            pieces.push(Piece::Json(body[end..place.start].into()));
            pieces.push(if found[1].is_empty() {
                Piece::Value(name)
            } else {
                Piece::Text(name)
            });
            end = place.end;
        }
        pieces.push(Piece::Json(body[end..].into()));
        Self {
            headers,
            pieces,
            has_varying_headers,
            size: body.len(),
        }
    }

    pub fn open_body(&self, scope: &Scope) -> String {
        let mut body = String::with_capacity(self.size + SPARE_BYTES);
        for piece in &self.pieces {
            match piece {
                Piece::Json(text) => body += text,
                // Nearly every call has it, and it needs no escaping.
                Piece::Value(name) if name == UNIQUE => body.extend(["\"", scope.unique, "\""]),
                Piece::Value(name) => {
                    write!(body, "{}", scope.get(name)).expect("a string takes any text")
                }
                Piece::Text(name) => {
                    let quoted = match &*scope.get(name) {
                        text @ Value::String(_) => text.to_string(),
                        other => Value::from(other.to_string()).to_string(),
                    };
                    body += &quoted[1..quoted.len() - 1];
                }
            }
        }
        body
    }
}

#[test]
fn a_template_gives_what_filling_in_would() {
    let conversation = wire::Conversation::new(wire::Revision::modern());
    let message = |params| conversation.message("resources/read", params);
    let constants = json!({ "text": "a \"b\"\\\n é", "map": { "k": ["v", 1] } });
    let scope = Scope {
        unique: "word",
        user: 3,
        constants: constants.as_object().unwrap(),
        captured: &serde_json::Map::new(),
        data: &super::data::Data::default(),
        row: 0,
    };
    let whole = ["${unique}", "${user}", "${text}", "${map}", "${unset}"];
    let params = json!({ "uri": "a://b", "whole": whole, "text": format!("\"{} $${{user}}\\", whole.concat()) });

    let template = Template::new(&params, message);
    assert_eq!(
        template.open_body(&scope),
        message(scope.fill(&params)).open_body
    );
    assert!(!template.has_varying_headers);
    assert!(Template::new(&json!({ "uri": "a://${user}" }), message).has_varying_headers);
}
