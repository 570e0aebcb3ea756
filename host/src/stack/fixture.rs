//! The fixture as a service of every stack.

use url::Url;

use super::deployment::{HOST_FROM_CONTAINER, fixture_address};
use super::docker::fixture_image;
use super::{FIXTURE, MAIN_PORT};
use crate::error::{Context, Result, usage};
use crate::lane::Runtime;
use crate::lane::{Executable, Image, Launch, Origin, Piece, Program, Pull, Ready, Service};
use crate::settings::Settings;
use wire::http;

/// The services that `CF_FIXTURE_COMMAND` and `CF_FIXTURE_IMAGE` start.
pub const COMMAND_SERVICE: &str = "fixture-command";
const IMAGE_SERVICE: &str = "fixture-image";
/// Has `fixture serve` pass requests on to this URL, once it has applied the era.
pub const UPSTREAM_VARIABLE: &str = "CF_FIXTURE_FORWARD_TO";
/// Another fixture speaks all that it can. Ours stands in front of it, and applies the era.
pub const ERA_VARIABLE: (&str, &str) = ("MCP_CONFORMANCE_SERVER_ERA", "dual");

/// Elsewhere this program does not run in a container, but containers can reach loopback.
pub const RUNS_IN_CONTAINERS: bool = cfg!(target_os = "linux");

#[derive(Clone, Debug)]
pub enum FixtureSource {
    Own,
    Url(Url),
    Command { line: String, url: String },
    Image(String),
}

impl FixtureSource {
    pub fn from_settings(settings: &Settings, runtime: Runtime) -> Result<Self> {
        let url = settings.get("CF_FIXTURE_URL");
        let parse = |url: &str| {
            http::parse_url(&url.replace("{port}", "1"))
                .map_err(|fault| fault.within("CF_FIXTURE_URL"))
        };
        let source = match (
            settings.get("CF_FIXTURE_IMAGE"),
            settings.get("CF_FIXTURE_COMMAND"),
            url.map(parse).transpose()?,
        ) {
            (None, None, None) => Self::Own,
            (None, None, Some(url)) => Self::Url(url),
            (None, Some(line), _) => Self::Command {
                line: line.into(),
                url: url.unwrap_or("http://127.0.0.1:{port}/mcp").into(),
            },
            (Some(image), None, None) => Self::Image(image.into()),
            (Some(_), ..) => {
                return Err(usage!(
                    "CF_FIXTURE_IMAGE excludes CF_FIXTURE_COMMAND and CF_FIXTURE_URL"
                ));
            }
        };
        let in_container = runtime == Runtime::Docker && RUNS_IN_CONTAINERS;
        match &source {
            Self::Image(_) if !in_container => Err(usage!(
                "CF_FIXTURE_IMAGE needs the docker runtime, on Linux"
            )
            .hint("start the image yourself, and set CF_FIXTURE_URL")),
            Self::Command { .. } if in_container => Err(usage!(
                "containers cannot reach CF_FIXTURE_COMMAND on loopback"
            )
            .hint("set CF_FIXTURE_IMAGE")),
            Self::Url(url) if in_container && http::is_loopback(url) => {
                Err(usage!("containers cannot reach CF_FIXTURE_URL on loopback")
                    .hint("set CF_FIXTURE_IMAGE"))
            }
            _ => Ok(source),
        }
    }

    /// For the record of what was tested. A command line may hold a secret, so it is left out.
    pub fn version(&self) -> String {
        match self {
            Self::Own => format!("cf-integration {}", env!("CARGO_PKG_VERSION")),
            Self::Url(url) => http::label(url).into(),
            Self::Command { .. } => "CF_FIXTURE_COMMAND".into(),
            Self::Image(image) => image.clone(),
        }
    }

    /// Our fixture, and the image behind it if there is one.
    pub fn services(&self) -> Result<Vec<Service>> {
        let command = std::env::current_exe()
            .context("cannot find this program")?
            .display()
            .to_string();
        let text = |word: &str| vec![Piece::Text(word.into())];
        let words = [
            "fixture",
            "serve",
            "--allow-host",
            FIXTURE,
            "--allow-host",
            HOST_FROM_CONTAINER,
        ]
        .map(text);
        let address = [
            text("--host"),
            vec![Piece::BindHost],
            text("--port"),
            vec![Piece::Port(fixture_address())],
        ];
        let mut own = Service {
            program: Some(Program::Executable(Executable {
                command,
                conda_package: None,
                hint: "install it again".into(),
            })),
            args: words.into_iter().chain(address).collect(),
            ..container(
                FIXTURE,
                fixture_image::reference()?,
                Launch::Command(fixture_image::PROGRAM.into()),
                8080,
            )
        };
        let (upstream, behind) = match self {
            Self::Url(url) => (Some(url.as_str()), None),
            Self::Image(image) => {
                let env = [("PORT", "3000"), ERA_VARIABLE]
                    .map(|(name, value)| (name.into(), text(value)))
                    .into();
                let mut behind = container(IMAGE_SERVICE, image.clone(), Launch::AsBuilt, 3000);
                behind.env = env;
                // A fixture may accept no Host but localhost.
                if let Some(image) = &mut behind.image {
                    image.network_of = Some(FIXTURE.into());
                }
                (Some("http://localhost:3000/mcp"), Some(behind))
            }
            _ => (None, None),
        };
        own.env
            .extend(upstream.map(|url| (UPSTREAM_VARIABLE.into(), text(url))));
        Ok([own].into_iter().chain(behind).collect())
    }
}

fn container(name: &str, reference: String, launch: Launch, port: u16) -> Service {
    let origin = Origin::Pulled(Pull::Missing);
    let image = Image {
        reference,
        origin,
        platform: None,
        launch,
        ports: vec![port],
        data_path: None,
        health: Vec::new(),
        resources: None,
        network_of: None,
    };

    Service {
        name: name.into(),
        program: None,
        image: Some(image),
        args: Vec::new(),
        env: Vec::new(),
        files: Vec::new(),
        ports: vec![MAIN_PORT.into()],
        after: Vec::new(),
        ready: Ready::Listens,
        asks_help: false,
        starts_in_project: false,
    }
}
