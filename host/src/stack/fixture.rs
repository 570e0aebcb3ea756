//! The fixture as a service of every stack.

use url::Url;

use super::site::fixture_address;
use super::{FIXTURE, MAIN_PORT};
use crate::error::{Context, Result};
use crate::http;
use crate::plugin::wit::plans::{Executable, Piece, Program, Ready, Service};
use crate::settings::Settings;

/// The service that `CF_FIXTURE_COMMAND` starts.
pub const UPSTREAM: &str = "fixture-command";
/// Has `fixture serve` pass requests on to this URL, once it has applied the era.
pub const UPSTREAM_VARIABLE: &str = "CF_FIXTURE_FORWARD_TO";

#[derive(Debug)]
pub enum FixtureSource {
    Own,
    Url(Url),
    Command { line: String, url: String },
}

impl FixtureSource {
    pub fn from_settings(settings: &Settings) -> Result<Self> {
        let url = settings.get("CF_FIXTURE_URL");
        let parse = |url: &str| {
            http::parse_url(&url.replace("{port}", "1"))
                .map_err(|error| error.within("CF_FIXTURE_URL"))
        };
        Ok(match (settings.get("CF_FIXTURE_COMMAND"), url.map(parse).transpose()?) {
            (Some(line), _) => Self::Command {
                line: line.into(),
                url: url.unwrap_or("http://127.0.0.1:{port}/mcp").into(),
            },
            (None, Some(url)) => Self::Url(url),
            (None, None) => Self::Own,
        })
    }

    /// For the record of what was tested. A command line may hold a secret, so it is left out.
    pub fn version(&self) -> String {
        match self {
            Self::Own => format!("cf-integration {}", env!("CARGO_PKG_VERSION")),
            Self::Url(url) => http::label(url).into(),
            Self::Command { .. } => "CF_FIXTURE_COMMAND".into(),
        }
    }
}

pub fn service() -> Result<Service> {
    let command =
        std::env::current_exe().context("cannot find this program")?.display().to_string();
    let words = ["fixture", "serve", "--port"].map(|word| Piece::Text(word.into()));
    Ok(Service {
        name: FIXTURE.into(),
        program: Program::Executable(Executable {
            command,
            conda_package: None,
            hint: "install it again".into(),
        }),
        args: words
            .into_iter()
            .chain([Piece::Port(fixture_address())])
            .map(|piece| vec![piece])
            .collect(),
        env: Vec::new(),
        files: Vec::new(),
        ports: vec![MAIN_PORT.into()],
        after: Vec::new(),
        ready: Ready::Listens,
    })
}
