use cf_integration_wire::relay::Relay;
use cf_integration_wire::{Credential, FaultKind, Outcome, Revision, Session};

use super::*;

fn through(relay: &Relay) -> Session {
    let endpoint = Endpoint::new(relay.url.clone(), Duration::from_secs(5)).unwrap();
    Session::new(endpoint, Revision::legacy()).accepting_any_status()
}

#[tokio::test]
async fn a_transport_without_sockets_is_served_over_http_with_its_secrets_masked() {
    let server = InMemory::http(|request| {
        let echo = request.headers()["authorization"]
            .to_str()
            .unwrap()
            .replace('/', "\\/");
        let body = format!(r#"{{"jsonrpc":"2.0","id":1,"result":{{"echo":"{echo}"}}}}"#);
        Ok(http::reply(StatusCode::OK, "application/json", body))
    });
    let target = endpoint(server).with_credential(Credential::bearer("relayed/token").unwrap());
    let relay = Relay::start(target, Revision::legacy()).unwrap();
    let exchange = through(&relay).request("ping", Value::Null).await.unwrap();
    assert_eq!(
        exchange.success().unwrap()["echo"],
        "*".repeat("Bearer relayed\\/token".len())
    );
    assert_eq!(relay.traffic().unwrap().statuses[&200], 1);
}

#[tokio::test]
async fn a_403_reaches_the_tool_unless_the_handshake_gets_one_too() {
    let relay_for = |refused: &'static [&str]| {
        let server = InMemory::http(move |request| {
            if refused
                .iter()
                .any(|method| message(request)["method"] == *method)
            {
                status(403)
            } else {
                sound(request)
            }
        });
        Relay::start(endpoint(server), Revision::legacy()).unwrap()
    };
    let relay = relay_for(&["ping"]);
    let exchange = through(&relay).request("ping", Value::Null).await.unwrap();
    assert_eq!(
        exchange.outcome,
        Ok(Outcome::HttpError(StatusCode::FORBIDDEN))
    );
    assert_eq!(relay.traffic().unwrap().statuses[&403], 1);

    let relay = relay_for(&["ping", "initialize"]);
    assert!(through(&relay).request("ping", Value::Null).await.is_err());
    assert_eq!(relay.outage().await.kind, FaultKind::Forbidden);
}
