//! Plugins from URLs, kept in the user's cache under their digests.

use std::path::PathBuf;
use std::time::Duration;

use bytes::Bytes;
use reqwest::redirect::{Action, Attempt, Policy};
use url::Url;
use wire::http;

use super::SIZE_LIMIT;
use crate::error::{Context, Result, usage};
use crate::settings::Settings;
use crate::{files, web};

const REDIRECT_LIMIT: usize = 10;
const TIME_LIMIT: Duration = Duration::from_secs(300);

fn place(digest: &str) -> Result<PathBuf> {
    Ok(Settings::cache_dir()?
        .join("downloads")
        .join(files::short_digest(digest)))
}

/// A damaged copy is a miss.
pub fn cached(digest: &str) -> Option<Vec<u8>> {
    files::read(&place(digest).ok()?, SIZE_LIMIT)
        .ok()
        .filter(|bytes| digest == format!("sha256:{}", files::sha256(bytes)))
}

pub fn fetch(source: &str) -> Result<Vec<u8>> {
    let url = http::parse_url(source)?;
    if !is_protected(&url) {
        return Err(usage!("{} is not an HTTPS URL", http::label(&url)));
    }
    // Plugins are looked up from code that has no other reason to wait.
    let on_own_runtime = || {
        let runtime = tokio::runtime::Runtime::new().context("the download")?;
        runtime.block_on(get(&url))
    };
    let joined = std::thread::scope(|scope| scope.spawn(on_own_runtime).join());
    let bytes = joined.expect("it does not panic")?;
    let digest = format!("sha256:{}", files::sha256(&bytes));
    files::write(&place(&digest)?, &bytes)?;
    Ok(bytes.into())
}

async fn get(url: &Url) -> Result<Bytes> {
    let what = format!("cannot download {}", http::label(url));
    let mut builder = reqwest::Client::builder()
        .timeout(TIME_LIMIT)
        .redirect(Policy::custom(follow_if_protected))
        .referer(false)
        .tls_backend_preconfigured(http::verifying_tls_config()?);
    if http::is_loopback(url) {
        builder = builder.no_proxy();
    }
    let client = builder.build().context(&what)?;
    let reply = client.get(url.clone()).send().await;
    let reply = reply
        .and_then(reqwest::Response::error_for_status)
        .map_err(reqwest::Error::without_url)
        .context(&what)?;
    web::read_body(reply, SIZE_LIMIT).await
}

/// Release assets are served through redirects. No credential goes along.
fn follow_if_protected(attempt: Attempt) -> Action {
    if !is_protected(attempt.url()) {
        let refusal = format!("{} is not an HTTPS URL", http::label(attempt.url()));
        return attempt.error(refusal);
    }
    Policy::limited(REDIRECT_LIMIT).redirect(attempt)
}

fn is_protected(url: &Url) -> bool {
    url.scheme() == "https" || http::is_loopback(url)
}
