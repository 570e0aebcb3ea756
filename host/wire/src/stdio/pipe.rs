//! The two pipes of one process: a task that writes lines, and one that reads and routes them.

use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, SystemTime};

use serde_json::json;
use serde_json::value::RawValue;
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::sync::mpsc;
use tokio_util::task::AbortOnDropHandle;

use super::Input;
use super::message::{Head, on_one_line};
use super::router::{Delivery, Destination, Kind, Pending, Router};
use super::{Child, Launched, Observed};
use crate::clock::Pause;
use crate::http::{BODY_LIMIT, too_large};
use crate::{Fault, FaultKind, response_to};

/// Messages that a client has not taken yet. After so many the server has to wait.
pub const BACKLOG: usize = 64;
/// For the last lines of a process that has ended, whose children may keep its pipe open.
const DRAIN_TIME: Duration = Duration::from_millis(100);

/// Between two looks at whether a new process has begun to read.
const START_POLL: Duration = Duration::from_millis(10);

pub struct Pipe {
    shared: Arc<Shared>,
    child: Arc<dyn Child>,
    writer: AbortOnDropHandle<()>,
    _reader: AbortOnDropHandle<()>,
}

struct Shared {
    lines: mpsc::UnboundedSender<Vec<u8>>,
    state: Mutex<State>,
    observed: Arc<Observed>,
}

#[derive(Default)]
struct State {
    router: Router,
    /// Why it takes no more requests.
    end: Option<Fault>,
    /// It has given a result. Until then its end is a failed start, and no death.
    has_served: bool,
    /// A request was given up without being cancelled, so the process may be stuck.
    has_abandoned: bool,
    /// The size of our answers to requests that no client took, which the server need not read.
    unasked_bytes: usize,
}

/// A request that is under way. Dropping it gives the request up.
pub struct Call {
    deliveries: mpsc::Receiver<Delivery>,
    own_id: u64,
    shared: Arc<Shared>,
    /// As a stateless client does by hanging up.
    cancels_on_drop: bool,
}

impl Pipe {
    /// `starting` lasts until the process has read its first line.
    pub fn new(launched: Launched, observed: Arc<Observed>, starting: Pause) -> Self {
        let Launched {
            stdin,
            stdout,
            child,
        } = launched;
        let (lines, queue) = mpsc::unbounded_channel();
        let shared = Arc::new(Shared {
            lines,
            state: Mutex::default(),
            observed,
        });
        let reader = tokio::spawn(shared.clone().read_to_end(stdout, child.clone()));
        Self {
            shared,
            child,
            writer: AbortOnDropHandle::new(tokio::spawn(write_lines(queue, stdin, starting))),
            _reader: AbortOnDropHandle::new(reader),
        }
    }

    pub fn has_ended(&self) -> bool {
        self.shared.state.lock().unwrap().end.is_some()
    }

    pub fn has_served(&self) -> bool {
        self.shared.state.lock().unwrap().has_served
    }

    /// While others wait for it, it is left alone.
    pub fn may_be_stuck(&self) -> bool {
        let state = self.shared.state.lock().unwrap();
        state.has_abandoned && state.router.is_idle()
    }

    pub fn call(
        &self,
        request: &[u8],
        head: &Head,
        id: &RawValue,
        is_stateless: bool,
    ) -> Result<Call, Fault> {
        let kind = match head.method.as_deref() {
            Some("initialize" | "server/discover") => Kind::Handshake,
            Some("subscriptions/listen") => Kind::Subscription,
            _ => Kind::Other,
        };
        let (sender, deliveries) = mpsc::channel(BACKLOG);
        let pending = Pending {
            sender,
            id: id.get().into(),
            progress_token: head.progress_token(),
            kind,
        };
        let (own_id, request) = self.shared.open_state()?.router.add(request, id, pending);
        self.shared.write(request);
        Ok(Call {
            deliveries,
            own_id,
            shared: self.shared.clone(),
            cancels_on_drop: is_stateless && kind != Kind::Handshake,
        })
    }

