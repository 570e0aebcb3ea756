//! Logins on disk: one file for each resource, for this user alone and outside any project.

use std::path::PathBuf;

use etcetera::BaseStrategy;
use rmcp::transport::auth::StoredCredentials;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use url::Url;
use wire::{http, redact};

use crate::error::{Context, Result, failure, usage};
use crate::files::{self, MIB};
use crate::lock::Lock;

const FORMAT: u32 = 1;

#[derive(Clone, Serialize, Deserialize)]
pub struct Record {
    format: u32,
    /// Its tokens are sent nowhere else.
    resource: String,
    pub client_secret: Option<String>,
    /// For client credentials, which are renewed by asking again: the scopes to ask for.
    pub machine_scopes: Option<Vec<String>>,
    /// What the server said when it wanted a login, which may be the only way to its metadata.
    pub challenge: Option<String>,
    pub credentials: StoredCredentials,
}

impl Record {
    pub fn new(resource: &Url, credentials: StoredCredentials) -> Self {
        Self {
            format: FORMAT,
            resource: http::label(resource).into(),
            client_secret: None,
            machine_scopes: None,
            challenge: None,
            credentials,
        }
    }

    fn token_field(&self, name: &str) -> Value {
        serde_json::json!(self.credentials.token_response)[name].take()
    }

    pub fn access_token(&self) -> Option<String> {
        self.token_field("access_token").as_str().map(String::from)
    }

    pub fn can_be_renewed(&self) -> bool {
        self.machine_scopes.is_some() || self.token_field("refresh_token").is_string()
    }

    /// When its token was given, and for how many seconds.
    pub fn lifetime(&self) -> Option<(u64, u64)> {
        self.credentials
            .token_received_at
            .zip(self.token_field("expires_in").as_u64())
    }

    fn register_secrets(&self) {
        for name in ["access_token", "refresh_token", "id_token"] {
            redact::register(self.token_field(name).as_str().unwrap_or_default());
        }
        redact::register(self.client_secret.as_deref().unwrap_or_default());
    }
}

/// A project's `.env` has no say in where that is.
fn path(resource: &Url) -> Result<PathBuf> {
    let folder = match std::env::var_os("CF_LOGIN_DIR").filter(|chosen| !chosen.is_empty()) {
        Some(chosen) => chosen.into(),
        None => etcetera::choose_base_strategy()
            .context("the home folder (set CF_LOGIN_DIR)")?
            .data_dir()
            .join("cf-integration/logins"),
    };
    Ok(folder
        .join(files::sha256(http::label(resource)))
        .with_extension("json"))
}

pub fn load(resource: &Url) -> Result<Option<Record>> {
    // A user without a home folder has no login.
    let Some(path) = path(resource).ok().filter(|path| path.exists()) else {
        return Ok(None);
    };
    let unusable =
        || usage!("the login in {} cannot be used", path.display()).hint("`logout` removes it");
    let record: Record = files::read_json(&path, MIB).map_err(|_| unusable())?;
    if record.format != FORMAT || record.resource != http::label(resource) {
        return Err(unusable());
    }
    record.register_secrets();
    Ok(Some(record))
}

pub fn save(resource: &Url, record: &Record) -> Result<()> {
    record.register_secrets();
    let kind = record.token_field("token_type");
    if !kind
        .as_str()
        .is_some_and(|kind| kind.eq_ignore_ascii_case("bearer"))
    {
        return Err(failure!(
            "the provider gave a token of the type {kind}, and only bearer tokens can be sent"
        ));
    }
    let text = files::json(record);
    if text.len() > MIB {
        return Err(failure!("the login is larger than the limit of 1 MiB"));
    }
    let path = path(resource)?;
    files::make_private_dir(path.parent().expect("it is in a folder"))?;
    files::write_private(&path, text)
}

/// Says whether there was a login.
pub async fn remove(resource: &Url) -> Result<bool> {
    let _lock = lock(resource).await?;
    let path = path(resource)?;
    let was_there = path.exists();
    files::remove(&path)?;
    Ok(was_there)
}

/// A refresh token may be good for one use, so two commands must not both use it.
pub async fn lock(resource: &Url) -> Result<Lock> {
    Lock::on(path(resource)?).await
}
