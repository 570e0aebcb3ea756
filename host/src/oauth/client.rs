//! Requests to the addresses that a server's metadata names, which it must not be able to aim at
//! this machine or its network.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use rmcp::transport::auth::{
    AuthorizationManager, OAuthAddressPolicy, OAuthHttpClient, OAuthHttpClientFuture,
    OAuthHttpRequest,
};
use url::Url;
use wire::http::{self, Request, Response};

use crate::error::{Context, Result, failure};
use crate::files::MIB;
use crate::web;

const TIME_LIMIT: Duration = Duration::from_secs(30);
const BODY_LIMIT: usize = MIB;

/// It follows no redirect, which could take a secret elsewhere.
#[derive(Clone)]
pub struct Client {
    resource: Url,
    policy: OAuthAddressPolicy,
}

impl Client {
    /// A server on a private network may have its provider there too.
    pub async fn for_resource(resource: &Url) -> Self {
        let policy = OAuthAddressPolicy::new(resource);
        let private = policy.allowing_private_addresses();
        let own = addresses(resource).await;
        let is_private = |address: &SocketAddr| {
            !policy.allows_resolved_ip(address.ip()) && private.allows_resolved_ip(address.ip())
        };
        let policy = if !own.is_empty() && own.iter().all(is_private) {
            private
        } else {
            policy
        };
        Self {
            resource: resource.clone(),
            policy,
        }
    }

    pub async fn manager(&self) -> Result<AuthorizationManager> {
        let manager = AuthorizationManager::new_with_oauth_http_client(
            self.resource.as_str(),
            Arc::new(self.clone()),
        );
        manager.await.context("OAuth")
    }

    /// Gives the addresses that it stands for, which are none if only a proxy knows them.
    pub async fn admit(&self, url: &Url) -> Result<Vec<SocketAddr>> {
        let label = http::label(url);
        let is_own_origin = url.origin() == self.resource.origin();
        let is_protected = url.scheme() == "https"
            || (url.scheme() == "http" && (is_own_origin || http::is_loopback(url)));
        if !is_protected {
            return Err(failure!(
                "the server's metadata names {label}, which is not an https:// address"
            ));
        }
        let addresses = addresses(url).await;
        let is_allowed = |address: &SocketAddr| self.policy.allows_resolved_ip(address.ip());
        if !is_own_origin && !(self.policy.allows_url(url) && addresses.iter().all(is_allowed)) {
            return Err(failure!(
                "the server's metadata names {label}, which is a private address"
            ));
        }
        Ok(addresses)
    }

    pub async fn send(&self, request: Request<Vec<u8>>) -> Result<Response<Vec<u8>>> {
        let request = reqwest::Request::try_from(request).context("OAuth")?;
        // A provider may repeat it in an error, and the client's secret is encoded in it.
        if let Some(login) = request.headers().get(http::header::AUTHORIZATION) {
            let login = login.to_str().unwrap_or_default();
            wire::redact::register(login.trim_start_matches("Basic "));
        }
        let url = request.url().clone();
        let label = http::label(&url);
        let method = request.method().clone();
        let sent = self.client_for(&url).await?.execute(request).await;
        let reply = sent.map_err(reqwest::Error::without_url).context(label)?;
        // The bodies hold secrets that we do not know yet.
        tracing::info!("OAuth: {method} {label}: HTTP {}", reply.status().as_u16());

        let mut response = Response::new(Vec::new());
        *response.status_mut() = reply.status();
        *response.headers_mut() = reply.headers().clone();
        *response.body_mut() = web::read_body(reply, BODY_LIMIT).await?.into();
        Ok(response)
    }

    async fn client_for(&self, url: &Url) -> Result<reqwest::Client> {
        let addresses = self.admit(url).await?;
        let mut builder = reqwest::Client::builder()
            .timeout(TIME_LIMIT)
            .redirect(reqwest::redirect::Policy::none())
            .tls_backend_preconfigured(http::tls_config(url)?)
            .no_proxy();
        if let Some(intercept) = http::proxy_for(url)? {
            let mut proxy =
                reqwest::Proxy::all(intercept.uri().to_string()).context("the proxy")?;
            if let Some(login) = intercept.basic_auth() {
                proxy = proxy.custom_http_auth(login.clone());
            }
            builder = builder.proxy(proxy);
        } else if addresses.is_empty() {
            return Err(failure!("the host of {} cannot be found", http::label(url)));
        } else if let Some(name) = url.domain() {
            // A second lookup could give another answer than the one that was checked.
            builder = builder.resolve_to_addrs(name, &addresses);
        }
        builder.build().context("OAuth")
    }
}

async fn addresses(url: &Url) -> Vec<SocketAddr> {
    let url = url.clone();
    let lookup = tokio::task::spawn_blocking(move || url.socket_addrs(|| None).unwrap_or_default());
    lookup.await.unwrap_or_default()
}

impl OAuthHttpClient for Client {
    fn execute(&self, request: OAuthHttpRequest) -> OAuthHttpClientFuture<'_> {
        Box::pin(async { Ok(self.send(request.request).await?) })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Every host here is an IP address, so nothing is looked up, and nothing is sent.
    async fn admits(resource: &str, url: &str) -> bool {
        let client = Client::for_resource(&resource.parse().unwrap()).await;
        client.admit(&url.parse().unwrap()).await.is_ok()
    }

    #[tokio::test]
    async fn a_remote_server_cannot_name_a_private_or_unprotected_address() {
        let remote = "https://192.0.2.1/mcp";
        for url in [
            "http://127.0.0.1:1/",
            "https://[::1]/",
            "https://10.0.0.1/",
            "https://[::ffff:10.0.0.1]/",
            "https://169.254.0.1/",
            "http://192.0.2.2/",
            "file:///x",
        ] {
            assert!(!admits(remote, url).await, "{url}");
        }
        assert!(admits(remote, "https://192.0.2.1/token").await);
        assert!(admits("http://127.0.0.1:1/mcp", "http://127.0.0.1:2/").await);
        assert!(admits("https://10.0.0.1/mcp", "https://10.0.0.2/").await);
        assert!(!admits("https://10.0.0.1/mcp", "http://127.0.0.1:2/").await);
    }
}
