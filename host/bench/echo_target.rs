//! A target for benchmarks of the load generator. It does the least that passes for MCP: it
//! repeats the request's id and message. `/json` and `/sse` give short replies, `/large` gives one of 1 MiB,
//! and `/tools/N` lists N tools. With `--stdio` it gives the short replies on its standard output.

use std::convert::Infallible;
use std::io::{BufRead, BufReader, BufWriter, Write};

use bytes::Bytes;
use http_body_util::{BodyExt, Full};
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Request, Response};
use hyper_util::rt::TokioIo;
use memchr::memmem;

const GREETING: &str = r#"{"protocolVersion":"2025-11-25","supportedVersions":["2026-07-28"],"capabilities":{"tools":{}},"serverInfo":{"name":"echo-target","version":"1"},"resultType":"complete","cacheScope":"public","ttlMs":0}"#;

fn content(request: &[u8], padding: usize) -> String {
    const KEY: &[u8] = br#""message":""#;
    let rest = memmem::find(request, KEY).map_or(&[][..], |at| &request[at + KEY.len()..]);
    let message = rest.split(|byte| *byte == b'"').next().unwrap_or_default();
    format!(
        r#"{{"content":[{{"type":"text","text":"{}{}"}}],"resultType":"complete"}}"#,
        String::from_utf8_lossy(message),
        "x".repeat(padding)
    )
}

fn catalog(size: usize) -> String {
    let tool =
        |n| serde_json::json!({"name": format!("tool-{n}"), "inputSchema": {"type": "object"}});
    let tools: Vec<_> = (0..size).map(tool).collect();
    serde_json::json!({
        "tools": tools,
        "resultType": "complete",
        "cacheScope": "public",
        "ttlMs": 0,
    })
    .to_string()
}

async fn answer(request: Request<Incoming>) -> Result<Response<Full<Bytes>>, Infallible> {
    let (head, body) = request.into_parts();
    let body = body
        .collect()
        .await
        .map(|body| body.to_bytes())
        .unwrap_or_default();
    let Some(at) = memmem::rfind(&body, br#""id":"#) else {
        return Ok(Response::builder()
            .status(202)
            .body(Full::default())
            .unwrap());
    };
    let id = String::from_utf8_lossy(&body[at + 5..body.len() - 1]);
    let size = head
        .uri
        .path()
        .strip_prefix("/tools/")
        .and_then(|size| size.parse().ok());
    let tools = match size {
        Some(size) if memmem::find(&body, b"tools/list").is_some() => Some(catalog(size)),
        _ => None,
    };
    let result = match head.uri.path() {
        _ if let Some(tools) = &tools => tools,
        _ if memmem::find(&body, b"tools/call").is_none() => GREETING,
        "/large" => &content(&body, 1 << 20),
        _ => &content(&body, 0),
    };
    let message = format!(r#"{{"jsonrpc":"2.0","id":{id},"result":{result}}}"#);
    let (kind, body) = match head.uri.path() {
        "/sse" => (
            "text/event-stream",
            format!("event: message\ndata: {message}\n\n"),
        ),
        _ => ("application/json", message),
    };
    Ok(Response::builder()
        .header("content-type", kind)
        .header("mcp-session-id", "1")
        .body(body.into())
        .unwrap())
}

fn answer_lines() -> std::io::Result<()> {
    let mut input = BufReader::new(std::io::stdin());
    let mut output = BufWriter::new(std::io::stdout());
    let mut line = String::new();
    while input.read_line(&mut line)? > 0 {
        if let Some((_, id)) = line
            .trim_end()
            .trim_end_matches('}')
            .rsplit_once(r#""id":"#)
        {
            let result = if line.contains("tools/call") {
                &content(line.as_bytes(), 0)
            } else {
                GREETING
            };
            writeln!(output, r#"{{"jsonrpc":"2.0","id":{id},"result":{result}}}"#)?;
        }
        if input.buffer().is_empty() {
            output.flush()?;
        }
        line.clear();
    }
    Ok(())
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> std::io::Result<()> {
    if std::env::args().any(|argument| argument == "--stdio") {
        return answer_lines();
    }
    rlimit::increase_nofile_limit(1 << 16)?;
    let socket = tokio::net::TcpSocket::new_v4()?;
    socket.bind(([127, 0, 0, 1], 0).into())?;
    let listener = socket.listen(8192)?;
    println!("http://{}", listener.local_addr()?);
    loop {
        let (stream, _) = listener.accept().await?;
        stream.set_nodelay(true)?;
        tokio::spawn(
            http1::Builder::new().serve_connection(TokioIo::new(stream), service_fn(answer)),
        );
    }
}
