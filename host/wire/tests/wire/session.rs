use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use cf_integration_wire::http::{Method, header};
use cf_integration_wire::{
    Credential, FaultKind, List, Options, Quirks, Revision, Session, policy,
};
use futures_util::stream;
use http_body_util::{BodyExt, StreamBody};
use hyper::body::Frame;

use super::*;

fn legacy(endpoint: Endpoint) -> Session {
    Session::new(endpoint, Revision::legacy())
}

/// A sound server, and the requests that it has had.
fn recording() -> (Endpoint, Arc<Mutex<Vec<Request<Bytes>>>>) {
    let requests = Arc::new(Mutex::new(Vec::new()));
    let seen = requests.clone();
    let server = InMemory::http(move |request| {
        seen.lock().unwrap().push(request.clone());
        sound(request)
    });
    (endpoint(server), requests)
}

#[tokio::test]
async fn a_request_without_a_body_has_no_content_type() {
    let (endpoint, requests) = recording();
    let mut session = legacy(endpoint);
    assert!(session.open().await.unwrap().is_none());
    session.listen().await;
    session.close().await;
    let typed = |request: &Request<Bytes>| {
        (
            request.method().clone(),
            request.headers().contains_key(header::CONTENT_TYPE),
        )
    };
    let sent: Vec<_> = requests.lock().unwrap().iter().map(typed).collect();
    assert_eq!(
        sent,
        [
            (Method::POST, true),
            (Method::POST, true),
            (Method::GET, false),
            (Method::DELETE, false)
        ]
    );
}

#[tokio::test]
async fn an_anonymous_request_has_nothing_of_the_users_and_a_step_overrides_it() {
    let (endpoint, requests) = recording();
    let mut credential = Credential::default();
    credential.add_header("X-Region", "eu").unwrap();
    credential.take_query(&mut http::parse_url("http://localhost/mcp?a=1").unwrap());
    let endpoint = endpoint.with_credential(credential);
    let without_region = Options {
        headers: vec![("x-region".parse().unwrap(), None)],
        ..Options::default()
    };

    legacy(endpoint.clone())
        .request("ping", Value::Null)
        .await
        .unwrap();
    legacy(endpoint.anonymous())
        .request("ping", Value::Null)
        .await
        .unwrap();
    legacy(endpoint)
        .request_with("ping", Value::Null, &without_region)
        .await
        .unwrap();
    let parts = |request: &Request<Bytes>| {
        (
            request.headers().contains_key("x-region"),
            request.uri().query().is_some(),
        )
    };
    let sent: Vec<_> = requests.lock().unwrap().iter().map(parts).collect();
    assert_eq!(sent, [(true, true), (false, false), (false, true)]);
}

#[test]
fn a_header_that_cannot_be_sent_is_refused_with_its_cause() {
    assert!(
        Credential::bearer("clé-secrète")
            .err()
            .unwrap()
            .message
            .contains("not ASCII")
    );
    assert!(
        Credential::bearer("line\nbreak")
            .err()
            .unwrap()
            .message
            .contains("control character")
    );
}

#[tokio::test]
async fn a_stream_is_resumed_after_its_socket_closes() {
    let server = InMemory::http(|request| {
        let stream = |body| http::reply(StatusCode::OK, "text/event-stream", body);
        if request.method() == Method::GET {
            assert_eq!(request.headers()["last-event-id"], "7");
            return Ok(stream(
                "data: {\"jsonrpc\":\"2.0\",\"id\":1,\"result\":{}}\n\n",
            ));
        }
        let frames = [
            Ok(Frame::data(Bytes::from("id: 7\nretry: 1\ndata:\n\n"))),
            Err(Fault::new(FaultKind::Dropped, "closed")),
        ];
        Ok(stream("").map(|_| StreamBody::new(stream::iter(frames)).boxed_unsync()))
    });
    let exchange = legacy(endpoint(server))
        .request("ping", Value::Null)
        .await
        .unwrap();
    assert_eq!(exchange.success(), Some(&json!({})));
}

