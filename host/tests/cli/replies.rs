//! The judge's table of replies, through each command and both load engines.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Value, json};

use crate::support::mock::{Act, Mock, Request, tool};
use crate::support::{Fixture, Workspace};

#[derive(Clone, Deserialize)]
struct Vector {
    name: String,
    revision: String,
    method: String,
    output_schema: Option<Value>,
    status: Option<u16>,
    content_type: Option<String>,
    result: Option<Value>,
    body: Option<String>,
    #[serde(default)]
    latin1: bool,
    verdict: String,
}

impl Vector {
    fn reply_to(&self, request: &Request) -> Act {
        let text = match &self.body {
            // The table's request has the id 1, and some other request the id 2.
            Some(body) => body
                .replace(r#""id":2"#, r#""id":0"#)
                .replace(r#""id":1"#, &format!(r#""id":{}"#, request.json["id"])),
            None => request.bare_result(json!(self.result)),
        };
        let body: Vec<u8> = if self.latin1 {
            text.chars().map(|letter| letter as u8).collect()
        } else {
            text.into()
        };
        let head = format!(
            "HTTP/1.1 {} X\r\ncontent-type: {}\r\nconnection: close\r\ncontent-length: {}\r\n\r\n",
            self.status.unwrap_or(200),
            self.content_type.as_deref().unwrap_or("application/json"),
            body.len()
        );
        Act::Bytes([head.into_bytes(), body].concat())
    }

    /// How the cause of its failure starts, unless it is a success.
    fn cause(&self) -> Option<&'static str> {
        Some(match self.verdict.as_str() {
            _ if self.status == Some(404) => "session lost",
            _ if self.status.is_some_and(|status| status != 200) => "HTTP",
            "success" => return None,
            "tool-error" => "a tool error",
            "input-required" => "a request for input",
            "error" => "JSON-RPC error",
            "no-response" => "no response with the request's id",
            "undecodable" => "text that cannot be decoded",
            "bad-envelope" => "a broken response",
            "malformed" => "a malformed result",
            "repeated" => "a repeat in a list",
            "output-schema" => "a result against its outputSchema",
            other => panic!("{other} is no verdict"),
        })
    }
}

fn params(number: usize) -> Value {
    json!({ "name": format!("tool-{number}"), "vector": number })
}

/// Those of one revision, and a server that gives each to the request that names its number.
fn serve(fixture: &Fixture, revision: &str) -> (Vec<Vector>, Mock) {
    let table = include_str!("../../wire/tests/replies.json");
    let mut vectors: Vec<Vector> = serde_json::from_str(table).unwrap();
    vectors.retain(|vector| vector.revision == revision && vector.method != "initialize");
    let served = vectors.clone();
    let mock = Mock::start(&fixture.url, move |request| {
        if let Some(number) = request.json["params"]["vector"].as_u64() {
            return served[number as usize].reply_to(request);
        }
        if !request.is("tools/list") {
            return Act::Pass;
        }
        let mut tools = Vec::new();
        for (number, vector) in served.iter().enumerate() {
            tools.push(tool(&format!("tool-{number}")));
            if let Some(schema) = &vector.output_schema {
                tools[number]["outputSchema"] = schema.clone();
            }
        }
        Act::Json(200, request.result(json!({ "tools": tools })))
    });
    (vectors, mock)
}

#[test]
fn both_load_engines_give_each_its_cause() {
    let fixture = Fixture::start("dual");
    for revision in ["2025-11-25", "2026-07-28"] {
        let (vectors, mock) = serve(&fixture, revision);
        let call = |(number, vector): (usize, &Vector)| {
            json!({
                "name": number.to_string(),
                "method": vector.method,
                "params": params(number),
            })
        };
        let workspace = Workspace::new();
        let calls: Vec<_> = vectors.iter().enumerate().map(call).collect();
        workspace.write("all.yml", json!({ "calls": calls }).to_string());
        for engine in ["native", "locust"] {
            let mut causes = BTreeMap::new();
            // Calls are picked at random.
            while causes.len() < vectors.len() {
                let options =
                    format!("--engine {engine} --protocol-version {revision} --format json");
                let run = workspace.run(&format!(
                    "load --url {} --workload all.yml -u 2 -t 1s {options}",
                    mock.url
                ));
                causes.extend(causes_by_call(&run.exits(1).json()["load"]["url"]));
            }
            for (number, vector) in vectors.iter().enumerate() {
                let found = causes[&number].as_deref();
                let agrees = match (found, vector.cause()) {
                    (Some(found), Some(cause)) => found.starts_with(cause),
                    (found, cause) => found == cause,
                };
                assert!(agrees, "{engine}, {}: {found:?}", vector.name);
            }
        }
    }
}

fn causes_by_call(figures: &Value) -> BTreeMap<usize, Option<String>> {
    let number = |row: &Value| {
        row["name"]
            .as_str()
            .unwrap()
            .rsplit(' ')
            .next()
            .unwrap()
            .parse()
            .unwrap()
    };
    let mut causes = BTreeMap::new();
    for row in figures["rows"].as_array().unwrap() {
        causes.insert(number(row), None);
    }
    for cause in figures["causes"].as_array().unwrap() {
        causes.insert(number(cause), cause["error"].as_str().map(String::from));
    }
    causes
}

#[test]
fn a_plain_step_passes_on_a_success_alone() {
    let fixture = Fixture::start("dual");
    for revision in ["2025-11-25", "2026-07-28"] {
        let (vectors, mock) = serve(&fixture, revision);
        let mut scenarios = Vec::new();
        let mut expected = Vec::new();
        for (number, vector) in vectors.iter().enumerate() {
            let step = json!({ "op": vector.method, "input": params(number) });
            scenarios.push(json!({ "name": vector.name, "steps": [step] }));
            let verdict = if vector.cause().is_none() {
                "PASS"
            } else {
                "FAIL"
            };
            expected.push(format!(
                "{verdict} {revision} scenario::url::all/{}",
                vector.name
            ));
        }
        let workspace = Workspace::new();
        workspace.write("all.yml", json!({ "scenarios": scenarios }).to_string());
        let options = format!("--protocol-version {revision} --format json");
        let run = workspace.run(&format!(
            "scenario run all.yml --url {} {options}",
            mock.url
        ));
        assert_eq!(run.exits(1).rows(), expected);
    }
}

#[test]
fn the_probe_and_the_diff_ask_the_same_judge() {
    let fixture = Fixture::start("dual");
    let mock = Mock::on(&fixture.url, "tools/list", |request| {
        Act::Json(
            200,
            request.result(json!({ "tools": [tool("echo")], "ttlMs": -5.5 })),
        )
    });
    for command in [
        "probe".into(),
        format!("diff --reference-url {}", fixture.url),
    ] {
        Workspace::new()
            .run(&format!("{command} --url {}", mock.url))
            .exits(1)
            .says("/result/ttlMs is -5.5");
    }
}
