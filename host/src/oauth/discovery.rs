//! A server's OAuth metadata, followed as a client would, with no fallback to hide a fault.

use rmcp::transport::auth::WWWAuthenticateParams;
use serde::Serialize;
use serde_json::Value;
use url::Url;
use wire::Endpoint;
use wire::http::{self, HeaderMap, Method, Response, header};

use super::client::Client;
use super::login::challenge;
use crate::error::{Result, failure};

const REDIRECT_LIMIT: usize = 5;
const RESOURCE_PATH: &str = "/.well-known/oauth-protected-resource";
const PROVIDER_PATH: &str = "/.well-known/oauth-authorization-server";
const OPENID_PATH: &str = "/.well-known/openid-configuration";

#[derive(Serialize)]
pub struct Discovery {
    resource: Document,
    /// The first that the resource names.
    provider: Option<Document>,
}

#[derive(Serialize)]
struct Document {
    url: String,
    /// Why it cannot be had.
    #[serde(skip_serializing_if = "Option::is_none")]
    problem: Option<String>,
    metadata: Value,
    /// Whether it is about the server or provider that it was looked up for.
    is_its_own: bool,
}

/// Gives nothing for a server that does not offer OAuth.
pub async fn discover(endpoint: &Endpoint) -> Result<Option<Discovery>> {
    let own = &endpoint.url;
    let client = Client::for_resource(own).await;
    let challenge = challenge(&endpoint.anonymous()).await?.unwrap_or_default();
    let pointer = WWWAuthenticateParams::parse(&challenge, own).resource_metadata_url;
    let path = own.path().trim_end_matches('/');
    let places = match &pointer {
        Some(pointer) => vec![pointer.clone()],
        None => vec![
            at(own, &format!("{RESOURCE_PATH}{path}")),
            at(own, RESOURCE_PATH),
        ],
    };
    let mut resource = first_of(&client, &places).await?;
    if pointer.is_none() && resource.metadata.get("resource").is_none() {
        return Ok(None);
    }
    resource.is_its_own =
        url_in(&resource.metadata["resource"]).is_some_and(|named| covers(&named, own));

    let provider = match resource.metadata["authorization_servers"][0].as_str() {
        Some(issuer) => provider_of(&client, issuer).await?,
        None => None,
    };
    Ok(Some(Discovery { resource, provider }))
}

async fn provider_of(client: &Client, issuer: &str) -> Result<Option<Document>> {
    let Ok(url) = issuer.parse::<Url>() else {
        return Ok(None);
    };
    let path = url.path().trim_end_matches('/');
    let paths = [
        format!("{PROVIDER_PATH}{path}"),
        format!("{OPENID_PATH}{path}"),
        format!("{path}{OPENID_PATH}"),
    ];
    let mut document = first_of(client, &paths.map(|path| at(&url, &path))).await?;
    // Clients compare them as text. Many URL types add a final slash, which they let pass.
    let named = document.metadata["issuer"].as_str().unwrap_or_default();
    document.is_its_own = named.trim_end_matches('/') == issuer.trim_end_matches('/');
    if document.problem.is_none() {
        document.problem = check_endpoints(client, &document.metadata).await.err();
    }
    Ok(Some(document))
}

async fn check_endpoints(client: &Client, metadata: &Value) -> Result<(), String> {
    let grants = metadata["grant_types_supported"].as_array();
    let offers_code = grants.is_some_and(|grants| grants.contains(&"authorization_code".into()));
    let mut keys = vec!["token_endpoint"];
    if offers_code || !metadata["authorization_endpoint"].is_null() {
        keys.push("authorization_endpoint");
    }
    for key in keys {
        let url = url_in(&metadata[key]).ok_or(format!("its `{key}` is no URL"))?;
        client.admit(&url).await.map_err(|error| error.message)?;
    }
    Ok(())
}

fn url_in(value: &Value) -> Option<Url> {
    value.as_str()?.parse().ok()
}

fn at(origin: &Url, path: &str) -> Url {
    let mut url = origin.clone();
    url.set_path(path);
    url.set_query(None);
    url
}

/// Clients take a resource that is the server's URL, or a folder above it.
fn covers(resource: &Url, server: &Url) -> bool {
    let folder = |url: &Url| format!("{}/", url.path().trim_end_matches('/'));
    resource.origin() == server.origin() && folder(server).starts_with(&folder(resource))
}

/// The first that is there, or else the first with what is wrong with it.
async fn first_of(client: &Client, places: &[Url]) -> Result<Document> {
    let mut first_miss = None;
    for url in places {
        let document = fetch(client, url).await?;
        if document.problem.is_none() {
            return Ok(document);
        }
        first_miss.get_or_insert(document);
    }
    Ok(first_miss.expect("there is a place to look"))
}

/// Fails for an outage, which says nothing of the metadata.
async fn fetch(client: &Client, url: &Url) -> Result<Document> {
    let label = http::label(url);
    let mut document = Document {
        url: label.into(),
        problem: None,
        metadata: Value::Null,
        is_its_own: false,
    };
    if let Err(error) = client.admit(url).await {
        document.problem = Some(error.message);
        return Ok(document);
    }

    let response = get_within_origin(client, url).await?;
    let status = response.status().as_u16();
    let body: Value = serde_json::from_slice(response.body()).unwrap_or_default();
    match status {
        429 | 502..=504 => return Err(failure!("{label} is unavailable: HTTP {status}")),
        200 if body.is_object() => document.metadata = body,
        200 => document.problem = Some(format!("{label} gives no JSON object")),
        _ => document.problem = Some(format!("{label} gives HTTP {status}")),
    }
    Ok(document)
}

/// Follows redirects as far as they stay on the origin, as `login` does.
async fn get_within_origin(client: &Client, url: &Url) -> Result<Response<Vec<u8>>> {
    let get = |url: &Url| {
        let request = http::request(Method::GET, url, HeaderMap::new(), Default::default());
        client.send(request.map(Vec::from))
    };
    let mut url = url.clone();
    let mut response = get(&url).await?;
    for _ in 0..REDIRECT_LIMIT {
        match redirect_of(&response, &url) {
            Some(next) if next.origin() == url.origin() => url = next,
            _ => break,
        }
        response = get(&url).await?;
    }
    Ok(response)
}

fn redirect_of(response: &Response<Vec<u8>>, from: &Url) -> Option<Url> {
    if !response.status().is_redirection() {
        return None;
    }
    let location = response.headers().get(header::LOCATION)?.to_str().ok()?;
    from.join(location).ok()
}
