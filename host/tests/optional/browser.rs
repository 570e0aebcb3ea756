//! The report in a real browser, which is driven over its debugging pipe.

use std::io::{BufRead, BufReader, Write};
use std::path::PathBuf;
use std::process::{Child, ChildStdout, Command, Stdio};

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::mock::{Act, Mock};
use crate::support::{Fixture, Workspace, wait_for};

const FLAGS: &str = "--headless --disable-gpu --disable-quic --no-first-run \
    --disable-background-networking --disable-component-update --disable-sync";
const HOSTILE: &str = "</script><img src=x onerror=\"document.title='owned'\"><!--<script>\u{202e}";

pub fn program() -> Option<PathBuf> {
    if !cfg!(unix) {
        return None;
    }
    let names = ["chromium", "chromium-browser", "google-chrome"];
    names.into_iter().find_map(|name| which::which(name).ok())
}

struct Browser {
    child: Child,
    answers: BufReader<ChildStdout>,
    last_id: u64,
    session: Option<String>,
    /// All that the browser has said unasked.
    events: Vec<Value>,
    _profile: TempDir,
}

impl Browser {
    fn open(page: PathBuf) -> Self {
        let profile = TempDir::new().unwrap();
        // It does not start as root with its sandbox on.
        let line = format!(
            r#"[ "$(id -u)" = 0 ] && root=--no-sandbox
            exec "$0" $root {FLAGS} --remote-debugging-pipe --user-data-dir="$1" 3<&0 4>&1 >/dev/null 2>&1"#
        );
        let mut child = Command::new("sh")
            .args(["-c", &line])
            .args([program().unwrap(), profile.path().into()])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let mut browser = Self {
            answers: BufReader::new(child.stdout.take().unwrap()),
            child,
            last_id: 0,
            session: None,
            events: Vec::new(),
            _profile: profile,
        };
        let tab = browser.ask("Target.createTarget", json!({ "url": "about:blank" }));
        let attached = browser.ask(
            "Target.attachToTarget",
            json!({ "targetId": tab["targetId"], "flatten": true }),
        );
        browser.session = attached["sessionId"].as_str().map(String::from);
        for domain in ["Runtime", "Network", "Log"] {
            browser.ask(&format!("{domain}.enable"), json!({}));
        }
        browser.ask(
            "Page.navigate",
            json!({ "url": format!("file://{}", page.display()) }),
        );
        browser.wait_until("document.querySelector('search:not([hidden])') !== null");
        browser
    }

    fn ask(&mut self, method: &str, params: Value) -> Value {
        self.last_id += 1;
        let mut request = json!({ "id": self.last_id, "method": method, "params": params });
        if let Some(session) = &self.session {
            request["sessionId"] = session.as_str().into();
        }
        write!(self.child.stdin.as_mut().unwrap(), "{request}\0").unwrap();
        loop {
            let mut message = Vec::new();
            self.answers.read_until(0, &mut message).unwrap();
            message.pop().expect("the browser has ended");
            let message: Value = serde_json::from_slice(&message).unwrap();
            if message["id"] == self.last_id {
                return message["result"].clone();
            }
            self.events.push(message);
        }
    }

    fn evaluate(&mut self, expression: &str) -> Value {
        let answer = self.ask(
            "Runtime.evaluate",
            json!({ "expression": expression, "returnByValue": true }),
        );
        answer["result"]["value"].clone()
    }

    fn wait_until(&mut self, condition: &str) {
        wait_for(condition, || {
            assert_eq!(
                self.count("Runtime.exceptionThrown"),
                0,
                "{:?}",
                self.events
            );
            self.evaluate(condition) == true
        });
    }

    fn press(&mut self, key: &str, text: &str) {
        self.ask(
            "Input.dispatchKeyEvent",
            json!({ "type": "keyDown", "key": key, "text": text }),
        );
        self.ask(
            "Input.dispatchKeyEvent",
            json!({ "type": "keyUp", "key": key }),
        );
    }

    fn count(&self, event: &str) -> usize {
        self.events
            .iter()
            .filter(|message| message["method"] == event)
            .count()
    }

    fn shown_rows(&mut self) -> Value {
        self.evaluate(
            "[...document.querySelectorAll('.row')].filter(row => row.checkVisibility())
                .map(row => row.querySelector('code').textContent.split('::').pop())",
        )
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        // It ends, with all its processes, when its pipe closes.
        drop(self.child.stdin.take());
        let _ = self.child.wait();
    }
}

pub fn the_report_works_from_the_keyboard_and_hostile_text_stays_text() {
    let fixture = Fixture::start("dual");
    let mock = Mock::on(&fixture.url, "tools/call", |request| {
        let result = json!({ "content": [{ "type": "text", "text": HOSTILE }], "isError": true, HOSTILE: "long" });
        Act::Json(
            200,
            request
                .result(result)
                .replace("\"long\"", "12345678901234567890123"),
        )
    });
    let workspace = Workspace::new();
    workspace.run(&format!("probe --url {}", mock.url)).exits(1);

    let mut browser = Browser::open(workspace.path("reports/probe/index.html"));
    assert_eq!(
        browser.shown_rows(),
        json!([
            "tool_call",
            "server_discover",
            "tools_list",
            "auth_negative"
        ])
    );
    browser.press("/", "/");
    browser.ask("Input.insertText", json!({ "text": "FAIL onerror" }));
    assert_eq!(browser.shown_rows(), json!(["tool_call"]));
    assert_eq!(
        browser.evaluate("document.querySelector('output').value"),
        "1 of 4"
    );

    // The first goes to the row, and the second opens it.
    browser.press("Enter", "\r");
    browser.press("Enter", "\r");
    browser.wait_until("document.querySelector('.cause .sides') !== null");
    let shown = browser.evaluate("document.querySelector('.cause .sides').innerText");
    let shown = shown.as_str().unwrap();
    assert!(shown.contains(r#""message": "cf-integration""#), "{shown}");
    assert!(
        shown.contains("</script><img src=x") && shown.contains(r"<script>\u{202e}"),
        "{shown}"
    );
    assert!(shown.contains("12345678901234567890123"), "{shown}");

    assert_eq!(
        browser.evaluate("document.title"),
        "Failed: cf-integration probe"
    );
    assert_eq!(browser.evaluate("document.images.length"), 0);
    assert_eq!(
        browser.count("Network.requestWillBeSent"),
        1,
        "only the page itself"
    );
    assert_eq!(browser.count("Log.entryAdded"), 0, "{:?}", browser.events);

    let phone = json!({ "width": 360, "height": 640, "deviceScaleFactor": 1, "mobile": false });
    browser.ask("Emulation.setDeviceMetricsOverride", phone);
    assert_eq!(
        browser.evaluate("document.documentElement.scrollWidth <= innerWidth"),
        true
    );
}
