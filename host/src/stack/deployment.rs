//! Where a stack's services and files are, and the filling of templates with that.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use url::Url;

use super::journal::Journal;
use super::vault::Vault;
use super::{FIXTURE, MAIN_PORT};
use crate::error::{Result, failure};
use crate::events;
use crate::lane::{Address, Piece, Route};
use wire::Prefix;
use wire::http;
use wire::trace::Trace;
use wire::{Credential, Endpoint, Quirks};

const LOOPBACK: &str = "127.0.0.1";
/// This machine, as Docker Desktop's containers know it.
pub const HOST_FROM_CONTAINER: &str = "host.docker.internal";

const EARLY_FORBIDDEN: &str = "the gateway answered a session's first request with HTTP 403, and \
    it was sent \
    again. The lane declares this quirk; real clients do not retry";

#[derive(Default)]
pub struct Deployment {
    pub folder: PathBuf,
    /// Someone else's stack, which stands for every service but the fixture.
    pub attached_to: Option<Url>,
    /// A fixture that an attached stack on another machine reaches by itself.
    pub remote_fixture: Option<Url>,
    pub timeout: Duration,
    /// The stack's lock is not held, so the journal on disk must stay as it is.
    pub read_only: bool,
    pub journal: Mutex<Journal>,
    pub vault: Mutex<Vault>,
    /// Every MCP request to the lane, whichever row it is for.
    pub clients: Trace,
}

pub fn fixture_address() -> Address {
    Address {
        service: FIXTURE.into(),
        port: MAIN_PORT.into(),
    }
}

impl Deployment {
    pub fn journal(&self) -> MutexGuard<'_, Journal> {
        self.journal.lock().unwrap()
    }

    pub fn vault(&self) -> MutexGuard<'_, Vault> {
        self.vault.lock().unwrap()
    }

    /// Changes the journal, on disk too.
    pub fn record(&self, change: impl FnOnce(&mut Journal)) -> Result<()> {
        let mut journal = self.journal();
        change(&mut journal);
        if self.read_only {
            Ok(())
        } else {
            journal.save(&self.folder)
        }
    }

    pub fn log(&self, service: &str) -> PathBuf {
        self.folder.join(format!("logs/{service}.log"))
    }

    pub fn data_dir(&self) -> PathBuf {
        self.folder.join("data")
    }

    pub fn work_dir(&self) -> PathBuf {
        self.folder.join("work")
    }

    pub fn port(&self, address: &Address) -> Result<u16> {
        let Address { service, port } = address;
        let ports = &self.journal().live.ports;
        ports
            .get(service)
            .and_then(|ports| ports.get(port).copied())
            .ok_or_else(|| {
                let planned = ports.keys().cloned().collect::<Vec<_>>().join(", ");
                failure!(
                    "the lane names the port `{port}` of `{service}`, which is not in its plan \
                of {planned}"
                )
            })
    }

    /// As the CLI reaches it. No path can lead to another host.
    pub fn url(&self, address: &Address, path: &str) -> Result<Url> {
        if !path.starts_with('/') {
            return Err(failure!("the path `{path}` does not start with a slash"));
        }
        let base = match &self.attached_to {
            Some(base) if address.service != FIXTURE => base.clone(),
            _ => http::loopback_url(self.port(address)?, "/"),
        };
        Ok(http::parse_url(&format!(
            "{}{path}",
            http::label(&base).trim_end_matches('/')
        ))?)
    }

    pub fn endpoint(&self, route: &Route) -> Result<Endpoint> {
        let mut credential = Credential::default();
        if let Some(secret) = &route.bearer {
            credential.add_bearer(self.vault().get(secret)?)?;
        }
        for (header, secret) in &route.secret_headers {
            credential.add_header(header, self.vault().get(secret)?)?;
        }
        let mut quirks = Quirks::default();
        if route.retries_early_forbidden {
            quirks.early_forbidden = Some(Arc::new(|| events::note(EARLY_FORBIDDEN)));
        }
        let mut endpoint = Endpoint::new(self.url(&route.at, &route.path)?, self.timeout)?;
        endpoint.backend_headers = route.backend_headers.clone();
        // With two backends, only the prefix says which of them is meant.
        if !route.prefix.is_empty() && route.second_prefix.is_none() {
            endpoint.prefix = Some(Prefix::new(&route.prefix));
        }
        Ok(endpoint
            .with_credential(credential)
            .with_quirks(quirks)
            .traced(&self.clients))
    }

    /// `service` is the one whose files and folders are meant.
    pub fn render(&self, template: &[Piece], service: Option<&str>) -> Result<String> {
        template
            .iter()
            .map(|piece| self.fill(piece, service))
            .collect()
    }

    fn fill(&self, piece: &Piece, service: Option<&str>) -> Result<String> {
        let inside = self
            .journal()
            .live
            .containers
            .as_ref()
            .map(|containers| containers.ports.clone());
        let container_port =
            |to: &Address| inside.as_ref()?.get(&to.service)?.get(&to.port).copied();
        let own = |folder: PathBuf| {
            service
                .map(|service| folder.join(service))
                .ok_or_else(|| failure!("only a service has files and folders"))
        };
        Ok(match (piece, inside.is_some()) {
            (Piece::Text(text), _) => text.clone(),
            (Piece::Secret(name), _) => self.vault().get(name)?.into(),
            (Piece::PublicKey(name), _) => self.vault().public_key(name)?,
            (Piece::KeySet(name), _) => self.vault().key_set(name)?,
            (Piece::BindHost | Piece::Host(_), false) => LOOPBACK.into(),
            (Piece::BindHost, true) => "0.0.0.0".into(),
            (Piece::Host(to), true) => container_port(to)
                .map_or(HOST_FROM_CONTAINER, |_| &to.service)
                .into(),
            (Piece::Port(to), _) => container_port(to)
                .map_or_else(|| self.port(to), Ok)?
                .to_string(),
            (Piece::PublicPort(to), _) => self.port(to)?.to_string(),
            (Piece::PublicUrl(to), _) => self.url(to, "/")?.as_str().trim_end_matches('/').into(),
            (Piece::FixtureUrl, _) => match &self.remote_fixture {
                Some(url) => url.to_string(),
                None => {
                    let host = Piece::Host(fixture_address());
                    let port = Piece::Port(fixture_address());
                    format!(
                        "http://{}:{}/mcp",
                        self.fill(&host, None)?,
                        self.fill(&port, None)?
                    )
                }
            },
            (Piece::File(name), false) => own(self.work_dir())?.join(name).display().to_string(),
            (Piece::File(name), true) => format!("/cf-integration-files/{name}"),
            (Piece::WorkDir, false) => own(self.work_dir())?.display().to_string(),
            (Piece::DataDir, false) => own(self.data_dir())?.display().to_string(),
            (Piece::WorkDir | Piece::DataDir, true) => "/tmp".into(),
        })
    }
}
