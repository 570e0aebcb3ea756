//! Plugins from URLs, kept in the user's cache under their digests.

use std::path::PathBuf;
use std::time::Duration;

use bytes::Bytes;

use super::SIZE_LIMIT;
use crate::error::{Context, Result, failure, usage};
use crate::files;
use crate::settings::Settings;
use wire::Transport;
use wire::http::{self, HeaderMap, Method, header};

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
    let fetching = async {
        tokio::time::timeout(TIME_LIMIT, follow(source))
            .await
            .context("the download")?
    };
    // Plugins are looked up from code that has no other reason to wait.
    let apart = || {
        tokio::runtime::Runtime::new()
            .context("the download")?
            .block_on(fetching)
    };
    let bytes =
        std::thread::scope(|scope| scope.spawn(apart).join()).expect("it does not panic")?;
    files::write(
        &place(&format!("sha256:{}", files::sha256(&bytes)))?,
        &bytes,
    )?;
    Ok(bytes.into())
}

/// Release assets are served through redirects. No credential goes along, so they are followed.
async fn follow(source: &str) -> Result<Bytes> {
    let mut url = http::parse_url(source)?;
    for _ in 0..REDIRECT_LIMIT {
        let label = http::label(&url).to_owned();
        if url.scheme() != "https" && !http::is_loopback(&url) {
            return Err(usage!("{label} is not an HTTPS URL"));
        }
        let request = http::request(Method::GET, &url, HeaderMap::new(), Bytes::new());
        let client = http::Client::for_url(&url)?;
        let response = client
            .send(request)
            .await
            .context(format!("cannot download {label}"))?;
        let status = response.status();
        match response
            .headers()
            .get(header::LOCATION)
            .and_then(|location| location.to_str().ok())
        {
            Some(location) if status.is_redirection() => {
                url = http::parse_url(url.join(location).context(&label)?.as_str())?
            }
            _ if status.is_success() => return Ok(http::read_body(response.into_body()).await?),
            _ => return Err(failure!("cannot download {label}: HTTP {status}")),
        }
    }
    Err(failure!(
        "{source} redirects more than {REDIRECT_LIMIT} times"
    ))
}
