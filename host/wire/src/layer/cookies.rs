//! The cookies of each session, by which a balancer keeps it on one replica.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex};

use bytes::Bytes;
use futures_util::future::BoxFuture;

use crate::http::{Body, HeaderMap, HeaderValue, Request, Response, header};
use crate::{Fault, Features, SESSION_ID, Transport};

const COOKIE_LIMIT: usize = 50;

/// A session has one URL, so paths and domains do not matter.
#[derive(Clone, Default)]
pub struct CookieJar(BTreeMap<String, String>);

impl CookieJar {
    pub fn take_from(&mut self, reply: &HeaderMap) {
        for line in reply.get_all(header::SET_COOKIE) {
            let mut parts = line.to_str().unwrap_or_default().split(';').map(str::trim);
            let Some((name, value)) = parts.next().and_then(|pair| pair.split_once('=')) else {
                continue;
            };
            if value.is_empty()
                || parts.any(|attribute| attribute.eq_ignore_ascii_case("max-age=0"))
            {
                self.0.remove(name);
            } else if self.0.len() < COOKIE_LIMIT || self.0.contains_key(name) {
                self.0.insert(name.into(), value.into());
            }
        }
    }

    /// A cookie that the user gave stays as it is.
    pub fn add_to(&self, request: &mut HeaderMap) {
        if self.0.is_empty() {
            return;
        }
        let lines = request
            .get_all(header::COOKIE)
            .iter()
            .filter_map(|line| line.to_str().ok());
        let given: Vec<_> = lines
            .flat_map(|line| line.split(';'))
            .map(str::trim)
            .collect();
        let mut pairs: Vec<_> = given.iter().map(|pair| pair.to_string()).collect();
        for (name, value) in &self.0 {
            if !given
                .iter()
                .any(|pair| pair.split('=').next() == Some(name))
            {
                pairs.push(format!("{name}={value}"));
            }
        }
        let line = HeaderValue::try_from(pairs.join("; ")).expect("each part is from a header");
        request.insert(header::COOKIE, line);
    }
}

pub struct Cookies {
    inner: Arc<dyn Transport>,
    jars: Mutex<HashMap<Owner, CookieJar>>,
}

/// A cookie may prove who the caller is, so a request without the credential gets none of them.
#[derive(PartialEq, Eq, Hash)]
struct Owner {
    session: HeaderValue,
    has_authorization: bool,
}

impl Cookies {
    pub fn new(inner: Arc<dyn Transport>) -> Self {
        Self {
            inner,
            jars: Mutex::default(),
        }
    }

    async fn send_with_cookies(
        &self,
        mut request: Request<Bytes>,
    ) -> Result<Response<Body>, Fault> {
        let has_authorization = request.headers().contains_key(header::AUTHORIZATION);
        let owner_in = |headers: &HeaderMap| {
            Some(Owner {
                session: headers.get(SESSION_ID)?.clone(),
                has_authorization,
            })
        };
        let owner = owner_in(request.headers());
        if let Some(owner) = &owner
            && let Some(jar) = self.jars.lock().unwrap().get(owner)
        {
            jar.add_to(request.headers_mut());
        }

        let response = self.inner.send(request).await?;
        if response.headers().contains_key(header::SET_COOKIE)
            && let Some(owner) = owner.or_else(|| owner_in(response.headers()))
        {
            self.jars
                .lock()
                .unwrap()
                .entry(owner)
                .or_default()
                .take_from(response.headers());
        }
        Ok(response)
    }
}

impl Transport for Cookies {
    fn send(&self, request: Request<Bytes>) -> BoxFuture<'_, Result<Response<Body>, Fault>> {
        Box::pin(self.send_with_cookies(request))
    }

    fn features(&self) -> Features {
        self.inner.features()
    }

    fn ready(&self) -> BoxFuture<'_, Result<(), Fault>> {
        self.inner.ready()
    }
}
