//! Users' routes in Redis. No other file knows their schema.

use cf_integration_sdk::lane::{Backend, Context, Layout, Target, render, try_mcp};
use cf_integration_sdk::serde_json::{self, Map};
use cf_integration_sdk::{Problem, Result, Value, json};
use contextforge::{Behind, SECOND_BACKEND, TOKEN_LIFE_SECONDS};

use crate::redis;

pub const MODERN: &str = "2026-07-28";
pub const LEGACY: &str = "2025-11-25";
pub const BACKEND: &str = "backend";
const PAGE_LIMIT: usize = 1000;

const FIND_SERVER: &str = "for _, key in ipairs(redis.call('KEYS', '*UserConfig*')) do \
    if string.find(redis.call('GET', key) or '', ARGV[1], 1, true) then return 1 end end return 0";

/// A backend, and all that it offers.
pub struct Catalog {
    url: String,
    tools: Vec<Value>,
    prompts: Vec<Value>,
    resources: Vec<Value>,
    /// A further backend, of which only the tools are routed.
    second: Option<Box<Catalog>>,
}

impl Catalog {
    pub fn of_backend(backend: &Backend) -> Result<Self> {
        Ok(Self {
            url: backend.url.clone(),
            tools: serde_json::from_str(&backend.tools)?,
            prompts: Vec::new(),
            resources: Vec::new(),
            second: None,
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
            second: None,
        })
    }

    pub fn of_layout(context: &Context, layout: Layout) -> Result<Self> {
        let mut catalog = Self::of_stack(context)?;
        match layout {
            Layout::SomeTools => catalog.tools.retain(|tool| tool["name"] == "echo"),
            Layout::TwoBackends => {
                let backend = Target::new(contextforge::backend_address(context), "/mcp/second");
                let second = Self::of_backend(&Backend {
                    url: render(&contextforge::second_backend_url())?,
                    tools: json!(list(&backend, MODERN, "tools")?).to_string(),
                })?;
                catalog.second = Some(second.into());
            }
        }
        Ok(catalog)
    }

    /// Each generation ignores the fields of the other.
    fn as_virtual_host(&self) -> Value {
        let mut backends = json!({ BACKEND: self.as_backend(BACKEND) });
        let mut tools = route_map(BACKEND, "", &names(&self.tools, "name"));
        if let Some(second) = &self.second {
            backends[SECOND_BACKEND] = second.as_backend(SECOND_BACKEND);
            let prefix = prefix_of(SECOND_BACKEND);
            tools.extend(route_map(
                SECOND_BACKEND,
                &prefix,
                &names(&second.tools, "name"),
            ));
        }
        json!({
            "backends": backends,
            "tools": tools,
            "prompts": route_map(BACKEND, "", &names(&self.prompts, "name")),
            "resources": route_map(BACKEND, "", &names(&self.resources, "uri")),
        })
    }

    fn as_backend(&self, name: &str) -> Value {
        let schemas: Map<String, Value> = self
            .tools
            .iter()
            .filter_map(|tool| Some((tool["name"].as_str()?.into(), tool["inputSchema"].clone())))
            .collect();
        json!({
            "name": name,
            "url": self.url,
            "mcp_protocol_version": MODERN,
            "passthrough_headers": [],
            "tool_schemas": schemas,
            "allowed_tool_names": names(&self.tools, "name"),
            "allowed_prompt_names": names(&self.prompts, "name"),
            "allowed_resource_names": names(&self.resources, "uri"),
        })
    }
}

/// What stands before a backend's names, where there are two.
pub fn prefix_of(backend: &str) -> String {
    format!("{backend}-")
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

fn route_map(backend: &str, prefix: &str, names: &[&str]) -> Map<String, Value> {
    let route = |name| json!({ "backend_name": backend, "upstream_name": name });
    names
        .iter()
        .map(|&name| (format!("{prefix}{name}"), route(name)))
        .collect()
}

/// Gives a user one virtual server.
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
