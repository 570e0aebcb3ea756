//! `replies.json` is also run against the Locust script.

use cf_integration_wire::http::{HeaderMap, StatusCode, header};
use cf_integration_wire::judge::Question;
use cf_integration_wire::{Conversation, FlawKind, Outcome, Reply, RequestId};
use serde::Deserialize;
use serde_json::{Value, json};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Vector {
    name: String,
    revision: String,
    method: String,
    output_schema: Option<Value>,
    status: Option<u16>,
    content_type: Option<String>,
    /// Stands for a body that is the response with this result.
    result: Option<Value>,
    body: Option<String>,
    #[serde(default)]
    latin1: bool,
    verdict: String,
    /// Part of the flaw's text.
    says: Option<String>,
}

impl Vector {
    fn reply(&self, chunk_size: usize) -> Reply {
        let response = json!({ "jsonrpc": "2.0", "id": 1, "result": self.result });
        let text = self.body.clone().unwrap_or(response.to_string());
        let body = if self.latin1 {
            text.chars().map(|letter| letter as u8).collect()
        } else {
            text.into_bytes()
        };
        let content_type = self.content_type.as_deref().unwrap_or("application/json");
        let headers = HeaderMap::from_iter([(header::CONTENT_TYPE, content_type.parse().unwrap())]);
        let status = StatusCode::from_u16(self.status.unwrap_or(200)).unwrap();
        let mut reply = Reply::begin(Some(RequestId::Number(1)), status, headers);
        for chunk in body.chunks(chunk_size) {
            reply.feed(chunk).unwrap();
        }
        reply.end().unwrap();
        reply
    }
}

#[test]
fn each_reply_gets_its_verdict_for_its_own_reason() {
    let vectors: Vec<Vector> = serde_json::from_str(include_str!("../replies.json")).unwrap();
    for vector in vectors {
        let mut conversation = Conversation::new(vector.revision.parse().unwrap());
        conversation
            .learn_tools(&[json!({ "name": "tool", "outputSchema": vector.output_schema })]);
        let params = json!({ "name": "tool" });
        let judge = conversation.judge(Question::new(&vector.method, &params));
        for chunk_size in [1, usize::MAX] {
            let outcome = judge.reply(&vector.reply(chunk_size));
            let verdict = match outcome.as_ref().map_err(|flaw| flaw.kind) {
                Ok(Outcome::Success(_)) => "success",
                Ok(Outcome::ToolError(_)) => "tool-error",
                Ok(Outcome::InputRequired(_)) => "input-required",
                Ok(Outcome::Error(_)) => "error",
                Ok(Outcome::Accepted) => "accepted",
                Ok(Outcome::HttpError(_)) => "http-error",
                Err(FlawKind::NoResponse) => "no-response",
                Err(FlawKind::Undecodable) => "undecodable",
                Err(FlawKind::BadEnvelope) => "bad-envelope",
                Err(FlawKind::Malformed) => "malformed",
                Err(FlawKind::Repeated) => "repeated",
                Err(FlawKind::OutputSchema) => "output-schema",
                Err(FlawKind::OverLimit) => "over-limit",
            };
            assert_eq!(verdict, vector.verdict, "{}: {outcome:?}", vector.name);
            if let Some(words) = &vector.says {
                let flaw = outcome.unwrap_err().to_string();
                assert!(flaw.contains(words), "{}: {flaw}", vector.name);
            }
        }
    }
}
