//! Real Locust, on requests that the host has prepared.

use std::net::{Ipv4Addr, SocketAddr};
use std::path::Path;
use std::time::{Duration, Instant};

use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::Shape;
use super::folder::{LOCUST_LOG, LOCUST_PAGE, RunRecord};
use super::workload::Script;
use crate::error::{Context, Result, failure, usage};
use crate::events;
use crate::files::{self, MIB};
use crate::interrupt::WindDown;
use crate::mcp::Message;
use crate::plugin::wit::plans::PythonPackage;
use crate::process::{self, Port, Process};
use crate::settings::Settings;
use crate::{assets, http, redact, tools};

/// Earlier ones leave the end of a run out of the CSV.
const VERSION: &str = "2.49.0";
const WORKER_WAIT: Duration = Duration::from_secs(600);
const TOKEN_VARIABLE: &str = "MCPGATEWAY_BEARER_TOKEN";

/// What the locustfile writes when the run ends.
#[derive(Deserialize)]
struct Ending {
    seconds: f64,
    successes: u64,
    setup_requests: u64,
    cpu_seconds: f64,
    busy: f64,
    workers: usize,
}

pub async fn run(
    script: &Script,
    shape: &Shape,
    settings: &Settings,
    folder: &Path,
    record: &mut RunRecord,
    wind_down: &WindDown,
    show: impl Fn(&str),
) -> Result<()> {
    let level = settings.get("LOCUST_LOG_LEVEL").unwrap_or("INFO").to_uppercase();
    if !["DEBUG", "INFO", "WARNING", "ERROR", "CRITICAL"].contains(&level.as_str()) {
        return Err(usage!(
            "LOCUST_LOG_LEVEL is `{level}`: expected DEBUG, INFO, WARNING, ERROR or CRITICAL"
        ));
    }
    let (name, constraints) =
        (String::from("locust"), include_str!("../../tools/locust-constraints.txt").into());
    let package = PythonPackage {
        command: name.clone(),
        name,
        extras: Vec::new(),
        source: VERSION.into(),
        constraints,
        python: ">=3.11,<3.14".into(),
    };
    let program = tools::python_package(&package, &settings.root).await?;
    record.tested.insert("locust".into(), VERSION.into());

    let scratch = tempfile::tempdir().context("cannot make a temporary folder")?;
    let (plan, secrets) = plan(script);
    let locustfile = files::read_text(&assets::path(settings, "locustfile.py")?, MIB)?;
    // A JSON string is a Python string too. Workers elsewhere get this file from the master.
    files::write(
        &scratch.path().join("locustfile.py"),
        locustfile.replacen("\"{}\"", &json!(plan.to_string()).to_string(), 1),
    )?;
    let locust = || {
        let mut command = process::isolated(&program);
        // Locust reads settings from the home folder and the current one.
        command
            .current_dir(scratch.path())
            .env("HOME", scratch.path())
            .env("USERPROFILE", scratch.path());
        command.args(["--loglevel", &level]).envs(secrets.iter().cloned());
        command
    };

    let (mut master, seconds) = (locust(), |time: Duration| time.as_secs_f64().ceil().to_string());
    master.args([
        "--headless",
        "--only-summary",
        "--users",
        &shape.users.to_string(),
        "--spawn-rate",
        &shape.spawn_rate.to_string(),
    ]);
    // Calls in flight at the end get their whole deadline, so that each is counted.
    master.args([
        "--run-time",
        &seconds(shape.run_time),
        "--stop-timeout",
        &seconds(script.endpoint.timeout * 3),
    ]);
    master
        .arg("--csv")
        .arg(folder.join("locust"))
        .arg("--json-file")
        .arg(folder.join("locust"))
        .arg("--html")
        .arg(folder.join(LOCUST_PAGE));
    let (free_port, expected) = (Port::free()?, shape.workers + shape.remote_workers);
    let mut workers = Vec::new();
    if shape.workers > 1 || shape.remote_workers > 0 {
        let address =
            shape.master.unwrap_or(SocketAddr::new(Ipv4Addr::LOCALHOST.into(), free_port.number));
        let (host, port) = (address.ip().to_string(), address.port().to_string());
        master.args(["--master", "--master-bind-host", &host, "--master-bind-port", &port]);
        master.args([
            "--expect-workers",
            &expected.to_string(),
            "--expect-workers-max-wait",
            &seconds(WORKER_WAIT),
        ]);
        let joining = [
            "--worker",
            "--master-host",
            if address.ip().is_unspecified() { "127.0.0.1" } else { &host },
            "--master-port",
            &port,
        ];
        for number in 0..shape.workers {
            workers.push(Process::spawn(
                "a Locust worker",
                locust().args(joining),
                &scratch.path().join(format!("worker-{number}.log")),
            )?);
        }
        if shape.remote_workers > 0 {
            let variables: String = secrets.iter().map(|(name, _)| format!("{name}=… ")).collect();
            let host = if address.ip().is_unspecified() { "THIS-MACHINE" } else { &host };
            let command = format!(
                "{variables}uvx locust@{VERSION} -f - --worker --master-host {host} --master-port {port}"
            );
            events::note(format!(
                "waiting for {} workers. Start each with:\n  {command}",
                shape.remote_workers
            ));
        }
    }

    let (master, started) =
        (Process::spawn("Locust", &mut master, &folder.join(LOCUST_LOG))?, Instant::now());
    let mut deadline = started + WORKER_WAIT + shape.run_time + script.endpoint.timeout * 3;
    let status = loop {
        if let Ok(status) = tokio::time::timeout(Duration::from_millis(200), master.exited()).await
        {
            break status;
        }
        show(&format!("{}s of {}s", started.elapsed().as_secs(), shape.run_time.as_secs()));
        let soon = Instant::now() + Duration::from_secs(10);
        if wind_down.is_asked() && deadline > soon {
            master.group.ask_to_end();
            deadline = soon;
        }
        if Instant::now() > deadline {
            return Err(master.failure("did not end"));
        }
    };
    let ending: Ending = files::read_json(&scratch.path().join("ending.json"), MIB)
        .map_err(|_| master.failure(format!("did not finish a run ({status})")))?;
    (record.seconds, record.successes, record.setup_requests) =
        (ending.seconds, ending.successes, ending.setup_requests);
    (record.generator_cpu_seconds, record.generator_busy) = (ending.cpu_seconds, ending.busy);
    // Locust exits 0 when it is stopped early, and goes on when it loses a worker.
    let is_whole = ending.seconds + 0.5 >= shape.run_time.as_secs_f64()
        && ending.workers >= expected
        && matches!(status.code(), Some(0 | 1));
    if is_whole || wind_down.is_asked() {
        Ok(())
    } else {
        Err(failure!(
            "Locust ended after {:.1} s with {} of {expected} workers ({status})",
            ending.seconds,
            ending.workers
        ))
    }
}