    /// Sends text as it is. The next response is taken for the answer to it.
    pub fn call_verbatim(&self, text: &[u8]) -> Result<Call, Fault> {
        let (sender, deliveries) = mpsc::channel(BACKLOG);
        let pending = Pending {
            sender,
            id: "null".into(),
            progress_token: None,
            kind: Kind::Verbatim,
        };
        let own_id = self.shared.open_state()?.router.add_pending(pending);
        self.shared.write(text.into());
        Ok(Call {
            deliveries,
            own_id,
            shared: self.shared.clone(),
            cancels_on_drop: false,
        })
    }

    /// For a notification, or a response to a request of the server's.
    pub fn tell(&self, message: &[u8], head: &Head) {
        if head.is("notifications/cancelled") {
            let mut params = head.params();
            let router = &mut self.shared.state.lock().unwrap().router;
            if let Some((_, id)) = router
                .find(&params["requestId"])
                .and_then(|own| router.remove(own))
            {
                params["requestId"] = id;
                return self.shared.cancel(params);
            }
        }
        self.shared.write(message.into());
    }

    pub fn write_verbatim(&self, text: &[u8]) {
        self.shared.state.lock().unwrap().router.expect_stray();
        self.shared.write(text.into());
    }

    /// Closes the server's input, and then has it stopped.
    pub async fn stop(&self) -> Result<(), Fault> {
        self.shared
            .end(Fault::new(FaultKind::Dropped, "the server was stopped"));
        let stopping = self.child.stop();
        self.writer.abort();
        stopping.await
    }
}

impl Call {
    /// Gives nothing more once the request has been cancelled.
    pub async fn next(&mut self) -> Option<Delivery> {
        if let Some(delivery) = self.deliveries.recv().await {
            return Some(delivery);
        }
        self.shared
            .state
            .lock()
            .unwrap()
            .end
            .clone()
            .map(Delivery::Fault)
    }

    /// The response alone. The server's requests get what any client would say.
    pub async fn response(mut self) -> Result<Vec<u8>, Fault> {
        loop {
            match self.next().await {
                Some(Delivery::Response(response)) => return Ok(response),
                Some(Delivery::Message(message)) => self.shared.answer_for_nobody(&message),
                Some(Delivery::Fault(fault)) => return Err(fault),
                None => return Err(Fault::new(FaultKind::Dropped, "the request was cancelled")),
            }
        }
    }
}

impl Drop for Call {
    fn drop(&mut self) {
        let mut state = self.shared.state.lock().unwrap();
        let Some((pending, id)) = state.router.remove(self.own_id) else {
            return;
        };
        state.has_abandoned |= pending.kind == Kind::Other;
        if self.cancels_on_drop {
            self.shared.cancel(json!({ "requestId": id }));
        }
    }
}

/// Lines that have gathered go out in one write.
async fn write_lines(
    mut queue: mpsc::UnboundedReceiver<Vec<u8>>,
    mut stdin: Box<dyn Input>,
    starting: Pause,
) {
    let mut starting = Some(starting);
    let mut lines = Vec::new();
    let mut has_written = false;
    loop {
        tokio::select! {
            count = queue.recv_many(&mut lines, usize::MAX) => {
                // The reader sees the end of a process that no longer takes them.
                if count == 0 || stdin.write_all(&lines.concat()).await.is_err() {
                    return;
                }
                lines.clear();
                has_written = true;
            }
            () = tokio::time::sleep(START_POLL), if has_written && starting.is_some() => {
                if !stdin.has_unread() {
                    starting = None;
                }
            }
        }
    }
}

