//! The user's browser, and the address on loopback to which it comes back.

use std::net::Ipv4Addr;
use std::time::Duration;

use tokio::net::TcpListener;
use tokio::sync::mpsc;
use url::Url;
use wire::http::{self, StatusCode};

use crate::error::{Result, failure};
use crate::output::progress;
use crate::output::text::printable;
use crate::process;

const PATH: &str = "/callback";
const TIME_LIMIT: Duration = Duration::from_secs(5 * 60);

pub struct Callback {
    listener: TcpListener,
    pub url: Url,
}

impl Callback {
    /// Port 0 takes a free one.
    pub fn listen(port: u16) -> Result<Self> {
        let (listener, address) = http::bind(Ipv4Addr::LOCALHOST, port)?;
        Ok(Self {
            listener,
            url: http::loopback_url(address.port(), PATH),
        })
    }

    /// Sends the user to `page`, and gives the URL that they come back with.
    pub async fn visit(self, page: &Url) -> Result<Url> {
        let state = parameter(page, "state");
        let (sender, mut returns) = mpsc::unbounded_channel();
        let own = self.url;
        let server = http::serve(self.listener, move |request| {
            let mut url = own.clone();
            url.set_query(request.uri().query());
            // Any page can send the browser here, and must not be able to end the login.
            let reply = if request.uri().path() == PATH && parameter(&url, "state") == state {
                let _ = sender.send(url);
                http::reply(
                    StatusCode::OK,
                    "text/plain",
                    "You can close this page, and go back to the terminal.\n",
                )
            } else {
                http::reply(StatusCode::NOT_FOUND, "text/plain", "not found")
            };
            async { Ok(reply) }
        });
        // It goes on until the command ends, so that the browser gets its page.
        tokio::spawn(server);

        progress::line(format_args!(
            "To log in, open this address:\n{}",
            printable(page.as_str())
        ));
        open(page);
        match tokio::time::timeout(TIME_LIMIT, returns.recv()).await {
            Ok(Some(url)) => Ok(url),
            _ => Err(failure!(
                "nobody has logged in within {}",
                humantime::format_duration(TIME_LIMIT)
            )),
        }
    }
}

pub fn parameter(url: &Url, name: &str) -> Option<String> {
    url.query_pairs()
        .find(|(own, _)| own == name)
        .map(|(_, value)| value.into_owned())
}

/// The address has been printed, so a browser that does not start is no error. One that does is
/// the user's, and is left running.
fn open(page: &Url) {
    let named = std::env::var("BROWSER")
        .ok()
        .and_then(|line| shlex::split(&line));
    let Some([program, arguments @ ..]) = named.as_deref() else {
        let page = page.to_string();
        tokio::task::spawn_blocking(move || webbrowser::open(&page));
        return;
    };
    let mut command = process::inheriting(program);
    command.args(
        arguments
            .iter()
            .map(|argument| argument.replace("%s", page.as_str())),
    );
    if !arguments.iter().any(|argument| argument.contains("%s")) {
        command.arg(page.as_str());
    }
    let null = std::process::Stdio::null;
    if let Err(error) = command.stdin(null()).stdout(null()).stderr(null()).spawn() {
        crate::events::note(format!("BROWSER cannot be started: {error}"));
    }
}
