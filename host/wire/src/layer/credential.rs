//! The headers and query that go with every request.

use std::sync::Arc;

use bytes::Bytes;
use futures_util::future::BoxFuture;
use url::Url;

use crate::http::{
    Body, HeaderMap, HeaderName, HeaderValue, Request, Response, StatusCode, header,
};
use crate::{Fault, FaultKind, Features, Transport, redact};

/// All that the user or a lane adds to a request. Nothing is guessed from names: a request
/// "without the credential" has none of it.
#[derive(Clone, Default)]
pub struct Credential {
    headers: HeaderMap,
    query: Option<String>,
    /// Its token takes the place of the one among the headers.
    source: Option<Arc<dyn TokenSource>>,
}

/// A bearer token that runs out, and can be renewed.
pub trait TokenSource: Send + Sync {
    /// The value of `Authorization`.
    fn current(&self) -> HeaderValue;

    /// Renews it if it is about to run out, or if it is still the one that a server has rejected.
    fn renew(&self, rejected: Option<HeaderValue>) -> BoxFuture<'_, Result<(), Fault>>;
}

impl PartialEq for Credential {
    fn eq(&self, other: &Self) -> bool {
        self.headers == other.headers && self.query == other.query
    }
}

/// In a request's extensions: headers that the credential must leave as they are, or absent.
#[derive(Clone)]
pub struct ExactHeaders(pub Vec<HeaderName>);

impl Credential {
    pub fn bearer(token: &str) -> Result<Self, Fault> {
        let mut credential = Self::default();
        credential.add_bearer(token)?;
        Ok(credential)
    }

    /// Moves the query of a URL that the user gave into the credential.
    pub fn take_query(&mut self, url: &mut Url) {
        for (name, value) in url.query_pairs() {
            redact::register_value_of(&name, &value);
        }
        self.query = url.query().map(String::from);
        // A server may repeat a value as it was typed, where `+` is no space.
        for pair in self.query.iter().flat_map(|query| query.split('&')) {
            let (name, value) = pair.split_once('=').unwrap_or(("", pair));
            redact::register_value_of(name, value);
        }
        url.set_query(None);
    }

    /// Another user's. Where this one has no `Authorization`, any part of it could be what
    /// names the user, so none is kept.
    pub fn with_bearer(&self, token: &str) -> Result<Self, Fault> {
        let mut other = if self.has_authorization() {
            self.clone()
        } else {
            Self::default()
        };
        other.headers.remove(header::AUTHORIZATION);
        other.source = None;
        other.add_bearer(token)?;
        Ok(other)
    }

    pub fn set_source(&mut self, source: Arc<dyn TokenSource>) {
        self.headers.insert(header::AUTHORIZATION, source.current());
        self.source = Some(source);
    }

    pub fn source(&self) -> Option<&Arc<dyn TokenSource>> {
        self.source.as_ref()
    }

    /// The one that the next request would carry.
    pub fn bearer_token(&self) -> Option<String> {
        let renewed = self.source.as_ref().map(|source| source.current());
        let value = renewed
            .as_ref()
            .or(self.headers.get(header::AUTHORIZATION))?;
        value
            .to_str()
            .ok()?
            .strip_prefix("Bearer ")
            .map(String::from)
    }

    pub fn add_bearer(&mut self, token: &str) -> Result<(), Fault> {
        self.add_header("authorization", &format!("Bearer {}", token.trim()))
    }

    pub fn add_header(&mut self, name: &str, value: &str) -> Result<(), Fault> {
        let bad_input = |message| Fault::new(FaultKind::BadInput, message);
        let name: HeaderName = name
            .parse()
            .map_err(|_| bad_input(format!("`{name}` is not a header name")))?;
        register_secrets(&name, value);
        if !value.is_ascii() {
            let message =
                format!("the value for the header {name} holds a character that is not ASCII");
            return Err(bad_input(message));
        }
        let mut value: HeaderValue = value.parse().map_err(|_| {
            bad_input(format!(
                "the value for the header {name} holds a control character"
            ))
        })?;
        value.set_sensitive(true);
        self.headers.append(name, value);
        Ok(())
    }

    pub fn is_empty(&self) -> bool {
        self.headers.is_empty() && self.query.is_none()
    }

