//! Real Locust, on requests that the host has prepared.

mod intervals;
mod plan;
mod sample;

use std::collections::BTreeMap;
use std::net::{Ipv4Addr, SocketAddr};
use std::path::PathBuf;
use std::process::ExitStatus;
use std::time::{Duration, Instant, SystemTime};

use plan::Plan;
pub use plan::refuse_unsupported;
use serde::Deserialize;
use serde_json::json;
use tempfile::TempDir;
use tokio::process::Command;

use self::sample::Sample;
use super::Job;
use super::folder::{LOCUST_LOG, LOCUST_PAGE};
use super::observer::Observer;
use super::record::{Handshakes, RunRecord};
use super::timeline;
use crate::error::{Context, Result, failure, usage};
use crate::files::{self, MIB};
use crate::lane::PythonPackage;
use crate::output::text::counted;
use crate::process::{self, Port, Process};
use crate::settings::Settings;
use crate::{assets, events, tools};

/// Earlier ones leave the end of a run out of the CSV.
const VERSION: &str = "2.49.0";
/// For tools that have an `outputSchema`.
const VALIDATOR: &str = "jsonschema";
const PROXY_VARIABLES: [&str; 3] = ["http_proxy", "https_proxy", "all_proxy"];
/// Holds the current token of a login, for the processes on this machine.
const AUTHORIZATION_FILE: &str = "authorization";
const WORKER_WAIT: Duration = Duration::from_secs(600);
/// How long Locust gets to write its files after a signal.
const WIND_DOWN_TIME: Duration = Duration::from_secs(10);

/// What the locustfile writes when the run ends.
#[derive(Deserialize)]
struct Ending {
    seconds: f64,
    successes: u64,
    setup_requests: u64,
    retries: u64,
    cpu_seconds: f64,
    busy: f64,
    workers: usize,
    /// A locustfile of the user's own may have none.
    #[serde(default)]
    samples: Vec<Sample>,
    crossed_reply: Option<String>,
    /// In seconds since 1970.
    began: Option<f64>,
}

struct Locust<'a> {
    job: &'a Job<'a>,
    program: PathBuf,
    log_level: String,
    /// Holds the locustfile.
    scratch: TempDir,
    secret_variables: BTreeMap<String, String>,
}

/// Gives the program's path.
pub async fn install(settings: &Settings) -> Result<PathBuf> {
    let package = PythonPackage {
        name: "locust".into(),
        command: "locust".into(),
        extras: Vec::new(),
        source: VERSION.into(),
        constraints: include_str!("../../../tools/locust-constraints.txt").into(),
        python: ">=3.11,<3.14".into(),
    };
    tools::python_package_with(&package, &[VALIDATOR], &settings.root).await
}

pub(super) async fn run(
    job: &Job<'_>,
    settings: &Settings,
    record: &mut RunRecord,
    observer: &Observer,
    show: impl Fn(&str),
) -> Result<()> {
    let locust = Locust::prepare(job, settings).await?;
    record.tested.insert("locust".into(), VERSION.into());
    let shape = job.shape;
    let free_port = Port::free()?;
    let mut master = locust.master_command();
    let mut workers = Vec::new();
    if shape.workers > 1 || shape.remote_workers > 0 {
        let address = shape.master.unwrap_or(SocketAddr::new(
            Ipv4Addr::LOCALHOST.into(),
            free_port.number,
        ));
        workers = locust.add_workers(&mut master, address)?;
    }
    let master = Process::spawn("Locust", &mut master, &job.folder.path().join(LOCUST_LOG))?;
    let status = locust.wait_for(&master, show).await?;
    drop(workers);

    let ending: Ending = files::read_json(&locust.scratch.path().join("ending.json"), 64 * MIB)
        .map_err(|_| master.failure(format!("did not finish a run ({status})")))?;
    for sample in &ending.samples {
        observer
            .samples
            .offer(&sample.cause, || sample.recording(&job.script.endpoint));
    }
    if let Some(began) = ending.began {
        locust.take_timeline(began, observer, record)?;
    }
    record.crossed_reply = ending.crossed_reply;
    record.seconds = ending.seconds;
    record.successes = ending.successes;
    record.setup_requests = ending.setup_requests;
    record.generator_cpu_seconds = ending.cpu_seconds;
    record.generator_busy = ending.busy;
    if let Some(report_retry) = &job.script.endpoint.quirks().early_forbidden
        && ending.retries > 0
    {
        report_retry();
    }
    // Locust exits 0 when it is stopped early, and goes on when it loses a worker.
    let expected = shape.workers + shape.remote_workers;
    let is_whole = ending.seconds + 0.5 >= shape.run_time.as_secs_f64()
        && ending.workers >= expected
        && matches!(status.code(), Some(0 | 1));
    if !is_whole && !job.wind_down.is_asked() {
        return Err(failure!(
            "Locust ended after {:.1} s with {} of {expected} workers ({status})",
            ending.seconds,
            ending.workers
        ));
    }
    Ok(())
}

fn whole_seconds(time: Duration) -> String {
    time.as_secs_f64().ceil().to_string()
}

