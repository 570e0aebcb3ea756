//! Users' routes in Redis. No other file knows their schema.

use cf_integration_sdk::lane::{Backend, Context, Target, render, try_mcp};
use cf_integration_sdk::serde_json::{self, Map};
use cf_integration_sdk::{Problem, Result, Value, json};
use contextforge::{Behind, TOKEN_LIFE_SECONDS};

use crate::redis;

pub const MODERN: &str = "2026-07-28";
pub const LEGACY: &str = "2025-11-25";
const BACKEND: &str = "backend";
const PAGE_LIMIT: usize = 1000;

const FIND_SERVER: &str = "for _, key in ipairs(redis.call('KEYS', '*UserConfig*')) do \
    if string.find(redis.call('GET', key) or '', ARGV[1], 1, true) then return 1 end end return 0";

/// A backend, and all that it offers.
pub struct Catalog {
    url: String,
    tools: Vec<Value>,
    prompts: Vec<Value>,
    resources: Vec<Value>,
}

impl Catalog {
    pub fn of_backend(backend: &Backend) -> Result<Self> {
        Ok(Self {
            url: backend.url.clone(),
            tools: serde_json::from_str(&backend.tools)?,
            prompts: Vec::new(),
            resources: Vec::new(),
        })
    }

    /// Asks the stack's own backend.
    pub fn of_stack(context: &Context) -> Result<Self> {
        let backend = Target::new(contextforge::backend_address(context), "/mcp");
        let revision = match Behind::of(context) {
            Behind::FastTime => LEGACY,
            _ => MODERN,
        };
        Ok(Self {
            url: render(&contextforge::backend_url(context))?,
            tools: list(&backend, revision, "tools")?,
            prompts: list(&backend, revision, "prompts")?,
            resources: list(&backend, revision, "resources")?,
        })
    }

    /// Each generation ignores the fields of the other.
    fn as_virtual_host(&self) -> Value {
        let tools = names(&self.tools, "name");
        let prompts = names(&self.prompts, "name");
        let resources = names(&self.resources, "uri");
        let schemas: Map<String, Value> = self
            .tools
            .iter()
            .filter_map(|tool| Some((tool["name"].as_str()?.into(), tool["inputSchema"].clone())))
            .collect();
        json!({
            "backends": { BACKEND: {
                "name": BACKEND,
                "url": self.url,
                "mcp_protocol_version": MODERN,
                "passthrough_headers": [],
                "tool_schemas": schemas,
                "allowed_tool_names": tools,
                "allowed_prompt_names": prompts,
                "allowed_resource_names": resources,
            }},
            "tools": route_map(&tools),
            "prompts": route_map(&prompts),
            "resources": route_map(&resources),
        })
    }
}

/// A backend that refuses a list has none of that kind.
fn list(backend: &Target, revision: &str, kind: &str) -> Result<Vec<Value>> {
    let mut items = Vec::new();
    let mut params = json!({});
    for _ in 0..PAGE_LIMIT {
        let reply = try_mcp(
            backend,
            revision,
            &format!("{kind}/list"),
            &params.to_string(),
        )?;
        let page = reply.any_result().unwrap_or_default();
        items.extend(page[kind].as_array().into_iter().flatten().cloned());
        let Some(cursor) = page["nextCursor"].as_str() else {
            return Ok(items);
        };
        params = json!({ "cursor": cursor });
    }
    Err(Problem::new(format!(
        "the backend's {kind} take more than {PAGE_LIMIT} pages"
    )))
}

fn names<'a>(items: &'a [Value], key: &str) -> Vec<&'a str> {
    items.iter().filter_map(|item| item[key].as_str()).collect()
}

fn route_map(names: &[&str]) -> Map<String, Value> {
    let route = |name| json!({ "backend_name": BACKEND, "upstream_name": name });
    names
        .iter()
        .map(|&name| (name.into(), route(name)))
        .collect()
}

/// Gives a user one virtual server, with one backend.
pub fn publish(user: &str, server: &str, catalog: &Catalog) -> Result<()> {
    let pack = |value| rmp_serde::to_vec(&value).map_err(|error| Problem::new(error.to_string()));
    let key = pack(json!(["UserConfig", user]))?;
    let value = pack(json!({ "virtual_hosts": { server: catalog.as_virtual_host() } }))?;
    let life = TOKEN_LIFE_SECONDS.to_string();
    redis::send(&[b"SET", &key, &value, b"EX", life.as_bytes()])?;
    Ok(())
}

/// The control plane writes all users at once, so one that has the server speaks for all.
pub fn is_published(server: &str) -> Result<bool> {
    let answer = redis::send(&[b"EVAL", FIND_SERVER.as_bytes(), b"0", server.as_bytes()])?;
    Ok(answer == ":1")
}
