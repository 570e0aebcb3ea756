//! A failed request, as the locustfile reports it.

use std::collections::BTreeMap;
use std::time::{Duration, SystemTime};

use serde::Deserialize;
use wire::Endpoint;
use wire::http::{HeaderMap, Method, StatusCode};
use wire::trace::Recording;

#[derive(Deserialize)]
pub struct Sample {
    pub cause: String,
    /// In seconds since 1970.
    started: f64,
    seconds: f64,
    /// Without the credential.
    headers: BTreeMap<String, String>,
    body: String,
    /// 0 if no reply came.
    status: u16,
    reply_headers: BTreeMap<String, String>,
    reply_body: String,
}

impl Sample {
    pub fn recording(&self, endpoint: &Endpoint) -> Recording {
        let duration = |seconds| Duration::try_from_secs_f64(seconds).unwrap_or_default();
        let request = endpoint.request(
            Method::POST,
            header_map(&self.headers),
            self.body.clone().into(),
        );
        let mut recording = Recording::of_past(&request, duration(self.seconds));
        recording.started = SystemTime::UNIX_EPOCH + duration(self.started);
        match StatusCode::from_u16(self.status) {
            Ok(status) => recording.add_head(status, &header_map(&self.reply_headers)),
            Err(_) => recording.add_fault(&self.cause),
        }
        recording.add_chunk(self.reply_body.as_bytes());
        recording
    }
}

fn header_map(headers: &BTreeMap<String, String>) -> HeaderMap {
    let header =
        |(name, value): (&String, &String)| Some((name.parse().ok()?, value.parse().ok()?));
    headers.iter().filter_map(header).collect()
}