impl<'a> Locust<'a> {
    async fn prepare(job: &'a Job<'a>, settings: &Settings) -> Result<Self> {
        let log_level = settings
            .get("LOCUST_LOG_LEVEL")
            .unwrap_or("INFO")
            .to_uppercase();
        if !["DEBUG", "INFO", "WARNING", "ERROR", "CRITICAL"].contains(&log_level.as_str()) {
            return Err(usage!(
                "LOCUST_LOG_LEVEL is `{log_level}`: expected DEBUG, INFO, WARNING, ERROR or \
                 CRITICAL"
            ));
        }
        let scratch = tempfile::tempdir().context("cannot make a temporary folder")?;
        let plan = Plan::of(job.script, job.shape);
        // A JSON string is a Python string too. Workers elsewhere get this file from the master.
        let literal = json!(json!(plan).to_string()).to_string();
        let locustfile = files::read_text(&assets::path(settings, "locustfile.py")?, MIB)?;
        files::write(
            &scratch.path().join("locustfile.py"),
            locustfile.replacen("\"{}\"", &literal, 1),
        )?;
        Ok(Self {
            job,
            program: install(settings).await?,
            log_level,
            scratch,
            secret_variables: plan.secret_variables(),
        })
    }

    fn take_timeline(&self, began: f64, observer: &Observer, record: &mut RunRecord) -> Result<()> {
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        let age = Duration::try_from_secs_f64(now.as_secs_f64() - began).unwrap_or_default();
        observer.started.get_or_init(|| Instant::now() - age);

        let length = timeline::interval_length(self.job.shape).as_secs_f64();
        let (intervals, handshakes) =
            intervals::read(&self.scratch.path().join("counts.jsonl"), length)?;
        *observer.intervals.lock().unwrap() = intervals;
        record.handshakes = Handshakes::of(&handshakes);
        Ok(())
    }

    fn command(&self) -> Command {
        let scratch = self.scratch.path();
        let mut command = process::isolated(&self.program);
        // Locust reads settings from the home folder and the current one.
        command
            .current_dir(scratch)
            .env("HOME", scratch)
            .env("USERPROFILE", scratch);
        command
            .args(["--loglevel", &self.log_level])
            .envs(self.secret_variables.clone());
        for name in PROXY_VARIABLES
            .iter()
            .flat_map(|name| [name.to_string(), name.to_uppercase()])
        {
            command.envs(std::env::var_os(&name).map(|value| (name, value)));
        }
        if self.job.script.token_source().is_some() {
            command.env("CF_AUTHORIZATION_FILE", scratch.join(AUTHORIZATION_FILE));
        }
        command
    }

    /// Calls in flight at the end get their whole deadline, so that each is counted.
    fn stop_time(&self) -> Duration {
        self.job.script.endpoint.timeout * 3
    }

    fn master_command(&self) -> Command {
        let shape = self.job.shape;
        let folder = self.job.folder.path();
        let mut master = self.command();
        master.args(["--headless", "--only-summary"]);
        master.args(["--users", &shape.users.to_string()]);
        master.args(["--spawn-rate", &shape.spawn_rate.to_string()]);
        master.args(["--run-time", &whole_seconds(shape.run_time)]);
        master.args(["--stop-timeout", &whole_seconds(self.stop_time())]);
        master.arg("--csv").arg(folder.join("locust"));
        master.arg("--json-file").arg(folder.join("locust"));
        master.arg("--html").arg(folder.join(LOCUST_PAGE));
        master
    }

    /// Has the master wait for workers. Starts the local ones, and says how to start the others.
    fn add_workers(&self, master: &mut Command, address: SocketAddr) -> Result<Vec<Process>> {
        let shape = self.job.shape;
        let host = address.ip().to_string();
        let port = address.port().to_string();
        master.args([
            "--master",
            "--master-bind-host",
            &host,
            "--master-bind-port",
            &port,
        ]);
        master.args([
            "--expect-workers",
            &(shape.workers + shape.remote_workers).to_string(),
        ]);
        master.args(["--expect-workers-max-wait", &whole_seconds(WORKER_WAIT)]);

        let listens_everywhere = address.ip().is_unspecified();
        let mut workers = Vec::new();
        for number in 0..shape.workers {
            let host = if listens_everywhere {
                "127.0.0.1"
            } else {
                &host
            };
            let mut worker = self.command();
            worker.args(["--worker", "--master-host", host, "--master-port", &port]);
            let log = self.scratch.path().join(format!("worker-{number}.log"));
            workers.push(Process::spawn("a Locust worker", &mut worker, &log)?);
        }
        if shape.remote_workers > 0 {
            let variables: String = self
                .secret_variables
                .keys()
                .map(|name| format!("{name}=… "))
                .collect();
            let host = if listens_everywhere {
                "THIS-MACHINE"
            } else {
                &host
            };
            events::note(format!(
                "waiting for {}. Start each with:\n  \
                 {variables}uvx --with {VALIDATOR} locust@{VERSION} -f - --worker --master-host {host} --master-port {port}",
                counted(shape.remote_workers, "worker")
            ));
        }
        Ok(workers)
    }

    async fn wait_for(&self, master: &Process, show: impl Fn(&str)) -> Result<ExitStatus> {
        let run_time = self.job.shape.run_time;
        let started = Instant::now();
        let mut deadline = started + WORKER_WAIT + run_time + self.stop_time();
        loop {
            if let Some(source) = self.job.script.token_source() {
                files::write_private(
                    &self.scratch.path().join(AUTHORIZATION_FILE),
                    source.current(),
                )?;
            }
            if let Ok(status) =
                tokio::time::timeout(Duration::from_millis(200), master.exited()).await
            {
                return Ok(status);
            }
            show(&format!(
                "{}s of {}s",
                started.elapsed().as_secs(),
                run_time.as_secs()
            ));
            let soon = Instant::now() + WIND_DOWN_TIME;
            if self.job.wind_down.is_asked() && deadline > soon {
                master.group.ask_to_end();
                deadline = soon;
            }
            if Instant::now() > deadline {
                return Err(master.failure("did not end"));
            }
        }
    }
}
