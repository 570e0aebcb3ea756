//! The values of `Host` and `Origin` that the data plane accepts.

use cf_integration_sdk::lane::{Address, Context, Template};
use cf_integration_sdk::{Result, json, text};
use contextforge::invalid;

use crate::nginx::NGINX;

const HOSTS: &str = "CF_DATAPLANE_MCP_ALLOWED_HOSTS";
const ORIGINS: &str = "CF_DATAPLANE_MCP_ALLOWED_ORIGINS";
const OWN_NAMES: [&str; 2] = ["127.0.0.1", "localhost"];

/// The user's lists. Without one, it is nginx's own addresses.
pub struct Allowed<'a> {
    hosts: Option<&'a str>,
    origins: Option<&'a str>,
}

impl<'a> Allowed<'a> {
    pub fn read(context: &'a Context) -> Self {
        Self {
            hosts: context.setting(HOSTS),
            origins: context.setting(ORIGINS),
        }
    }

    /// With commas between them.
    pub fn hosts(&self) -> Template {
        self.hosts
            .map_or_else(|| own(|name| format!("{name}:"), ""), |list| text![list])
    }

    /// With commas between them.
    pub fn origins(&self) -> Template {
        self.origins.map_or_else(
            || own(|name| format!("http://{name}:"), ""),
            |list| text![list],
        )
    }

    /// As the data plane's global configuration.
    pub fn as_json(&self) -> Result<Template> {
        let hosts = match self.hosts {
            Some(list) => text![
                items(list)
                    .map(host_as_json)
                    .collect::<Result<Vec<_>>>()?
                    .join(",")
            ],
            None => own(|name| format!(r#"{{"hostname":"{name}","port":"#), "}"),
        };
        let origins = match self.origins {
            Some(list) => {
                text![Vec::from_iter(items(list).map(|url| json!(url).to_string())).join(",")]
            }
            None => own(|name| format!(r#""http://{name}:"#), "\""),
        };
        Ok([
            text![r#"{"mcp_allowed_hosts":["#],
            hosts,
            text![r#"],"mcp_allowed_origins":["#],
            origins,
            // Builds differ in their default.
            text![r#"],"mcp_standard_header_max_total_bytes":65536}"#],
        ]
        .concat())
    }
}

/// An item for each of nginx's names, made of the text before and after its port.
fn own(before: impl Fn(&str) -> String, after: &str) -> Template {
    let item = |name| text![before(name), Address::of(NGINX).public_port(), after];
    OWN_NAMES.map(item).join(&text![","][..])
}

fn items(list: &str) -> impl Iterator<Item = &str> {
    list.split(',')
        .map(str::trim)
        .filter(|item| !item.is_empty())
}

fn host_as_json(host: &str) -> Result<String> {
    let (name, port) = match host.rsplit_once(':') {
        Some((name, port)) if !host.ends_with(']') => (name, port),
        _ => (host, "80"),
    };
    let port: u16 = port
        .parse()
        .map_err(|_| invalid(HOSTS, host, "a list of host:port"))?;
    Ok(json!({ "hostname": name, "port": port }).to_string())
}
