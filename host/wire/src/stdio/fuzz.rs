//! What must hold of the router for any lines that a server writes.

use tokio::sync::mpsc;

use super::message::Head;
use super::router::{Delivery, Destination, Kind, Pending, Router};

const REQUEST: &[u8] = br#"{"jsonrpc":"2.0","id":"mine","method":"ping"}"#;

/// One request gets one response at most, which has its own id or none.
pub fn server_output(bytes: &[u8]) {
    let id = Head::of(REQUEST).and_then(|head| head.id).unwrap();
    let pending = Pending {
        sender: mpsc::channel(1).0,
        id: id.get().into(),
        progress_token: None,
        kind: Kind::Other,
    };
    let mut router = Router::default();
    router.add(REQUEST, id, pending);

    let mut responses = 0;
    for line in bytes.split(|byte| *byte == b'\n') {
        let Some(head) = Head::of(line) else { continue };
        if let Destination::Request(_, Delivery::Response(response)) = router.route(line, &head) {
            let given = Head::of(&response).unwrap().id;
            assert!(given.is_none_or(|given| given.get() == id.get()));
            responses += 1;
        }
    }
    assert!(responses <= 1);
}
