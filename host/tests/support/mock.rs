//! Raw HTTP, to put faults in front of a real server, and to look at services directly.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

use serde_json::{Value, json};

#[derive(Clone)]
pub struct Request {
    /// The request line and the headers, as they came.
    pub head: String,
    pub body: Vec<u8>,
    pub json: Value,
}

impl Request {
    pub fn header(&self, name: &str) -> Option<&str> {
        header(&self.head, name)
    }

    pub fn is(&self, method: &str) -> bool {
        self.json["method"] == method
    }

    /// What a call of `echo` wants back.
    pub fn message(&self) -> &str {
        self.json["params"]["arguments"]["message"]
            .as_str()
            .unwrap_or_default()
    }

    /// The response with this result, and with what the stateless revision demands of any result.
    pub fn result(&self, mut result: Value) -> String {
        let is_stateless = self.header("mcp-protocol-version") >= Some("2026");
        if is_stateless && let Some(fields) = result.as_object_mut() {
            fields.entry("resultType").or_insert("complete".into());
            if !self.is("tools/call") {
                fields.entry("ttlMs").or_insert(0.into());
                fields.entry("cacheScope").or_insert("private".into());
            }
        }
        self.bare_result(result)
    }

    pub fn bare_result(&self, result: Value) -> String {
        json!({ "jsonrpc": "2.0", "id": self.json["id"], "result": result }).to_string()
    }

    /// The response with a tool's result that is this text.
    pub fn text(&self, text: &str) -> String {
        self.result(json!({ "content": [{ "type": "text", "text": text }] }))
    }

    pub fn error(&self, code: i32) -> String {
        json!({
            "jsonrpc": "2.0",
            "id": self.json["id"],
            "error": { "code": code, "message": "no" },
        })
        .to_string()
    }
}

/// A sound item of a list of tools.
pub fn tool(name: &str) -> Value {
    json!({ "name": name, "inputSchema": { "type": "object" } })
}

pub fn header<'a>(head: &'a str, name: &str) -> Option<&'a str> {
    head.lines()
        .filter_map(|line| line.split_once(": "))
        .find(|(key, _)| key.eq_ignore_ascii_case(name))
        .map(|(_, value)| value)
}

/// What a mock does with one request.
pub enum Act {
    /// Hands it to the real server.
    Pass,
    Json(u16, String),
    /// Writes these bytes, and closes.
    Raw(String),
    Bytes(Vec<u8>),
    /// Writes the first, and then the second every 100 ms without end.
    Drip(String, &'static str),
    /// Writes the first, and then the second as fast as it is read.
    Flood(String, &'static str),
}

pub const STREAM: &str =
    "HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\nconnection: close\r\n\r\n";

pub fn silence() -> Act {
    Act::Drip(String::new(), "")
}

pub struct Mock {
    pub url: String,
    pub requests: Arc<Mutex<Vec<Request>>>,
}

impl Mock {
    /// `real` is the URL of the server behind it.
    pub fn start(real: &str, act: impl Fn(&Request) -> Act + Send + Sync + 'static) -> Self {
        Self::start_on("127.0.0.1:0", real, act)
    }

    /// One that acts on the requests of one method, and passes the others on.
    pub fn on(
        real: &str,
        method: &'static str,
        act: impl Fn(&Request) -> Act + Send + Sync + 'static,
    ) -> Self {
        Self::start(real, move |request| {
            if request.is(method) {
                act(request)
            } else {
                Act::Pass
            }
        })
    }

    pub fn start_on(
        address: &str,
        real: &str,
        act: impl Fn(&Request) -> Act + Send + Sync + 'static,
    ) -> Self {
        let listener = TcpListener::bind(address).unwrap();
        let mock = Self {
            url: format!("http://{}/mcp", listener.local_addr().unwrap()),
            requests: Arc::default(),
        };
        let shared = Arc::new((act, real.to_owned(), mock.requests.clone()));
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let shared = shared.clone();
                thread::spawn(move || serve(stream, &shared.0, &shared.1, &shared.2));
            }
        });
        mock
    }

    pub fn seen(&self) -> Vec<Request> {
        self.requests.lock().unwrap().clone()
    }
}

