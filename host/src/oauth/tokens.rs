//! The token of a stored login, renewed when its time is up.

use std::sync::{Arc, RwLock};
use std::time::{Duration, SystemTime};

use futures_util::future::BoxFuture;
use rmcp::transport::auth::{CredentialStore, OAuthClientConfig};
use url::Url;
use wire::http::{self, HeaderValue};
use wire::layer::TokenSource;
use wire::{Fault, FaultKind};

use super::provider::Provider;
use super::store::{self, Record};
use crate::error::{Context, Result, failure};

/// A token is renewed this many seconds before its end, or at half its life if that is later.
const MARGIN: u64 = 30;

struct Tokens {
    resource: Url,
    current: RwLock<Token>,
    renewing: tokio::sync::Mutex<()>,
}

#[derive(Clone)]
struct Token {
    header: HeaderValue,
    due: Option<SystemTime>,
    ends: Option<SystemTime>,
}

pub fn stored_tokens(resource: &Url) -> Result<Option<Arc<dyn TokenSource>>> {
    let Some(record) = store::load(resource)? else {
        return Ok(None);
    };
    let current = Token::of(&record)?.into();
    Ok(Some(Arc::new(Tokens {
        resource: resource.clone(),
        current,
        renewing: Default::default(),
    })))
}

impl Token {
    fn of(record: &Record) -> Result<Self> {
        let header = record
            .access_token()
            .and_then(|token| format!("Bearer {token}").parse().ok());
        let mut header: HeaderValue =
            header.ok_or_else(|| failure!("the login has no token that can be sent"))?;
        header.set_sensitive(true);
        // One that cannot be renewed is used for as long as the server takes it.
        let lifetime = if record.can_be_renewed() {
            record.lifetime()
        } else {
            None
        };
        let at = |given: u64, later: u64| {
            SystemTime::UNIX_EPOCH.checked_add(Duration::from_secs(given.checked_add(later)?))
        };
        let due =
            lifetime.and_then(|(given, life)| at(given, (life - MARGIN.min(life / 2)).max(1)));
        let ends = lifetime.and_then(|(given, life)| at(given, life));
        Ok(Self { header, due, ends })
    }

    fn is_spent(&self, rejected: Option<&HeaderValue>) -> bool {
        rejected == Some(&self.header) || self.due.is_some_and(|due| due <= SystemTime::now())
    }
}

impl Tokens {
    fn is_spent(&self, rejected: Option<&HeaderValue>) -> bool {
        self.current.read().unwrap().is_spent(rejected)
    }

    async fn renew_if_spent(&self, rejected: Option<&HeaderValue>) -> Result<()> {
        let _renewing = self.renewing.lock().await;
        if !self.is_spent(rejected) {
            return Ok(());
        }
        let _lock = store::lock(&self.resource).await?;
        let mut record =
            store::load(&self.resource)?.ok_or_else(|| failure!("it has been removed"))?;
        // Another command may have renewed it meanwhile.
        if Token::of(&record)?.is_spent(rejected) && record.can_be_renewed() {
            if let Err(error) = self.ask_provider(&mut record).await {
                // A renewal ahead of time can be tried again with the next request.
                let ends = self.current.read().unwrap().ends;
                let is_good = rejected.is_none() && ends > Some(SystemTime::now());
                return if is_good { Ok(()) } else { Err(error) };
            }
            store::save(&self.resource, &record)?;
        }
        *self.current.write().unwrap() = Token::of(&record)?;
        Ok(())
    }

    async fn ask_provider(&self, record: &mut Record) -> Result<()> {
        let mut provider = Provider::of(&self.resource, record.challenge.as_deref()).await?;
        if record.credentials.issuer.as_deref() != Some(provider.identity()) {
            return Err(failure!(
                "the server now names another provider, {}",
                provider.identity()
            ));
        }
        let client_id = &record.credentials.client_id;
        if let (Some(scopes), Some(secret)) = (&record.machine_scopes, &record.client_secret) {
            provider
                .client_credentials(client_id, secret, scopes)
                .await?;
        } else {
            let mut config = OAuthClientConfig::new(client_id, self.resource.as_str());
            config.client_secret = record.client_secret.clone();
            provider.manager.configure_client(config).context("OAuth")?;
            provider
                .store
                .save(record.credentials.clone())
                .await
                .context("OAuth")?;
            provider
                .manager
                .refresh_token()
                .await
                .context("the provider gave no token")?;
        }
        record.credentials = provider.credentials().await?;
        Ok(())
    }
}

impl TokenSource for Tokens {
    fn current(&self) -> HeaderValue {
        self.current.read().unwrap().header.clone()
    }

    fn renew(&self, rejected: Option<HeaderValue>) -> BoxFuture<'_, Result<(), Fault>> {
        Box::pin(async move {
            self.renew_if_spent(rejected.as_ref())
                .await
                .map_err(|error| {
                    let label = http::label(&self.resource);
                    let message =
                        format!("the login for {label} cannot be renewed: {}", error.message);
                    Fault::new(FaultKind::Unauthorized, message)
                        .hint(format!("run `cf-integration login --url {label}`"))
                })
        })
    }
}
