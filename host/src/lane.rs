//! What a lane is made of. `wit/lane.wit` explains each field, and `plugin::convert` fills them.
//!
//! Those with serde derives are stored in `stack.json`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The lane that the others are held against.
pub const DIRECT_LANE: &str = "fixture-direct";
/// Among the versions: the kind of build that a lane's gateway is.
pub const VARIANT_PART: &str = "variant";
/// The lane of a command that names none.
pub const DEFAULT_LANE: &str = "dataplane";
/// The gateway's lane that installs all that it needs.
pub const SELF_SUFFICIENT_LANE: &str = "controlplane";
/// The name of a `--url` target in files and rows.
pub const URL_LANE: &str = "url";
/// That of a `--stdio` target.
pub const STDIO_LANE: &str = "stdio";
/// Begins that of a server from a file.
pub const SERVER_MARK: char = '@';

pub fn is_gateway(name: &str) -> bool {
    name != DIRECT_LANE && !is_server(name)
}

/// Whether a name in files and rows is that of a server, and not of a lane.
pub fn is_server(name: &str) -> bool {
    name == URL_LANE || name == STDIO_LANE || name.starts_with(SERVER_MARK)
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Runtime {
    Process,
    Docker,
    Attach,
}

impl Runtime {
    pub fn name(self) -> &'static str {
        match self {
            Self::Process => "process",
            Self::Docker => "docker",
            Self::Attach => "attach",
        }
    }
}

/// What the traffic needs behind the gateway.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Traffic {
    Fixture,
    Any,
    LiveSuites,
}

/// A named port of a service.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Address {
    pub service: String,
    pub port: String,
}

/// Text, or a placeholder that the host fills in.
#[derive(Clone, Debug, PartialEq)]
pub enum Piece {
    Text(String),
    Secret(String),
    PublicKey(String),
    KeySet(String),
    BindHost,
    Host(Address),
    Port(Address),
    PublicPort(Address),
    FixtureUrl,
    PublicUrl(Address),
    File(String),
    DataDir,
    WorkDir,
}

pub type Template = Vec<Piece>;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Executable {
    pub command: String,
    pub conda_package: Option<String>,
    pub hint: String,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct PythonPackage {
    pub name: String,
    pub extras: Vec<String>,
    pub source: String,
    pub constraints: String,
    pub python: String,
    pub command: String,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Program {
    Executable(Executable),
    Python(PythonPackage),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Checkout {
    pub repository: String,
    pub reference: Option<String>,
    pub folder: Option<String>,
    pub name: String,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Pull {
    Always,
    Missing,
    Never,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Rebuild {
    WhenCommitChanges,
    Always,
    Never,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Build {
    pub from: Checkout,
    pub dockerfile: String,
    pub rebuild: Rebuild,
}

/// Where an image comes from.
#[derive(Clone, Debug, PartialEq)]
pub enum Origin {
    Pulled(Pull),
    LatestCommit(Checkout, Pull),
    Built(Build),
}

/// What gets a service's arguments in its container.
#[derive(Clone, Debug)]
pub enum Launch {
    AsBuilt,
    EntryPoint,
    Command(String),
}

#[derive(Clone, Debug)]
pub struct Image {
    pub reference: String,
    pub origin: Origin,
    pub platform: Option<String>,
    pub launch: Launch,
    pub ports: Vec<u16>,
    pub data_path: Option<String>,
    pub health: Vec<String>,
    pub resources: Option<String>,
    pub network_of: Option<String>,
}

#[derive(Clone, Debug)]
pub enum Ready {
    Listens,
    Answers(String),
    Exits,
}

#[derive(Clone, Debug)]
pub struct Service {
    pub name: String,
    pub program: Option<Program>,
    pub image: Option<Image>,
    pub args: Vec<Template>,
    pub env: Vec<(String, Template)>,
    pub files: Vec<(String, Template)>,
    pub ports: Vec<String>,
    pub after: Vec<String>,
    pub ready: Ready,
    pub asks_help: bool,
    /// As a process it starts in the project's folder, where the user's relative paths are from.
    pub starts_in_project: bool,
}

impl Service {
    pub fn is_job(&self) -> bool {
        matches!(self.ready, Ready::Exits)
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum SecretKind {
    Hex,
    Password,
    RsaKey,
}

/// A secret that the host generates.
#[derive(Clone)]
pub struct Generated {
    pub name: String,
    pub kind: SecretKind,
}

#[derive(Clone)]
pub struct LiveSuites {
    pub checkout: Checkout,
    /// Each group's name, and the make targets that it may have.
    pub groups: Vec<(String, Vec<String>)>,
    pub env: Vec<(String, Template)>,
}

#[derive(Clone, Default)]
pub struct Plan {
    pub services: Vec<Service>,
    pub secrets: Vec<Generated>,
    pub entry: Option<Address>,
    pub project: Option<String>,
    pub live: Option<LiveSuites>,
}

/// The URL and credential with which a client reaches a lane.
#[derive(Clone, Serialize, Deserialize)]
pub struct Route {
    pub at: Address,
    pub path: String,
    /// The name of a secret.
    pub bearer: Option<String>,
    /// Each further header, with the name of the secret that is its value.
    #[serde(default)]
    pub secret_headers: Vec<(String, String)>,
    #[serde(rename = "identity")]
    pub backend_headers: Vec<(String, String)>,
    #[serde(default)]
    pub retries_early_forbidden: bool,
    #[serde(default)]
    pub refused_methods: Vec<String>,
    #[serde(default)]
    pub tools: Vec<String>,
    #[serde(default)]
    pub prefix: String,
    #[serde(default)]
    pub second_prefix: Option<String>,
}

/// What a scenario may want behind the gateway, in place of the whole fixture.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Layout {
    TwoBackends,
    SomeTools,
}

impl Layout {
    pub fn name(self) -> &'static str {
        match self {
            Self::TwoBackends => "two-backends",
            Self::SomeTools => "some-tools",
        }
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Provisioned {
    pub state: String,
    pub versions: Vec<(String, String)>,
    #[serde(default)]
    pub remarks: Vec<(String, String)>,
    pub seat_for_each: bool,
    pub routes_anywhere: bool,
}

/// A server that the gateway is to call in place of the fixture.
pub struct Backend {
    pub url: String,
    pub tools: String,
}

/// A request to one of the lane's own services.
pub struct SetupRequest {
    pub to: Address,
    pub method: String,
    pub path: String,
    pub bearer: Option<String>,
    pub body: Option<String>,
    pub inject: Vec<(String, Template)>,
    pub capture: Vec<(String, String)>,
}

pub struct SetupReply {
    pub status: u16,
    pub body: String,
}

/// The reason for a skip.
pub const NEEDS_GATEWAY: &str = "it is for a lane with a gateway";
