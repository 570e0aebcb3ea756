use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use crate::support::mock::{self, Act, Mock, closed_port, tool};
use crate::support::{Fixture, Workspace};

#[test]
fn a_faithful_proxy_changes_nothing() {
    let fixture = Fixture::start("dual");
    let proxy = Mock::start(&fixture.url, |_| Act::Pass);
    for revision in ["legacy", "modern"] {
        Workspace::new()
            .run(&format!(
                "diff --url {} --reference-url {} --protocol-version {revision}",
                proxy.url, fixture.url
            ))
            .exits(0);
    }
    Workspace::new()
        .run(&format!(
            "diff --url {} --reference-url {} --bless",
            closed_port(),
            fixture.url
        ))
        .exits(3);
}

#[test]
fn each_change_is_listed_and_fails_until_it_is_baselined() {
    let fixture = Fixture::start("dual");
    let mut workspace = Workspace::new();
    let reference = Mock::start(&fixture.url, |_| Act::Pass);
    let lossy = Mock::start(
        &fixture.url,
        |request| match request.json["params"]["name"].as_str() {
            _ if request.is("prompts/list") => {
                Act::Json(200, request.result(json!({ "prompts": [] })))
            }
            Some("cf_integration_absent") => Act::Json(
                200,
                request.error(-32603).replace("no", "upstream said -32602"),
            ),
            Some("test_structured_output" | "test_tool_with_progress") => {
                Act::Json(200, request.result(json!({ "content": [] })))
            }
            _ => Act::Pass,
        },
    );
    let command = format!(
        "diff --url {} --bearer-env TOKEN --reference-url {}",
        lossy.url, reference.url
    );
    let mut run = workspace.set("TOKEN", "dummy-123").run(&command).exits(1);
    for change in [
        "missing /test_simple_prompt",
        "changed /error/code: -32602 became -32603",
        r#"dropped /result/structuredContent: it was {"n":9007199254740993}"#,
        "dropped /result/_meta",
        "lost /notifications: 3 were sent, and 0 arrived",
    ] {
        run = run.says(change);
    }
    assert!(
        reference
            .seen()
            .iter()
            .all(|request| request.header("authorization").is_none())
    );
    workspace.run(&format!("{command} --bless")).exits(0);
    workspace.run(&command).exits(0).says("XFAIL");
}

#[test]
fn on_another_server_only_safe_and_named_tools_are_called() {
    let server = |prefix: &'static str| {
        Mock::start("", move |request| {
            let tools = ["echo", "test_simple_text", "delete_all", "mine"]
                .map(|name| tool(&format!("{prefix}{name}")));
            let result = match request.json["method"].as_str() {
                Some("server/discover") => {
                    json!({ "supportedVersions": ["2026-07-28"], "capabilities": {} })
                }
                Some("tools/list") => json!({ "tools": tools }),
                Some("tools/call") => json!({ "content": [] }),
                _ => return Act::Json(200, request.error(-32601)),
            };
            Act::Json(200, request.result(result))
        })
    };
    let direct = server("");
    let routed = server("gw-");
    let command = format!(
        "diff --url {} --reference-url {} --tool mine",
        routed.url, direct.url
    );
    Workspace::new()
        .run(&format!("{command} --prefix gw-"))
        .exits(0);
    let called: Vec<_> = routed
        .seen()
        .iter()
        .filter(|request| request.is("tools/call"))
        .map(|request| request.json["params"]["name"].clone())
        .collect();
    assert_eq!(called, ["gw-cf_integration_absent", "gw-echo", "gw-mine"]);
    Workspace::new()
        .run(&command.replace("mine", "mien"))
        .exits(3)
        .says("did you mean `mine`?");
    Workspace::new()
        .run(&command)
        .exits(1)
        .says("missing /echo")
        .says("added /gw-echo");
}

#[test]
fn a_gateway_is_not_compared_with_itself() {
    let line = "diff --url http://localhost:1/mcp --reference-url http://127.0.0.1:1/mcp/";
    Workspace::new().run(line).exits(2).says("are the same");
}

#[test]
fn two_broken_replies_are_no_agreement() {
    let fixture = Fixture::start("dual");
    let broken = || {
        Mock::on(&fixture.url, "prompts/list", |_| {
            Act::Json(500, String::new())
        })
    };
    let line = format!(
        "diff --url {} --reference-url {}",
        broken().url,
        broken().url
    );
    Workspace::new()
        .run(&line)
        .never_says("PASS 2026-07-28 diff::url::prompts/list")
        .says("PASS 2026-07-28 diff::url::tools/list");
}