impl Shared {
    /// Fails if it takes no more requests.
    fn open_state(&self) -> Result<MutexGuard<'_, State>, Fault> {
        let state = self.state.lock().unwrap();
        match &state.end {
            Some(end) => Err(end.clone()),
            None => Ok(state),
        }
    }

    fn write(&self, message: Vec<u8>) {
        let mut line = on_one_line(message);
        line.push(b'\n');
        let _ = self.lines.send(line);
    }

    fn cancel(&self, params: serde_json::Value) {
        let notice =
            json!({ "jsonrpc": "2.0", "method": "notifications/cancelled", "params": params });
        self.write(notice.to_string().into());
    }

    fn answer_for_nobody(&self, message: &[u8]) {
        let Some((id, method)) = crate::server_request(message) else {
            return;
        };
        let response = response_to(id, &method, None);
        let mut state = self.state.lock().unwrap();
        state.unasked_bytes += response.len();
        let is_too_much = state.unasked_bytes > BODY_LIMIT;
        drop(state);
        if is_too_much {
            self.end(too_large(
                "total of our answers to the server's own requests",
            ));
        } else {
            self.write(response.into());
        }
    }

    /// The first cause is the one that counts. Each request that waits then gets it.
    fn end(&self, fault: Fault) {
        let mut state = self.state.lock().unwrap();
        state.end.get_or_insert(fault);
        state.router.clear();
    }

    async fn read_to_end(
        self: Arc<Self>,
        stdout: Box<dyn AsyncRead + Send + Unpin>,
        child: Arc<dyn Child>,
    ) {
        let exited = async {
            child.exited().await;
            tokio::time::sleep(DRAIN_TIME).await;
        };
        tokio::select! {
            read = self.read_lines(stdout) => if let Err(fault) = read {
                return self.end(fault);
            },
            () = exited => {}
        }
        if self.state.lock().unwrap().end.is_some() {
            return;
        }
        let at = SystemTime::now();
        let has_served = self.state.lock().unwrap().has_served;
        let fault = child.explain_end(has_served).await;
        if has_served {
            self.observed.add_death(at, fault.clone());
        }
        self.end(fault);
    }

    async fn read_lines(&self, stdout: Box<dyn AsyncRead + Send + Unpin>) -> Result<(), Fault> {
        let mut stdout = BufReader::with_capacity(64 * 1024, stdout);
        let mut line = Vec::new();
        loop {
            line.clear();
            let read = (&mut stdout)
                .take(BODY_LIMIT as u64 + 1)
                .read_until(b'\n', &mut line)
                .await;
            match read {
                Ok(0) | Err(_) => return Ok(()),
                Ok(length) if length > BODY_LIMIT => return Err(too_large("line on stdout")),
                Ok(_) => self.take_line(line.trim_ascii()).await,
            }
        }
    }

    async fn take_line(&self, line: &[u8]) {
        if line.is_empty() || self.deliver(line).await {
            return;
        }
        // Text that was printed without a line break stands before the next message.
        match memchr::memmem::find(&line[1..], b"{\"").map(|position| line.split_at(position + 1)) {
            Some((noise, rest)) if Head::of(rest).is_some_and(|head| head.jsonrpc.is_some()) => {
                self.observed.add_noise(noise);
                self.deliver(rest).await;
            }
            _ => self.observed.add_noise(line),
        }
    }

    /// Says whether it is a message.
    async fn deliver(&self, line: &[u8]) -> bool {
        let Some(head) = Head::of(line) else {
            return false;
        };
        let destination = {
            let mut state = self.state.lock().unwrap();
            state.has_served |= head.result.is_some();
            state.router.route(line, &head)
        };
        match destination {
            Destination::Request(sender, delivery) => _ = sender.send(delivery).await,
            Destination::Session => match self.observed.listener() {
                Some(listener) => _ = listener.send(Delivery::Message(line.into())).await,
                None => self.answer_for_nobody(line),
            },
            Destination::Nobody => {}
            Destination::Noise => return false,
        }
        true
    }
}
