//! Going easy on someone else's server: a gap between requests, and a wait when it asks for one.

use std::sync::Mutex;
use std::time::{Duration, SystemTime};

use tokio::time::Instant;

use crate::http::{HeaderMap, header};

const FIRST_WAIT: Duration = Duration::from_secs(1);
/// A server that asks for more has locked us out.
const WAIT_LIMIT: Duration = Duration::from_secs(120);
const RETRY_LIMIT: u32 = 6;

/// All sessions of an endpoint share it.
pub struct Pace {
    gap: Duration,
    next: Mutex<Instant>,
}

impl Pace {
    pub fn new(gap: Duration) -> Self {
        Self {
            gap,
            next: Mutex::new(Instant::now()),
        }
    }

    pub(crate) async fn wait_for_turn(&self) {
        while let Some(later) = self.take_turn() {
            tokio::time::sleep_until(later).await;
        }
    }

    /// Gives the time to try again at, if the turn has not come.
    fn take_turn(&self) -> Option<Instant> {
        let mut next = self.next.lock().unwrap();
        let now = Instant::now();
        if now < *next {
            return Some(*next);
        }
        *next = now + self.gap;
        None
    }

    /// For HTTP 429. Holds all requests back, and says whether this one is to be sent again.
    pub(crate) fn back_off(&self, headers: &HeaderMap, retries: u32) -> bool {
        let wait = retry_after(headers).unwrap_or(FIRST_WAIT * 2u32.pow(retries));
        if retries == RETRY_LIMIT || wait > WAIT_LIMIT {
            return false;
        }
        tracing::info!("HTTP 429: waiting for {wait:?}");
        let mut next = self.next.lock().unwrap();
        *next = (*next).max(Instant::now() + wait);
        true
    }
}

fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let value = headers.get(header::RETRY_AFTER)?.to_str().ok()?;
    if let Ok(seconds) = value.parse() {
        return Some(Duration::from_secs(seconds));
    }
    let date = httpdate::parse_http_date(value).ok()?;
    date.duration_since(SystemTime::now()).ok()
}

#[test]
fn a_wait_is_given_in_seconds_or_as_a_date_and_has_a_limit() {
    let asking =
        |value: String| HeaderMap::from_iter([(header::RETRY_AFTER, value.parse().unwrap())]);
    let in_an_hour = httpdate::fmt_http_date(SystemTime::now() + Duration::from_secs(3600));
    assert_eq!(
        retry_after(&asking("7".into())),
        Some(Duration::from_secs(7))
    );

    let pace = Pace::new(Duration::ZERO);
    assert!(!pace.back_off(&asking(in_an_hour), 0));
    assert!(!pace.back_off(&asking("1".into()), RETRY_LIMIT));
    assert_eq!(pace.take_turn(), None);
    assert!(pace.back_off(&asking("100".into()), 0));
    assert!(pace.take_turn().is_some());
}
