//! How much load, and for how long.

use std::net::{IpAddr, SocketAddr};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::error::{Result, failure, usage};
use crate::settings::{self, Settings};

const USER_LIMIT: usize = 100_000;
const WORKER_LIMIT: usize = 1024;

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Engine {
    #[default]
    Native,
    Locust,
}

impl Engine {
    pub fn name(self) -> &'static str {
        match self {
            Self::Native => "native",
            Self::Locust => "locust",
        }
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "Load")]
pub struct ShapeArgs {
    /// What makes the requests
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    engine: Engine,
    /// One user for ten seconds
    #[arg(long, short = 'S')]
    smoke: bool,
    /// How many users, each with one request in flight at most [setting: LOCUST_USERS] [default:
    /// 100]
    #[arg(long, short, value_name = "N", value_parser = count(USER_LIMIT))]
    users: Option<usize>,
    /// How many start each second [setting: LOCUST_SPAWN_RATE] [default: 10, or enough to start all
    /// in a fifth of the run]
    #[arg(long, short = 'r', value_name = "N", value_parser = per_second)]
    spawn_rate: Option<f64>,
    /// How long the load lasts [setting: LOCUST_RUN_TIME] [default: 5m, or 5s for each step of --find-capacity]
    #[arg(long, short = 't', value_name = "DURATION", value_parser = settings::duration)]
    run_time: Option<Duration>,
    /// Threads, or Locust processes, on this machine [default: one thread for each core; one
    /// process]
    #[arg(long, short, value_name = "N", value_parser = count(WORKER_LIMIT))]
    workers: Option<usize>,
    /// Send this many requests a second, and time each from when it was due
    #[arg(long, value_name = "N", value_parser = per_second, conflicts_with = "spawn_rate")]
    rate: Option<f64>,
    /// End each session after this many calls, and open another
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    calls_per_session: Option<u64>,
    /// Search for the highest rate that keeps the thresholds
    #[arg(long, conflicts_with_all = ["rate", "spawn_rate", "min_rps"])]
    find_capacity: bool,
    /// Wait for this many Locust workers that you start elsewhere
    #[arg(long, value_name = "N", value_parser = count(WORKER_LIMIT))]
    expect_workers: Option<usize>,
    /// Where Locust's master listens for them [default: a free port on loopback]
    #[arg(long, value_name = "IP[:PORT]", requires = "expect_workers", value_parser = master_address)]
    master_bind: Option<SocketAddr>,
}

#[derive(Clone)]
pub struct Shape {
    pub engine: Engine,
    pub users: usize,
    /// Whether the user has said how many.
    pub users_are_named: bool,
    pub spawn_rate: f64,
    pub run_time: Duration,
    pub workers: usize,
    pub rate: Option<f64>,
    pub calls_per_session: Option<u64>,
    pub find_capacity: bool,
    pub remote_workers: usize,
    pub master: Option<SocketAddr>,
}

fn count(limit: usize) -> impl Fn(&str) -> Result<usize, String> + Clone {
    move |text| {
        text.parse()
            .ok()
            .filter(|count| (1..=limit).contains(count))
            .ok_or(format!("expected a whole number from 1 to {limit}"))
    }
}

pub fn per_second(text: &str) -> Result<f64, String> {
    text.parse()
        .ok()
        .filter(|rate| (0.001..=1e9).contains(rate))
        .ok_or("expected a number from 0.001 to a billion".into())
}

fn master_address(text: &str) -> Result<SocketAddr, std::net::AddrParseError> {
    const LOCUSTS_USUAL_PORT: u16 = 5557;
    text.parse().or_else(|_| {
        text.parse::<IpAddr>()
            .map(|address| (address, LOCUSTS_USUAL_PORT).into())
    })
}

impl Shape {
    /// Whether this many users' connections fit within the limit on open files.
    pub fn can_connect(&self, users: usize) -> bool {
        const OTHER_FILES: usize = 32;
        let processes = match self.engine {
            Engine::Native => 1,
            Engine::Locust => self.workers + self.remote_workers,
        };
        self.workers == 0 || users.div_ceil(processes) + OTHER_FILES <= open_file_limit()
    }
}

