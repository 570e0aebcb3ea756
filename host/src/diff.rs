//! The same requests, sent directly and through a gateway.

use std::collections::BTreeMap;

use serde_json::{Map, Value, json};

use crate::error::{Result, failure};
use crate::fixture;
use crate::mcp::{self, ABSENT, Client, Endpoint, Revision, SafeTool};

const LISTS: [(&str, &str); 4] = [
    ("tools/list", "tools"),
    ("prompts/list", "prompts"),
    ("resources/list", "resources"),
    ("resources/templates/list", "resourceTemplates"),
];

/// Called only on a server that says it is our fixture.
const FIXTURE_TOOLS: &str = "test_simple_text test_image_content test_audio_content test_embedded_resource
    test_multiple_content_types test_error_handling test_structured_output test_tool_with_progress test_tool_with_logging";
const FIXTURE_PROMPTS: [&str; 2] = ["test_simple_prompt", "test_prompt_with_image"];
const FIXTURE_RESOURCES: [&str; 3] =
    ["test://static-text", "test://static-binary", "test://template/1/data"];

/// How the gateway is known to rename tools and prompts.
pub struct Renaming {
    pub prefix: String,
    pub pairs: BTreeMap<String, String>,
}

pub struct Transcripts {
    pub direct: Map<String, Value>,
    pub routed: Map<String, Value>,
    /// The routed name of each direct one.
    pub renamed: Map<String, Value>,
}

pub async fn record(
    direct: Endpoint,
    routed: Endpoint,
    revision: &Revision,
    named_call: Option<(String, Value)>,
    renaming: &Renaming,
) -> Result<Transcripts> {
    let mut sides = [direct, routed].map(|endpoint| Side {
        client: Client::new(endpoint, revision.clone()),
        outcomes: Map::new(),
    });
    let recording = async {
        let [direct, routed] = &mut sides;
        let greeting = direct.survey().await?;
        routed.survey().await?;
        let names = |list: &str| -> Vec<String> {
            let items = direct.outcomes[list]["items"].as_array().into_iter().flatten();
            items.filter_map(|item| item["name"].as_str().map(String::from)).collect()
        };
        let (tools, prompts) = (names("tools/list"), names("prompts/list"));
        if let Some((name, _)) = named_call.as_ref().filter(|(name, _)| !tools.contains(name)) {
            return Err(failure!("the reference lists no tool `{name}`").suggest(name, &tools));
        }
        let rename = |name: &str| {
            renaming
                .pairs
                .get(name)
                .cloned()
                .unwrap_or_else(|| format!("{}{name}", renaming.prefix))
        };

        let safe = tools.iter().filter_map(|name| {
            Some((name.clone(), SafeTool::named(name)?.arguments.clone().into()))
        });
        let mut calls: BTreeMap<String, Value> =
            safe.chain([(ABSENT.into(), json!({}))]).chain(named_call).collect();
        let mut others = vec![(ABSENT, String::new(), json!({}))];
        let server = greeting
            .get("serverInfo")
            .unwrap_or(&greeting["_meta"]["io.modelcontextprotocol/serverInfo"]);
        if server["name"] == fixture::NAME {
            FIXTURE_TOOLS
                .split_whitespace()
                .for_each(|name| _ = calls.entry(name.into()).or_insert(json!({})));
            others.extend(
                FIXTURE_PROMPTS
                    .into_iter()
                    .chain([ABSENT])
                    .map(|name| ("prompts/get", name.into(), json!({ "name": name }))),
            );
            others.extend(
                FIXTURE_RESOURCES
                    .into_iter()
                    .chain(["test://absent"])
                    .map(|uri| ("resources/read", uri.into(), json!({ "uri": uri }))),
            );
        }
        let calls = calls.into_iter().map(|(name, arguments)| {
            ("tools/call", name.clone(), json!({ "name": name, "arguments": arguments, "_meta": { "progressToken": "diff" } }))
        });
        for (method, subject, mut params) in calls.chain(others) {
            let name = format!("{method} {subject}");
            direct.ask(name.trim(), method, params.clone()).await?;
            if params.get("name").is_some() {
                params["name"] = rename(&subject).into();
            }
            routed.ask(name.trim(), method, params).await?;
        }
        Ok::<_, crate::error::Error>(
            tools.iter().chain(&prompts).map(|name| (name.clone(), rename(name).into())).collect(),
        )
    };
    let renamed = recording.await;
    let [direct, routed] = sides;
    let (direct, routed) = (direct.end().await, routed.end().await);
    Ok(Transcripts { renamed: renamed?, direct: direct?, routed: routed? })
}

struct Side {
    client: Client,
    outcomes: Map<String, Value>,
}

impl Side {
    /// Shakes hands and reads the catalogs. Gives the handshake's result.
    async fn survey(&mut self) -> Result<Value> {
        let greeting = self.client.handshake().await?.result().unwrap_or_default();
        if !self.client.conversation.revision.is_stateless() {
            self.client.notify("notifications/initialized", Value::Null).await?;
            self.client.listen().await;
            if mcp::declares(&greeting, "/logging") {
                self.client.request("logging/setLevel", json!({ "level": "debug" })).await?;
            }
        }
        self.outcomes.insert("capabilities".into(), json!({ "result": greeting["capabilities"] }));
        for (method, key) in LISTS {
            let listed = self.client.list_all(method, key).await?;
            self.outcomes.insert(
                method.into(),
                listed.map_or_else(
                    |fault| json!({ "fault": fault }),
                    |items| json!({ "items": items }),
                ),
            );
        }
        Ok(greeting)
    }

    async fn ask(&mut self, name: &str, method: &str, params: Value) -> Result<()> {
        let mut reply = self.client.request(method, params).await?;
        self.client.add_overheard(&mut reply);
        let mut outcome = reply
            .response()
            .and_then(|response| serde_json::from_slice(response).ok())
            .unwrap_or_else(|| json!({ "fault": reply.summary() }));

        outcome["notifications"] =
            reply.server_messages().filter(|message| message.get("id").is_none()).collect();
        self.outcomes.insert(name.into(), outcome);
        Ok(())
    }

    /// The outcomes count only if the target is still there.
    async fn end(self) -> Result<Map<String, Value>> {
        let (endpoint, revision) =
            (self.client.endpoint.clone(), self.client.conversation.revision.clone());
        self.client.close().await;
        mcp::health(&endpoint, &revision).await.map(|_| self.outcomes)
    }
}