/// The plan, which holds no secret, and the variables that hold those.
fn plan(script: &Script) -> (Value, Vec<(String, String)>) {
    let endpoint = &script.endpoint;
    let (mut variables, mut secret_headers) = (Vec::new(), Vec::new());
    for (name, value) in endpoint.headers.iter().filter(|(_, value)| value.is_sensitive()) {
        let value = String::from_utf8_lossy(value.as_bytes());
        let (variable, scheme, secret) =
            match value.strip_prefix("Bearer ").filter(|_| name == http::header::AUTHORIZATION) {
                Some(token) => (TOKEN_VARIABLE.into(), "Bearer ", token),
                None => (
                    format!("CF_HEADER_{}", name.as_str().to_uppercase().replace('-', "_")),
                    "",
                    &*value,
                ),
            };
        secret_headers.push(json!([name.as_str(), scheme, variable]));
        variables.push((variable, secret.into()));
    }
    let query = endpoint.url.query().map(|query| format!("?{query}")).unwrap_or_default();
    let query_is_secret = redact::holds_secret(query.as_bytes());
    variables.extend(query_is_secret.then(|| ("CF_URL_QUERY".into(), query.clone())));

    let describe = |message: Message| {
        let public = message.headers.iter().filter(|(_, value)| !value.is_sensitive());
        let headers: Map<_, _> = public
            .map(|(name, value)| {
                (name.to_string(), json!(String::from_utf8_lossy(value.as_bytes())))
            })
            .collect();
        json!({ "headers": headers, "open_body": message.open_body })
    };
    let calls = script.calls.iter().zip(script.messages()).map(|(call, message)| {
        let think_time = call.think_time.map(|time| time.as_secs_f64());
        json!({ "name": call.name, "method": call.method, "weight": call.weight, "think_time": think_time, "expect": call.expect, "message": describe(message) })
    });
    let plan = json!({
        "url": endpoint.label(),
        "query": Some(query).filter(|_| !query_is_secret),
        "timeout": endpoint.timeout.as_secs_f64(),
        "secret_headers": secret_headers,
        "identity": endpoint.identity,
        "opening": script.opening().map(|messages| messages.map(describe)),
        "calls": calls.collect::<Value>(),
    });
    (plan, variables)
}