#[cfg(unix)]
fn open_file_limit() -> usize {
    let limit = rlimit::Resource::NOFILE.get_soft().unwrap_or(u64::MAX);
    limit.try_into().unwrap_or(usize::MAX)
}

#[cfg(windows)]
fn open_file_limit() -> usize {
    usize::MAX
}

impl ShapeArgs {
    pub fn resolve(&self, settings: &Settings) -> Result<Shape> {
        let is_locust = self.engine == Engine::Locust;
        if is_locust && (self.rate.is_some() || self.find_capacity) {
            return Err(usage!("Locust cannot hold a fixed rate").hint("leave out --engine"));
        }
        if !is_locust && self.expect_workers.is_some() {
            return Err(usage!("--expect-workers is for --engine locust"));
        }
        let users = self.users(settings)?;
        let run_time = self.run_time(settings)?;
        let shape = Shape {
            engine: self.engine,
            users,
            users_are_named: self.users.is_some()
                || self.smoke
                || settings.get("LOCUST_USERS").is_some(),
            spawn_rate: self.spawn_rate(settings, users, run_time.as_secs_f64())?,
            run_time,
            workers: self.workers(settings)?.min(users),
            rate: self.rate,
            calls_per_session: self.calls_per_session,
            find_capacity: self.find_capacity,
            remote_workers: self.expect_workers.unwrap_or(0),
            master: self.master_bind,
        };
        if !shape.can_connect(users) {
            return Err(failure!(
                "{users} users need more connections than the limit of {} open files",
                open_file_limit()
            )
            .hint("raise the limit with `ulimit -n`"));
        }
        Ok(shape)
    }

    /// --smoke beats `.env`, but not a variable that was set for this very command.
    fn setting<T>(
        &self,
        settings: &Settings,
        name: &str,
        parse: impl Fn(&str) -> Result<T, String>,
    ) -> Result<Option<T>> {
        if self.smoke && std::env::var_os(name).is_none() {
            return Ok(None);
        }
        settings.parse(name, parse)
    }

    fn users(&self, settings: &Settings) -> Result<usize> {
        if let Some(users) = self.users {
            return Ok(users);
        }
        let usual = if self.smoke { 1 } else { 100 };
        Ok(self
            .setting(settings, "LOCUST_USERS", count(USER_LIMIT))?
            .unwrap_or(usual))
    }

    fn run_time(&self, settings: &Settings) -> Result<Duration> {
        if let Some(run_time) = self.run_time {
            return Ok(run_time);
        }
        if self.find_capacity {
            return Ok(Duration::from_secs(5));
        }
        let usual = Duration::from_secs(if self.smoke { 10 } else { 300 });
        Ok(self
            .setting(settings, "LOCUST_RUN_TIME", settings::duration)?
            .unwrap_or(usual))
    }

    fn spawn_rate(&self, settings: &Settings, users: usize, seconds: f64) -> Result<f64> {
        let all_in_a_fifth = 5.0 * users as f64 / seconds;
        let usual = all_in_a_fifth.max(if self.smoke { 1.0 } else { 10.0 });
        let rate = match self.spawn_rate {
            Some(rate) => rate,
            None => self
                .setting(settings, "LOCUST_SPAWN_RATE", per_second)?
                .unwrap_or(usual),
        };
        // The result would hold for fewer users than it names.
        if self.rate.is_none() && !self.find_capacity && (users - 1) as f64 / rate >= seconds {
            return Err(usage!(
                "at {rate} a second, {users} users cannot all start in {seconds} s"
            )
            .hint("raise --spawn-rate or --run-time"));
        }
        Ok(rate)
    }

    fn workers(&self, settings: &Settings) -> Result<usize> {
        let setting = |name| settings.parse(name, count(WORKER_LIMIT));
        Ok(match (self.workers, self.engine) {
            (Some(workers), _) => workers,
            (None, Engine::Native) => std::thread::available_parallelism().map_or(1, usize::from),
            (None, Engine::Locust) if self.expect_workers.is_some() => 0,
            (None, Engine::Locust) => setting("CONTROLPLANE_LOCUST_WORKERS")?
                .or(setting("LOCUST_EXPECT_WORKERS")?)
                .unwrap_or(1),
        })
    }
}