/// The pointers of the fields that a message can do without.
fn optional_fields(part: &Value, pointer: &str, found: &mut Vec<String>) {
    const REQUIRED: [&str; 21] = [
        "blob",
        "cacheScope",
        "content",
        "contents",
        "data",
        "inputSchema",
        "messages",
        "name",
        "outputSchema",
        "prompts",
        "resource",
        "resourceTemplates",
        "resources",
        "resultType",
        "role",
        "src",
        "text",
        "tools",
        "ttlMs",
        "type",
        "uri",
    ];
    if let Value::Array(items) = part {
        // Of a list, only the item that has every field.
        let is_list = pointer.matches('/').count() == 2
            && items.iter().all(|item| item.get("name").is_some());
        for (index, item) in items.iter().enumerate() {
            if !is_list || item.get("unknownField").is_some() {
                optional_fields(item, &format!("{pointer}/{index}"), found);
            }
        }
    }
    for (key, field) in part.as_object().into_iter().flatten() {
        let pointer = format!("{pointer}/{key}");
        let is_needed_here = key == "uriTemplate"
            || key == "structuredContent"
            || (key == "mimeType" && part.get("data").is_some());
        if !REQUIRED.contains(&key.as_str()) && !is_needed_here {
            found.push(pointer.clone());
        }
        if !["_meta", "inputSchema", "outputSchema", "structuredContent"].contains(&key.as_str()) {
            optional_fields(field, &pointer, found);
        }
    }
}

#[test]
fn each_optional_field_that_is_dropped_or_changed_is_named() {
    let fixture = Fixture::start("dual");
    let workspace = Workspace::new();
    let mut named = BTreeSet::new();
    for turn in 0.. {
        // Each reply has its next field spoilt: dropped in one run, and changed in the next.
        let spoilt = Arc::new(Mutex::new(Vec::new()));
        let noted = spoilt.clone();
        let real = fixture.url.clone();
        let gateway = Mock::start(&fixture.url, move |request| {
            let method = request.json["method"].as_str().unwrap_or_default();
            let subject = request.json["params"]["name"]
                .as_str()
                .or(request.json["params"]["uri"].as_str());
            if !method.ends_with("/list")
                && !subject.is_some_and(|subject| subject.contains("every"))
            {
                return Act::Pass;
            }
            let mut response = mock::pass_on(request, &real);
            let mut fields = Vec::new();
            optional_fields(&response["result"], "/result", &mut fields);
            if let Some(pointer) = fields.get(turn / 2) {
                let (parent, key) = pointer.rsplit_once('/').unwrap();
                let parent = response
                    .pointer_mut(parent)
                    .unwrap()
                    .as_object_mut()
                    .unwrap();
                match (turn % 2, &mut parent[key]) {
                    (1, Value::String(text)) => text.push('x'),
                    (1, Value::Bool(flag)) => *flag = !*flag,
                    (1, number @ Value::Number(_)) => *number = 0.into(),
                    _ => _ = parent.shift_remove(key),
                }
                let row = [method, subject.unwrap_or_default()].join(" ");
                noted
                    .lock()
                    .unwrap()
                    .push((row.trim().to_owned(), key.to_owned()));
            }
            Act::Json(200, response.to_string())
        });

        let line = format!(
            "diff --url {} --reference-url {} -p modern --format json",
            gateway.url, fixture.url
        );
        let report = workspace.run(&line).json();
        let spoilt = spoilt.lock().unwrap().clone();
        if spoilt.is_empty() {
            break;
        }
        for (name, key) in spoilt {
            let rows = report["rows"].as_array().unwrap();
            let row = rows
                .iter()
                .find(|row| row["name"] == format!("diff::url::{name}"))
                .unwrap();
            assert!(
                row["verdict"] == "FAIL" && row["notes"].to_string().contains(&format!("/{key}")),
                "{key}: {row:#}"
            );
            named.insert(key);
        }
    }
    for key in [
        "icons",
        "theme",
        "lastModified",
        "size",
        "execution",
        "isError",
        "_meta",
        "unknownField",
    ] {
        assert!(named.contains(key), "{key} in {named:?}");
    }
}
