//! The server of `--server-command`: started, watched, and started again when it dies.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, SystemTime};

use bytes::Bytes;
use futures_util::StreamExt;
use futures_util::future::BoxFuture;
use http_body_util::{BodyExt, BodyStream, StreamBody};
use tempfile::TempDir;
use tokio::time::timeout;
use url::Url;
use wire::http::{self, Body, Request, Response};
use wire::{Death, Fault, FaultKind, Features, Transport};

use super::health::DYING_TIME;
use crate::error::{Context, Result, failure};
use crate::process::{Process, ServerCommand};
use crate::trace::LogFile;

const LOG: &str = "server.log";
pub const DEATH_LIMIT: usize = 20;
/// For a server that has stopped listening, and is still writing its last words.
pub const EXIT_TIME: Duration = Duration::from_secs(2);

pub struct Supervisor {
    /// Whoever holds it is starting the server.
    command: tokio::sync::Mutex<ServerCommand>,
    url: Url,
    instance: Mutex<Option<Arc<Instance>>>,
    deaths: Mutex<Vec<Death>>,
    /// One for each start.
    log_folders: Mutex<Vec<TempDir>>,
}

/// One start of the server.
struct Instance {
    process: Process,
    is_ready: AtomicBool,
    death: OnceLock<Fault>,
}

impl Supervisor {
    pub fn new(command: ServerCommand) -> Arc<Self> {
        Arc::new(Self {
            url: command.url.clone(),
            command: command.into(),
            instance: Mutex::default(),
            deaths: Mutex::default(),
            log_folders: Mutex::default(),
        })
    }

    pub fn wrap(self: &Arc<Self>, inner: Arc<dyn Transport>) -> impl Transport + use<> {
        Supervised {
            supervisor: self.clone(),
            inner,
        }
    }

    /// Starts the server, unless it runs.
    pub async fn ensure_running(&self) -> Result<()> {
        let mut command = self.command.lock().await;
        let instance = match self.instance() {
            Some(instance) if instance.death.get().is_none() && !instance.process.has_exited() => {
                instance
            }
            earlier => {
                if let Some(earlier) = earlier {
                    self.death_of(&earlier, Duration::ZERO).await;
                    earlier.process.group.stop().await?;
                }
                self.spawn(&mut command).await?
            }
        };
        if !instance.is_ready.load(Relaxed) {
            command.ready(&instance.process).await?;
            instance.is_ready.store(true, Relaxed);
        }
        Ok(())
    }

    /// Every death so far. `after_trouble` allows for one that is still under way.
    pub async fn deaths(&self, after_trouble: bool) -> Vec<Death> {
        if let Some(instance) = self.instance() {
            let patience = if after_trouble {
                DYING_TIME
            } else {
                Duration::ZERO
            };
            self.death_of(&instance, patience).await;
        }
        self.deaths.lock().unwrap().clone()
    }

    pub fn pid(&self) -> Option<u32> {
        Some(self.instance()?.process.group.pid)
    }

    pub fn truncate_deaths(&self, count: usize) {
        self.deaths.lock().unwrap().truncate(count);
    }

    pub fn log_files(&self) -> Vec<LogFile> {
        let file = |folder: &TempDir| LogFile {
            service: "the server".into(),
            path: folder.path().join(LOG),
        };
        self.log_folders.lock().unwrap().iter().map(file).collect()
    }

    /// That is no death.
    pub async fn stop(&self) -> Result<()> {
        let instance = self.instance.lock().unwrap().take();
        match instance {
            Some(instance) => instance.process.group.stop().await,
            None => Ok(()),
        }
    }

    fn instance(&self) -> Option<Arc<Instance>> {
        self.instance.lock().unwrap().clone()
    }

    async fn spawn(&self, command: &mut ServerCommand) -> Result<Arc<Instance>> {
        if self.deaths.lock().unwrap().len() >= DEATH_LIMIT {
            return Err(failure!(
                "the server has died {DEATH_LIMIT} times, and is not started again"
            ));
        }
        let log_folder = TempDir::new().context("cannot make a temporary folder")?;
        let instance = Arc::new(Instance {
            process: command
                .spawn("the server", &log_folder.path().join(LOG))
                .await?,
            is_ready: AtomicBool::new(false),
            death: OnceLock::new(),
        });
        self.log_folders.lock().unwrap().push(log_folder);
        *self.instance.lock().unwrap() = Some(instance.clone());
        Ok(instance)
    }

    /// Notes the death of a server that once served, if it has ended or no longer listens.
    async fn death_of(&self, instance: &Instance, patience: Duration) -> Option<Fault> {
        if instance.death.get().is_some() || !instance.is_ready.load(Relaxed) {
            return instance.death.get().cloned();
        }
        let process = &instance.process;
        if !patience.is_zero() {
            let _ = timeout(patience, process.exited()).await;
        }
        if !process.has_exited() && http::listens(&self.url).await {
            return None;
        }
        let at = SystemTime::now();
        let error = match timeout(EXIT_TIME, process.exited()).await {
            Ok(status) => process.failure(format!("died ({status})")),
            Err(_) => process.failure("stopped listening"),
        };
        let record = || {
            let fault = Fault {
                log: error.log,
                ..Fault::new(FaultKind::Died, error.message)
            };
            self.deaths.lock().unwrap().push(Death {
                at,
                fault: fault.clone(),
            });
            fault
        };
        Some(instance.death.get_or_init(record).clone())
    }

    /// Puts the server's death in the place of the lost connection that it caused.
    async fn explain(&self, instance: Option<Arc<Instance>>, fault: Fault) -> Fault {
        let (Some(instance), FaultKind::Dropped | FaultKind::Unreachable) = (instance, fault.kind)
        else {
            return fault;
        };
        self.death_of(&instance, DYING_TIME).await.unwrap_or(fault)
    }
}

struct Supervised {
    supervisor: Arc<Supervisor>,
    inner: Arc<dyn Transport>,
}

impl Transport for Supervised {
    fn send(&self, request: Request<Bytes>) -> BoxFuture<'_, Result<Response<Body>, Fault>> {
        let supervisor = self.supervisor.clone();
        let instance = supervisor.instance();
        let explain = move |fault| {
            let supervisor = supervisor.clone();
            let instance = instance.clone();
            async move { supervisor.explain(instance, fault).await }
        };
        Box::pin(async move {
            let (head, body) = match self.inner.send(request).await {
                Ok(response) => response.into_parts(),
                Err(fault) => return Err(explain(fault).await),
            };
            let frames = BodyStream::new(body).then(move |frame| {
                let frame = frame.map_err(&explain);
                async move {
                    match frame {
                        Ok(frame) => Ok(frame),
                        Err(explaining) => Err(explaining.await),
                    }
                }
            });
            Ok(Response::from_parts(
                head,
                StreamBody::new(frames).boxed_unsync(),
            ))
        })
    }

    fn features(&self) -> Features {
        self.inner.features()
    }

    fn ready(&self) -> BoxFuture<'_, Result<(), Fault>> {
        Box::pin(async {
            self.supervisor
                .ensure_running()
                .await
                .map_err(|error| Fault {
                    log: error.log,
                    ..Fault::new(FaultKind::Unreachable, error.message)
                })
        })
    }
}
