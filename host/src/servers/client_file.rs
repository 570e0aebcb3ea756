//! The file in which Claude, Cursor, VS Code or the Inspector keeps its servers.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use jsonc_parser::ast;
use jsonc_parser::common::Ranged;
use serde::Deserialize;
use serde_json::Value;

use super::references::{Input, References};
use super::{CommandLine, HttpServer, Program, Server, Transport, marked_name};
use crate::dotenv;
use crate::error::{Context, Result, usage};
use crate::files::{self, MIB};
use crate::settings::Settings;

/// Where the clients keep the servers. The last two are in VS Code's settings.
const PLACES: [&[&str]; 4] = [
    &["mcpServers"],
    &["servers"],
    &["mcp", "servers"],
    &["mcp.servers"],
];
/// A file in one of these is for the folder above.
const SETTINGS_FOLDERS: [&str; 2] = [".vscode", ".cursor"];

pub struct ClientFile {
    path: PathBuf,
    text: String,
    /// Only the chosen one is looked at, so that a fault in another does no harm.
    servers: Vec<Listed>,
    inputs: BTreeMap<String, Input>,
}

struct Listed {
    name: String,
    /// Its position in the text.
    start: usize,
    entry: Value,
}

/// Clients have many more keys, which say nothing of how a server is reached.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Entry {
    #[serde(rename = "type")]
    kind: Option<String>,
    command: Option<String>,
    args: Option<Vec<Scalar>>,
    env: Option<BTreeMap<String, Option<Scalar>>>,
    env_file: Option<String>,
    cwd: Option<String>,
    #[serde(alias = "serverUrl")]
    url: Option<String>,
    headers: Option<BTreeMap<String, Option<Scalar>>>,
}

/// People leave the quotes off a port or a flag.
#[derive(Deserialize)]
#[serde(try_from = "Value")]
struct Scalar(String);

impl TryFrom<Value> for Scalar {
    type Error = &'static str;

    fn try_from(value: Value) -> Result<Self, Self::Error> {
        match value {
            Value::String(text) => Ok(Self(text)),
            Value::Number(_) | Value::Bool(_) => Ok(Self(value.to_string())),
            _ => Err("each item of `args`, `env` and `headers` must be a string"),
        }
    }
}

impl ClientFile {
    pub fn read(path: &Path) -> Result<Self> {
        let text = files::read_text(path, 16 * MIB).map_err(|error| error.into_usage())?;
        Self::parse(text, path)
    }

    pub fn parse(text: String, path: &Path) -> Result<Self> {
        let parsed = jsonc_parser::parse_to_ast(&text, &Default::default(), &Default::default());
        let parsed = parsed.map_err(|error| {
            usage!(
                "{}:{}: {}",
                path.display(),
                error.line_display(),
                error.kind()
            )
        })?;
        let root = parsed.value.as_ref().and_then(ast::Value::as_object);

        let mut servers = Vec::new();
        let tables = PLACES.iter().filter_map(|keys| {
            keys.iter()
                .try_fold(root?, |object, key| object.get_object(key))
        });
        for property in tables.flat_map(|table| &table.properties) {
            servers.push(Listed {
                name: property.name.as_str().into(),
                start: property.start(),
                entry: property.value.clone().into(),
            });
        }
        if servers.is_empty() {
            return Err(usage!(
                "{} has no server under `mcpServers` or `servers`",
                path.display()
            ));
        }
        let inputs = root.map(inputs_of).unwrap_or_default();
        Ok(Self {
            path: path.into(),
            servers,
            inputs,
            text,
        })
    }

    /// The one of that name, or the only one.
    pub fn server(&self, name: Option<&str>, settings: &Settings) -> Result<Server> {
        let file = self.path.display();
        let names = self.servers.iter().map(|listed| listed.name.as_str());
        let chosen: Vec<_> = self
            .servers
            .iter()
            .filter(|listed| name.is_none_or(|name| listed.name == name))
            .collect();
        let listed = match (&chosen[..], name) {
            ([only], _) => only,
            ([], _) | (_, None) => {
                let error = match name {
                    Some(name) => {
                        usage!("{file} has no server called `{name}`").suggest(name, names)
                    }
                    None => usage!(
                        "{file} has several servers: {}",
                        Vec::from_iter(names).join(", ")
                    )
                    .hint("choose one with --server NAME"),
                };
                return Err(error);
            }
            ([_, twin, ..], Some(name)) => {
                return Err(usage!(
                    "{file}:{}: a second server is called `{name}`",
                    self.line_of(twin)
                ));
            }
        };
        let transport = self.transport(&listed.entry, settings);
        let place = format!(
            "{file}:{}: the server `{}`",
            self.line_of(listed),
            listed.name
        );
        let transport = transport.map_err(|error| error.within(place).into_usage())?;
        Ok(Server::new(&marked_name(&listed.name), transport))
    }