#[tokio::test]
async fn pages_are_joined_and_may_repeat_neither_a_name_nor_a_cursor() {
    let list = async |second_page: Value| {
        let server = InMemory::json_rpc(move |_, params| match params.get("cursor") {
            None => Ok(json!({ "prompts": [{ "name": "a" }], "nextCursor": "2" })),
            Some(_) => Ok(second_page.clone()),
        });
        legacy(endpoint(server)).list(List::PROMPTS).await.unwrap()
    };
    let sound = list(json!({ "prompts": [{ "name": "b" }] })).await;
    assert!(sound.is_sound() && sound.items.len() == 2);
    let name_twice = list(json!({ "prompts": [{ "name": "a" }] })).await;
    assert_eq!(name_twice.exchange.label(), "/result/prompts has `a` twice");
    let endless = list(json!({ "prompts": [], "nextCursor": "2" })).await;
    assert_eq!(
        endless.exchange.label(),
        "/result/nextCursor repeats the cursor `2`"
    );
}

#[tokio::test]
async fn a_result_is_held_to_the_output_schema_once_the_tool_is_listed() {
    let tool = json!({
        "name": "t",
        "inputSchema": { "type": "object" },
        "outputSchema": { "type": "object" },
    });
    let server = InMemory::json_rpc(move |_, _| Ok(json!({ "tools": [tool], "content": [] })));
    let mut session = legacy(endpoint(server));
    assert!(
        session
            .request("tools/call", json!({ "name": "t" }))
            .await
            .unwrap()
            .success()
            .is_some()
    );
    session.list(List::TOOLS).await.unwrap();
    let exchange = session
        .request("tools/call", json!({ "name": "t" }))
        .await
        .unwrap();
    assert!(
        exchange.label().contains("outputSchema"),
        "{}",
        exchange.label()
    );
}

#[tokio::test]
async fn an_early_403_is_retried_only_as_a_quirk_and_is_then_reported() {
    let server = || {
        let refusals = AtomicUsize::new(0);
        endpoint(InMemory::http(move |request| {
            let is_in_session = request.headers().contains_key("mcp-session-id");
            if is_in_session && refusals.fetch_add(1, Ordering::SeqCst) < 2 {
                status(403)
            } else {
                sound(request)
            }
        }))
    };
    assert_eq!(
        legacy(server()).open().await.err().unwrap().kind,
        FaultKind::Forbidden
    );

    let retries = Arc::new(AtomicUsize::new(0));
    let counter = retries.clone();
    let quirks = Quirks {
        early_forbidden: Some(Arc::new(move || _ = counter.fetch_add(1, Ordering::SeqCst))),
    };
    assert!(
        legacy(server().with_quirks(quirks))
            .open()
            .await
            .unwrap()
            .is_none()
    );
    assert_eq!(retries.load(Ordering::SeqCst), 2);
}

#[tokio::test]
async fn a_second_look_tells_a_finding_from_an_outage() {
    use FaultKind::{Died, Dropped, Forbidden, OverLimit, Throttled, TimedOut, Unreachable};
    for (fault, at_second_look, expected) in [
        (Dropped, None, Ok(Dropped)),
        (TimedOut, None, Ok(TimedOut)),
        (Forbidden, None, Ok(Forbidden)),
        (Dropped, Some(Unreachable), Ok(Died)),
        (TimedOut, Some(TimedOut), Err(TimedOut)),
        (Forbidden, Some(Forbidden), Err(Forbidden)),
        (Throttled, None, Err(Throttled)),
        (OverLimit, None, Err(OverLimit)),
    ] {
        let server = InMemory::http(move |request| match at_second_look {
            Some(kind) => Err(Fault::new(kind, "")),
            None => sound(request),
        });
        let blamed = policy::as_finding(
            Fault::new(fault, ""),
            &endpoint(server),
            &Revision::legacy(),
        )
        .await;
        assert_eq!(
            blamed.map(|fault| fault.kind).map_err(|fault| fault.kind),
            expected
        );
    }
}
