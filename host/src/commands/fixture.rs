use std::net::{IpAddr, Ipv4Addr};

use super::help::examples;
use crate::error::Result;
use crate::fixture::{self, Era};
use crate::interrupt;
use crate::output::text;
use crate::stack::UPSTREAM_VARIABLE;
use crate::target::DEFAULT_TIMEOUT;
use wire::Endpoint;
use wire::http;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Serve until interrupted, and print the URL
    #[command(after_help = examples!["fixture serve --port 3000", "fixture serve --stdio"])]
    Serve {
        /// 0 takes a free one
        #[arg(long, default_value_t = 0)]
        port: u16,
        /// The revisions that /mcp speaks
        #[arg(long, value_enum, ignore_case = true, default_value_t = Era::Dual)]
        era: Era,
        /// The address to listen on
        #[arg(long, default_value_t = Ipv4Addr::LOCALHOST.into())]
        host: IpAddr,
        /// A name that clients may use for it, besides loopback's (can be repeated)
        #[arg(long, value_name = "NAME")]
        allow_host: Vec<String>,
        /// Speak on the standard input and output, until the input ends
        #[arg(long, conflicts_with_all = ["port", "host", "allow_host"])]
        stdio: bool,
    },
}

pub async fn run(
    Command::Serve {
        port,
        era,
        host,
        mut allow_host,
        stdio,
    }: Command,
) -> Result<()> {
    if stdio {
        return fixture::serve_stdio(era).await;
    }
    let replacement = std::env::var(UPSTREAM_VARIABLE)
        .ok()
        .map(|url| replacement(&url));
    // The URL that is printed must work.
    allow_host.push(if host.is_ipv6() {
        format!("[{host}]")
    } else {
        host.to_string()
    });
    let (address, server) = fixture::start(host, port, era, allow_host, replacement.transpose()?)?;
    text::print(&format!("http://{address}/mcp\n"))?;
    tokio::spawn(server);
    // This is its usual end, so it leaves no error in the log.
    std::process::exit(interrupt::signal().await.exit.code().into())
}

fn replacement(url: &str) -> Result<Endpoint> {
    Ok(Endpoint::new(http::parse_url(url)?, DEFAULT_TIMEOUT)?)
}