fn serve(
    mut stream: TcpStream,
    act: &impl Fn(&Request) -> Act,
    real: &str,
    log: &Mutex<Vec<Request>>,
) -> std::io::Result<()> {
    let mut reader = BufReader::new(stream.try_clone()?);
    let mut head = String::new();
    while !head.ends_with("\r\n\r\n") {
        if reader.read_line(&mut head)? == 0 {
            return Ok(());
        }
    }
    let mut body =
        vec![0; header(&head, "content-length").map_or(0, |length| length.parse().unwrap())];
    reader.read_exact(&mut body)?;
    let request = Request {
        json: serde_json::from_slice(&body).unwrap_or_default(),
        head,
        body,
    };
    log.lock().unwrap().push(request.clone());
    match act(&request) {
        Act::Pass => {
            let mut server = send_on(&request, real)?;
            // Hanging up is how a stateless client cancels, so the server must see it too.
            let onward = server.try_clone()?;
            thread::spawn(move || {
                let _ = std::io::copy(&mut reader, &mut std::io::sink());
                onward.shutdown(Shutdown::Both)
            });
            std::io::copy(&mut server, &mut stream)?;
            stream.shutdown(Shutdown::Both)
        }
        Act::Json(status, body) => {
            let length = body.len();
            let head = format!(
                "HTTP/1.1 {status} X\r\ncontent-type: application/json\r\nconnection: \
                 close\r\ncontent-length: {length}"
            );
            stream.write_all(format!("{head}\r\n\r\n{body}").as_bytes())
        }
        Act::Raw(text) => stream.write_all(text.as_bytes()),
        Act::Bytes(bytes) => stream.write_all(&bytes),
        Act::Flood(first, again) => {
            let again = again.repeat(10_000);
            stream.write_all(first.as_bytes())?;
            loop {
                stream.write_all(again.as_bytes())?;
            }
        }
        Act::Drip(first, again) => {
            stream.write_all(first.as_bytes())?;
            loop {
                thread::sleep(std::time::Duration::from_millis(100));
                stream.write_all(again.as_bytes())?;
            }
        }
    }
}

fn send_on(request: &Request, real: &str) -> std::io::Result<TcpStream> {
    let mut server = TcpStream::connect(real.split('/').nth(2).unwrap())?;
    let (line, headers) = request.head.split_once("\r\n").unwrap();
    let verb = line.split(' ').next().unwrap();
    write!(
        server,
        "{verb} /mcp HTTP/1.1\r\nconnection: close\r\n{headers}"
    )?;
    server.write_all(&request.body)?;
    Ok(server)
}

/// The real server's response, which must come as one line of JSON.
pub fn pass_on(request: &Request, real: &str) -> Value {
    let reply = std::io::read_to_string(send_on(request, real).unwrap()).unwrap();
    let line = reply.lines().find(|line| line.starts_with('{'));
    line.unwrap().parse().unwrap()
}

/// A URL at which nothing listens.
pub fn closed_port() -> String {
    "http://127.0.0.1:1/mcp".into()
}

/// Sends one request, and gives the status, the head and the body of the reply.
pub fn fetch(method: &str, url: &str, token: &str, body: &str) -> (u16, String, String) {
    let (authority, path) = url.trim_start_matches("http://").split_once('/').unwrap();
    let mut stream = TcpStream::connect(authority).unwrap();
    let headers = "content-type: application/json\r\naccept: application/json, text/event-stream";
    let head = format!(
        "{method} /{path} HTTP/1.0\r\nhost: {authority}\r\nauthorization: Bearer \
         {token}\r\n{headers}"
    );
    stream
        .write_all(format!("{head}\r\ncontent-length: {}\r\n\r\n{body}", body.len()).as_bytes())
        .unwrap();
    let mut reply = String::new();
    stream.read_to_string(&mut reply).unwrap();
    let (head, body) = reply.split_once("\r\n\r\n").unwrap();
    (head[9..12].parse().unwrap(), head.into(), body.into())
}

pub const INITIALIZE: &str = r#"{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"test","version":"1"}}}"#;
