//! Transcripts as HTTP Archive 1.2, which the network panel of a browser opens.
//!
//! Each row is a page. A request of the client's is followed by those that the gateway made for
//! it. Fields that start with `_` are ours, as the format allows.

use std::path::Path;
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};
use wire::http::StatusCode;
use wire::redact;
use wire::trace::{self, Header, Message};

use super::{Backend, Log, Role, Roundtrip, Transcript};
use crate::error::Result;
use crate::files::{self, MIB};

const HTTP_VERSION: &str = "HTTP/1.1";
/// The format's value for a size that is not known.
const UNKNOWN: i32 = -1;
const FILE_LIMIT: usize = 256 * MIB;

#[derive(Serialize, Deserialize)]
struct File {
    log: Archive,
}

#[derive(Serialize, Deserialize)]
struct Archive {
    version: String,
    creator: Creator,
    pages: Vec<Page>,
    entries: Vec<Entry>,
}

#[derive(Serialize, Deserialize)]
struct Creator {
    name: String,
    version: String,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Page {
    started_date_time: String,
    id: String,
    title: String,
    page_timings: Empty,
    #[serde(rename = "_omitted")]
    omitted: usize,
    #[serde(rename = "_logs")]
    logs: Vec<Log>,
}

#[derive(Serialize, Deserialize)]
struct Empty {}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Entry {
    pageref: String,
    started_date_time: String,
    time: f64,
    request: Request,
    response: Response,
    cache: Empty,
    timings: Timings,
    #[serde(rename = "_side")]
    side: Side,
    #[serde(rename = "_role")]
    role: Role,
    #[serde(rename = "_backend", skip_serializing_if = "Option::is_none")]
    backend: Option<Backend>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Side {
    Client,
    Backend,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Request {
    method: String,
    url: String,
    http_version: String,
    cookies: [Empty; 0],
    headers: Vec<Header>,
    query_string: Vec<Header>,
    #[serde(skip_serializing_if = "Option::is_none")]
    post_data: Option<Content>,
    headers_size: i32,
    body_size: usize,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Response {
    status: u16,
    status_text: String,
    http_version: String,
    cookies: [Empty; 0],
    headers: Vec<Header>,
    content: Content,
    #[serde(rename = "redirectURL")]
    redirect_url: String,
    headers_size: i32,
    body_size: usize,
    /// Chrome's own name for why a request failed.
    #[serde(rename = "_error", skip_serializing_if = "Option::is_none")]
    error: Option<String>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Content {
    #[serde(skip_serializing_if = "Option::is_none")]
    size: Option<usize>,
    mime_type: String,
    text: String,
}

#[derive(Serialize, Deserialize)]
struct Timings {
    send: f64,
    wait: f64,
    receive: f64,
}

/// A row's transcript, with the id by which the report finds it.
pub struct Titled<'a> {
    pub id: usize,
    pub title: String,
    pub transcript: &'a Transcript,
}

pub fn render<'a>(rows: impl IntoIterator<Item = Titled<'a>>) -> String {
    let mut archive = Archive {
        version: "1.2".into(),
        creator: Creator {
            name: "cf-integration".into(),
            version: env!("CARGO_PKG_VERSION").into(),
        },
        pages: Vec::new(),
        entries: Vec::new(),
    };
    for row in rows {
        archive.add(&row);
    }
    serde_json::to_string(&File { log: archive }).expect("our types have string keys")
}

/// A file with one row's transcript.
pub fn write(path: &Path, title: &str, transcript: &Transcript) -> Result<()> {
    files::write(
        path,
        render([Titled {
            id: 0,
            title: title.into(),
            transcript,
        }]),
    )
}

/// Reads what [`write`] wrote.
pub fn read(path: &Path) -> Result<Transcript> {
    let file: File = files::read_json(path, FILE_LIMIT)?;
    Ok(file.log.into())
}

impl Archive {
    fn add(&mut self, row: &Titled) {
        let id = format!("row-{}", row.id);
        let first = row.transcript.roundtrips.first();
        self.pages.push(Page {
            started_date_time: date(
                first.map_or(SystemTime::UNIX_EPOCH, |first| first.client.started),
            ),
            id: id.clone(),
            title: redact::text(&row.title),
            page_timings: Empty {},
            omitted: row.transcript.omitted,
            logs: row.transcript.logs.clone(),
        });
        for roundtrip in &row.transcript.roundtrips {
            self.entries.push(Entry {
                role: roundtrip.role,
                backend: roundtrip.backend.clone(),
                ..Entry::new(&id, Side::Client, &roundtrip.client)
            });
            for entry in roundtrip
                .backend
                .iter()
                .flat_map(|backend| &backend.entries)
            {
                self.entries.push(Entry::new(&id, Side::Backend, entry));
            }
        }
    }
}

impl From<Archive> for Transcript {
    fn from(archive: Archive) -> Self {
        let mut transcript = Self::default();
        for page in archive.pages {
            transcript.omitted += page.omitted;
            transcript.logs.extend(page.logs);
        }
        for mut entry in archive.entries {
            if entry.side == Side::Client {
                transcript.roundtrips.push(Roundtrip {
                    role: entry.role,
                    backend: entry.backend.take(),
                    client: entry.into(),
                });
            } else if let Some(Roundtrip {
                backend: Some(backend),
                ..
            }) = transcript.roundtrips.last_mut()
            {
                backend.entries.push(entry.into());
            }
        }
        transcript
    }
}

fn query_of(url: &str) -> Vec<Header> {
    let (_, query) = url.split_once('?').unwrap_or_default();
    url::form_urlencoded::parse(query.as_bytes())
        .map(|(name, value)| Header {
            name: name.into(),
            value: value.into(),
        })
        .collect()
}

fn location_of(headers: &[Header]) -> String {
    let location = headers.iter().find(|header| header.name == "location");
    location
        .map(|header| header.value.clone())
        .unwrap_or_default()
}

fn date(time: SystemTime) -> String {
    humantime::format_rfc3339_micros(time).to_string()
}

impl Entry {
    fn new(page: &str, side: Side, entry: &trace::Entry) -> Self {
        let millis = entry.elapsed.as_micros() as f64 / 1e3;
        let status = StatusCode::from_u16(entry.status).ok();
        let status_text = status.and_then(|status| status.canonical_reason());
        let request = Request {
            method: entry.method.clone(),
            url: entry.url.clone(),
            http_version: HTTP_VERSION.into(),
            cookies: [],
            headers: entry.request.headers.clone(),
            query_string: query_of(&entry.url),
            post_data: (entry.request.body.size > 0).then(|| Content::of(&entry.request)),
            headers_size: UNKNOWN,
            body_size: entry.request.body.size,
        };
        let response = Response {
            status: entry.status,
            status_text: status_text.unwrap_or_default().into(),
            http_version: HTTP_VERSION.into(),
            cookies: [],
            headers: entry.reply.headers.clone(),
            content: Content {
                size: Some(entry.reply.body.size),
                ..Content::of(&entry.reply)
            },
            redirect_url: location_of(&entry.reply.headers),
            headers_size: UNKNOWN,
            body_size: entry.reply.body.size,
            error: entry.fault.clone(),
        };
        Self {
            pageref: page.into(),
            started_date_time: date(entry.started),
            time: millis,
            request,
            response,
            cache: Empty {},
            timings: Timings {
                send: 0.0,
                wait: millis,
                receive: 0.0,
            },
            side,
            role: Role::Context,
            backend: None,
        }
    }
}

impl Content {
    fn of(message: &Message) -> Self {
        Self {
            size: None,
            mime_type: message.header("content-type").unwrap_or_default().into(),
            text: message.body.text.clone(),
        }
    }
}

impl From<Entry> for trace::Entry {
    fn from(entry: Entry) -> Self {
        let Entry {
            request, response, ..
        } = entry;
        let message = |headers, content: Content, size| Message {
            headers,
            body: trace::Content {
                text: content.text,
                size,
            },
        };
        Self {
            started: humantime::parse_rfc3339(&entry.started_date_time)
                .unwrap_or(SystemTime::UNIX_EPOCH),
            elapsed: Duration::from_micros((entry.time * 1e3).round() as u64),
            method: request.method,
            url: request.url,
            request: message(
                request.headers,
                request.post_data.unwrap_or_default(),
                request.body_size,
            ),
            status: response.status,
            reply: message(response.headers, response.content, response.body_size),
            fault: response.error,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::trace::{Joiner, sample};

    #[test]
    fn a_transcript_reads_back_whole() {
        let request = r#"{"id":1,"method":"ping"}"#;
        let client = trace::Entry {
            fault: Some("broke off".into()),
            ..sample(0..9, request, "")
        };
        let backend = sample(2..3, request, r#"{"result":{}}"#);
        let mut transcript = Transcript::of([client.clone(), sample(10..11, "", "text")]);
        transcript.roundtrips[0].backend = Joiner::new(Vec::new(), vec![backend]).join(&client);
        transcript.roundtrips[0].role = Role::Cause;
        transcript.omitted = 3;
        transcript.logs.push(Log {
            service: "gateway".into(),
            lines: vec!["a line".into()],
        });

        let file = tempfile::NamedTempFile::new().unwrap();
        write(file.path(), "row", &transcript).unwrap();
        assert_eq!(read(file.path()).unwrap(), transcript);
    }
}