    fn line_of(&self, listed: &Listed) -> usize {
        self.text[..listed.start].matches('\n').count() + 1
    }

    fn workspace(&self) -> Result<PathBuf> {
        let mut folder = std::path::absolute(&self.path).at(&self.path)?;
        folder.pop();
        if SETTINGS_FOLDERS.iter().any(|name| folder.ends_with(name)) {
            folder.pop();
        }
        Ok(folder)
    }

    fn transport(&self, entry: &Value, settings: &Settings) -> Result<Transport> {
        // The library's message would quote a value, which may be a secret.
        if !entry.is_object() {
            return Err(usage!("it must be an object, with a `command` or a `url`"));
        }
        if let Some(key) = ["args", "env", "headers"]
            .into_iter()
            .find(|key| entry[key].is_string())
        {
            return Err(usage!(
                "`{key}` must be a list or an object, and not a string"
            ));
        }
        let entry = Entry::deserialize(entry).map_err(|error| usage!("{error}"))?;
        let workspace = self.workspace()?;
        let mut references = References {
            settings,
            workspace: &workspace,
            own: BTreeMap::new(),
            inputs: self.inputs.clone(),
        };
        if let Some(file) = &entry.env_file {
            let path = workspace.join(references.fill(file)?);
            if !path.is_file() {
                return Err(usage!("its `envFile` {} is not there", path.display()));
            }
            references.own = dotenv::read(&path)?;
        }
        let env = references.fill_each(&texts(entry.env))?;
        references.own.extend(env);

        let kind = entry
            .kind
            .unwrap_or_default()
            .to_lowercase()
            .replace(['-', '_'], "");
        match (kind.as_str(), entry.command, entry.url) {
            ("sse", ..) => Err(usage!(
                "it uses the HTTP+SSE transport of 2024-11-05, which is not supported"
            )),
            ("stdio", Some(program), _) | ("", Some(program), None) => {
                let arguments = entry.args.into_iter().flatten().map(|argument| argument.0);
                let words = [program]
                    .into_iter()
                    .chain(arguments)
                    .map(|word| references.fill(&word));
                let command = CommandLine::Words(words.collect::<Result<_>>()?);
                let cwd = workspace.join(references.fill(&entry.cwd.unwrap_or_default())?);
                Ok(Transport::Stdio(Program {
                    command,
                    env: references.own,
                    cwd: Some(cwd),
                }))
            }
            ("http" | "streamablehttp", _, Some(url)) | ("", None, Some(url)) => {
                Ok(Transport::Http(HttpServer {
                    url: references.fill(&url)?,
                    headers: references
                        .fill_each(&texts(entry.headers))?
                        .into_iter()
                        .collect(),
                    bearer_env: None,
                    program: None,
                }))
            }
            ("" | "stdio" | "http" | "streamablehttp", ..) => Err(usage!(
                "it needs either a `command` or a `url`, to suit any `type`"
            )),
            (other, ..) => Err(usage!("its `type` is `{other}`, and not `stdio` or `http`")),
        }
    }
}

fn texts(values: Option<BTreeMap<String, Option<Scalar>>>) -> BTreeMap<String, String> {
    values
        .into_iter()
        .flatten()
        .filter_map(|(name, value)| Some((name, value?.0)))
        .collect()
}

fn inputs_of(file: &ast::Object) -> BTreeMap<String, Input> {
    let holders = [Some(file), file.get_object("mcp")].into_iter().flatten();
    let lists = holders.filter_map(|holder| holder.get_array("inputs"));
    let entries = lists
        .flat_map(|list| &list.elements)
        .cloned()
        .map(Value::from);
    let read = |entry: Value| {
        let input = Input {
            default: entry["default"].as_str().map(String::from),
            is_password: entry["password"] == true,
        };
        Some((entry["id"].as_str()?.into(), input))
    };
    entries.filter_map(read).collect()
}
