//! The fixture's ledger, as expectations and captures see it.

use serde_json::{Value, json};
use wire::Credential;

use crate::fixture::orders::Ledger;

/// Each request says whether it holds the client's credential, which no scenario could spell.
pub fn observe(ledger: &Ledger, credential: &Credential) -> Value {
    let values = credential
        .headers()
        .values()
        .filter_map(|value| value.to_str().ok());
    let secrets: Vec<_> = values
        .filter_map(|value| value.rsplit(' ').next())
        .collect();

    let mut result = json!({ "requests": ledger.requests, "executions": ledger.executions });
    for request in result["requests"].as_array_mut().into_iter().flatten() {
        let text = request.to_string();
        request["has_credential"] = secrets.iter().any(|secret| text.contains(secret)).into();
    }
    json!({ "result": result })
}
