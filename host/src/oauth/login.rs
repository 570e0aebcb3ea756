//! Getting a first token.

use rmcp::transport::auth::{AuthorizationRequest, AuthorizationSession, OAuthClientConfig};
use serde_json::json;
use url::Url;
use wire::http::header;
use wire::{Endpoint, Revision, Session, redact};

use super::browser::{Callback, parameter};
use super::provider::Provider;
use super::store::{self, Record};
use crate::error::{Context, Result, failure};
use crate::events;

const NO_METADATA: &str = "the server publishes no OAuth metadata";
const CLIENT_NAME: &str = "cf-integration";

pub struct Login {
    pub grant: Grant,
    /// Without any, those that the server asks for.
    pub scopes: Vec<String>,
}

pub enum Grant {
    /// The authorization code flow, with PKCE. Without a client's id, one is registered.
    Code {
        client_id: Option<String>,
        client_secret: Option<String>,
        callback_port: u16,
    },
    ClientCredentials {
        client_id: String,
        client_secret: String,
    },
}

pub async fn log_in(endpoint: &Endpoint, login: Login) -> Result<()> {
    let resource = &endpoint.url;
    let challenge = challenge(endpoint).await?;
    let mut provider = Provider::of(resource, challenge.as_deref()).await?;
    let is_published = provider.is_published;
    let scopes = if login.scopes.is_empty() {
        provider.manager.select_initial_scopes(&[]).await
    } else {
        login.scopes
    };
    let granted = match login.grant {
        Grant::ClientCredentials {
            client_id,
            client_secret,
        } => {
            by_client_credentials(&mut provider, resource, &client_id, client_secret, scopes).await
        }
        Grant::Code {
            client_id,
            client_secret,
            callback_port,
        } => {
            let callback = Callback::listen(callback_port)?;
            let client = client_id.map(|id| {
                let mut client = OAuthClientConfig::new(id, callback.url.as_str());
                client.client_secret = client_secret;
                client
            });
            by_code(provider, resource, client, callback, scopes).await
        }
    };
    let mut record = granted.map_err(|error| {
        if is_published {
            error
        } else {
            error
                .within(NO_METADATA)
                .hint("if it takes a key, give that with --bearer-env or --header")
        }
    })?;
    record.challenge = challenge;
    let _lock = store::lock(resource).await?;
    store::save(resource, &record)
}

/// What the server says to a stranger. Some let anyone shake hands, and ask only after that.
pub async fn challenge(endpoint: &Endpoint) -> Result<Option<String>> {
    for revision in [Revision::legacy(), Revision::modern()] {
        let mut session = Session::new(endpoint.clone(), revision).accepting_any_status();
        let reply = match session.open().await? {
            Some(refusal) => refusal.reply,
            None => session.request("tools/list", json!({})).await?.reply,
        };
        session.close().await;
        if reply.status == 401 || reply.result().is_some() {
            let challenges = reply.headers.get_all(header::WWW_AUTHENTICATE).iter();
            let challenges: Vec<_> = challenges.filter_map(|value| value.to_str().ok()).collect();
            return Ok(Some(challenges.join(", ")).filter(|all| !all.is_empty()));
        }
    }
    Ok(None)
}

async fn by_client_credentials(
    provider: &mut Provider,
    resource: &Url,
    client_id: &str,
    client_secret: String,
    mut scopes: Vec<String>,
) -> Result<Record> {
    // This grant has no refresh token to ask for.
    scopes.retain(|scope| scope != "offline_access");
    provider
        .client_credentials(client_id, &client_secret, &scopes)
        .await?;
    let mut record = Record::new(resource, provider.credentials().await?);
    record.client_secret = Some(client_secret);
    record.machine_scopes = Some(scopes);
    Ok(record)
}

async fn by_code(
    mut provider: Provider,
    resource: &Url,
    given: Option<OAuthClientConfig>,
    callback: Callback,
    scopes: Vec<String>,
) -> Result<Record> {
    let methods = provider.metadata.code_challenge_methods_supported.as_ref();
    if provider.is_published && methods.is_none() {
        return Err(failure!(
            "the provider's metadata has no `code_challenge_methods_supported`, and MCP forbids a login without PKCE"
        ));
    }
    // Registered here, since a refresh needs the secret that may come of it.
    let client = match given {
        Some(client) => client,
        None => {
            let scopes: Vec<_> = scopes.iter().map(String::as_str).collect();
            let registered = provider
                .manager
                .register_client(CLIENT_NAME, callback.url.as_str(), &scopes)
                .await;
            registered
                .context("cannot register a client")
                .map_err(|error| error.hint("give one with --client-id"))?
        }
    };
    redact::register(client.client_secret.as_deref().unwrap_or_default());
    let mut request = AuthorizationRequest::new(callback.url.as_str())
        .with_preregistered_client(&client.client_id)
        .with_scopes(scopes);
    request.client_secret = client.client_secret.clone();
    let session = AuthorizationSession::new(provider.manager, request).await;
    let session = session
        .map_err(|(_, error)| error)
        .context("cannot begin the login")?;

    let page: Url = session
        .get_authorization_url()
        .parse()
        .context("the provider's address")?;
    provider.client.admit(&page).await?;
    events::note(format!(
        "the provider is {}",
        page.origin().ascii_serialization()
    ));
    let returned = callback.visit(&page).await?;
    if let Some(error) = parameter(&returned, "error") {
        // RFC 9207: the words of another issuer are not to be shown.
        if parameter(&returned, "iss").is_some_and(|named| Some(named) != provider.metadata.issuer)
        {
            return Err(failure!(
                "the browser came back from another provider than the server names"
            ));
        }
        let description = parameter(&returned, "error_description").unwrap_or_default();
        return Err(failure!(
            "the provider refused the login: {error} {description}"
        ));
    }
    redact::register(&parameter(&returned, "code").unwrap_or_default());
    session
        .handle_callback_url(returned.as_str())
        .await
        .context("the provider gave no token")?;

    provider.manager = session.auth_manager;
    let mut record = Record::new(resource, provider.credentials().await?);
    record.client_secret = client.client_secret;
    Ok(record)
}
