//! The data plane's configuration in Redis. No other file knows its schema.

use cf_integration_sdk::lane::{Address, Backend, converse};
use cf_integration_sdk::serde_json::{self, Map};
use cf_integration_sdk::{Problem, Result, Value, json};

use crate::services::REDIS;

/// Gives a user one virtual server, with one backend.
pub fn publish(user: &str, server: &str, backend: &Backend, life_seconds: u64) -> Result<()> {
    let tools: Vec<Value> = serde_json::from_str(&backend.tools)?;
    let schemas: Map<String, Value> = tools
        .iter()
        .filter_map(|tool| Some((tool["name"].as_str()?.into(), tool["inputSchema"].clone())))
        .collect();
    let config = json!({ "virtual_hosts": { server: { "backends": { "backend": {
        "name": "backend",
        "url": backend.url,
        "mcp_protocol_version": "2026-07-28",
        "passthrough_headers": [],
        "allowed_tool_names": schemas.keys().collect::<Vec<_>>(),
        "allowed_resource_names": [],
        "allowed_prompt_names": [],
        "tool_schemas": schemas,
    }}}}});

    let pack = |value| rmp_serde::to_vec(&value).map_err(|error| Problem::new(error.to_string()));
    let key = pack(json!(["UserConfig", user]))?;
    let life = life_seconds.to_string();
    let set = command(&[b"SET", &key, &pack(config)?, b"EX", life.as_bytes()]);
    let answer = converse(&Address::of(REDIS), &[set, command(&[b"QUIT"])].concat())?;
    if answer.starts_with(b"+OK") {
        return Ok(());
    }
    Err(Problem::new(format!(
        "Redis refused the route: {}",
        String::from_utf8_lossy(&answer)
    )))
}

fn command(words: &[&[u8]]) -> Vec<u8> {
    let mut bytes = format!("*{}\r\n", words.len()).into_bytes();
    for word in words {
        bytes.extend([format!("${}\r\n", word.len()).as_bytes(), word, b"\r\n"].concat());
    }
    bytes
}