    /// Only this header is certain to be a credential.
    pub fn has_authorization(&self) -> bool {
        self.headers.contains_key(header::AUTHORIZATION)
    }

    pub fn headers(&self) -> &HeaderMap {
        &self.headers
    }

    pub fn query(&self) -> Option<&str> {
        self.query.as_deref()
    }
}

fn register_secrets(name: &HeaderName, value: &str) {
    // Replies have these too, and a masked one could not be read.
    if [
        header::ACCEPT,
        header::CONTENT_TYPE,
        header::HOST,
        header::ORIGIN,
    ]
    .contains(name)
    {
        return;
    }
    redact::register_value_of(name.as_str(), value);
    // Servers also repeat one cookie, or a token without its scheme.
    if name == header::COOKIE {
        for (_, cookie) in value.split(';').filter_map(|pair| pair.split_once('=')) {
            redact::register(cookie.trim().trim_matches('"'));
        }
    } else if let Some((_, token)) = value.rsplit_once(' ') {
        redact::register_value_of(name.as_str(), token);
    }
}

/// Adds a credential to each request.
#[derive(Clone)]
pub(crate) struct Authenticated {
    pub credential: Credential,
    /// The query belongs to this path alone.
    pub path: String,
    pub inner: Arc<dyn Transport>,
}

impl Authenticated {
    fn add_to(&self, request: &mut Request<Bytes>) {
        let mut headers = self.credential.headers.clone();
        if let Some(source) = &self.credential.source {
            headers.insert(header::AUTHORIZATION, source.current());
        }
        if let Some(ExactHeaders(names)) = request.extensions().get() {
            for name in names {
                headers.remove(name);
            }
        }
        request.headers_mut().extend(headers);

        let uri = request.uri();
        if let Some(query) = &self.credential.query
            && uri.path() == self.path
        {
            let separator = if uri.query().is_some() { '&' } else { '?' };
            let uri = format!("{uri}{separator}{query}");
            *request.uri_mut() = uri.parse().expect("both parts come from checked URLs");
        }
    }
}

impl Authenticated {
    /// A server may reject a token before its time. It has then not acted on the request.
    async fn send_renewing(
        &self,
        mut request: Request<Bytes>,
        source: &dyn TokenSource,
    ) -> Result<Response<Body>, Fault> {
        let mut first = request.clone();
        self.add_to(&mut first);
        let sent = first.headers().get(header::AUTHORIZATION).cloned();
        let is_ours = sent == Some(source.current());
        let response = self.inner.send(first).await?;
        if response.status() != StatusCode::UNAUTHORIZED || !is_ours {
            return Ok(response);
        }
        source.renew(sent.clone()).await?;
        if sent == Some(source.current()) {
            return Ok(response);
        }
        self.add_to(&mut request);
        self.inner.send(request).await
    }
}

impl Transport for Authenticated {
    fn send(&self, mut request: Request<Bytes>) -> BoxFuture<'_, Result<Response<Body>, Fault>> {
        if let Some(source) = &self.credential.source {
            return Box::pin(self.send_renewing(request, &**source));
        }
        self.add_to(&mut request);
        self.inner.send(request)
    }

    fn features(&self) -> Features {
        self.inner.features()
    }

    fn ready(&self) -> BoxFuture<'_, Result<(), Fault>> {
        Box::pin(async {
            self.inner.ready().await?;
            match &self.credential.source {
                Some(source) => source.renew(None).await,
                None => Ok(()),
            }
        })
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Mutex;

    use super::*;

    struct Renewable(Mutex<&'static str>);

    impl TokenSource for Renewable {
        fn current(&self) -> HeaderValue {
            HeaderValue::from_static(*self.0.lock().unwrap())
        }

        fn renew(&self, _: Option<HeaderValue>) -> BoxFuture<'_, Result<(), Fault>> {
            *self.0.lock().unwrap() = "Bearer second";
            Box::pin(async { Ok(()) })
        }
    }

    #[test]
    fn the_bearer_token_follows_a_renewal() {
        let source = Arc::new(Renewable("Bearer first".into()));
        let mut credential = Credential::default();
        credential.set_source(source.clone());
        drop(source.renew(None));
        assert_eq!(credential.bearer_token().as_deref(), Some("second"));
    }
}
