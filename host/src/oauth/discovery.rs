//! A server's OAuth metadata, followed as a client would, with no fallback to hide a fault.

use rmcp::transport::auth::WWWAuthenticateParams;
use serde::Serialize;
use serde_json::Value;
use url::Url;
use wire::Endpoint;
use wire::http::{self, HeaderMap, Method};

use super::client::Client;
use super::login::challenge;
use crate::error::Result;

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
    let mut resource = first_of(&client, &places).await;
    if pointer.is_none() && resource.metadata.get("resource").is_none() {
        return Ok(None);
    }
    resource.is_its_own =
        url_in(&resource.metadata["resource"]).is_some_and(|named| covers(&named, own));

    let mut provider = None;
    if let Some(issuer) = url_in(&resource.metadata["authorization_servers"][0]) {
        let path = issuer.path().trim_end_matches('/');
        let paths = [
            format!("{PROVIDER_PATH}{path}"),
            format!("{OPENID_PATH}{path}"),
            format!("{path}{OPENID_PATH}"),
        ];
        let mut document = first_of(&client, &paths.map(|path| at(&issuer, &path))).await;
        document.is_its_own = url_in(&document.metadata["issuer"]) == Some(issuer);
        provider = Some(document);
    }
    Ok(Some(Discovery { resource, provider }))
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
async fn first_of(client: &Client, places: &[Url]) -> Document {
    let mut first_miss = None;
    for url in places {
        let (metadata, problem) = match fetch(client, url).await {
            Ok(metadata) => (metadata, None),
            Err(problem) => (Value::Null, Some(problem)),
        };
        let document = Document {
            url: http::label(url).into(),
            problem,
            metadata,
            is_its_own: false,
        };
        if document.problem.is_none() {
            return document;
        }
        first_miss.get_or_insert(document);
    }
    first_miss.expect("there is a place to look")
}

async fn fetch(client: &Client, url: &Url) -> Result<Value, String> {
    let request = http::request(Method::GET, url, HeaderMap::new(), Default::default());
    let response = client
        .send(request.map(Vec::from))
        .await
        .map_err(|error| error.message)?;
    let label = http::label(url);
    if response.status() != 200 {
        return Err(format!("{label} gives HTTP {}", response.status().as_u16()));
    }
    let metadata = serde_json::from_slice(response.body())
        .ok()
        .filter(Value::is_object);
    metadata.ok_or_else(|| format!("{label} gives no JSON object"))
}
