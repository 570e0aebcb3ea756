//! The paths and credentials with which clients reach a lane of the project file.

use std::collections::BTreeMap;

use super::entry::{LaneEntry, Text};
use super::gateway_address;
use super::placeholders::{Placeholders, at_line_of};
use crate::error::{Result, usage};
use crate::lane::{Layout, Route, Template};

pub struct Routes {
    pub usual: Route,
    pub identities: BTreeMap<String, Route>,
    pub layouts: BTreeMap<Layout, Route>,
    pub credentials: Vec<(String, Template)>,
}

pub fn of(entry: &LaneEntry, placeholders: &mut Placeholders) -> Result<Routes> {
    let mut credentials = Vec::new();
    let mut secret_for = |name: String, value: &Text| -> Result<String> {
        credentials.push((name.clone(), placeholders.in_value(value)?));
        Ok(name)
    };

    let mut secret_headers = Vec::new();
    for (header, value) in &entry.headers {
        secret_headers.push((
            header.clone(),
            secret_for(format!("header {header}"), value)?,
        ));
    }
    let bearer = entry
        .bearer
        .as_ref()
        .map(|value| secret_for("bearer".into(), value));
    let usual = Route {
        at: gateway_address(),
        path: entry
            .path
            .as_ref()
            .map_or(Ok("/mcp".into()), checked_path)?,
        bearer: bearer.transpose()?,
        secret_headers,
        backend_headers: Vec::new(),
        retries_early_forbidden: false,
        refused_methods: Vec::new(),
        tools: Vec::new(),
        prefix: entry.prefix.clone(),
        second_prefix: None,
    };

    let mut identities = BTreeMap::new();
    for (name, value) in &entry.identities {
        let route = Route {
            bearer: Some(secret_for(format!("bearer of {name}"), value)?),
            ..usual.clone()
        };
        identities.insert(name.clone(), route);
    }
    Ok(Routes {
        layouts: layouts(entry, &usual)?,
        usual,
        identities,
        credentials,
    })
}

fn layouts(entry: &LaneEntry, usual: &Route) -> Result<BTreeMap<Layout, Route>> {
    let mut routes = BTreeMap::new();
    for (layout, spanned) in &entry.layouts {
        let own = &spanned.value;
        if own.second_prefix.is_some() != (*layout == Layout::TwoBackends) {
            return Err(at_line_of(spanned)(usage!(
                "`two-backends` needs a `second-prefix`, and no other layout takes one"
            )));
        }
        let route = Route {
            path: checked_path(&own.path)?,
            prefix: own.prefix.clone().unwrap_or(entry.prefix.clone()),
            second_prefix: own.second_prefix.clone(),
            ..usual.clone()
        };
        routes.insert(*layout, route);
    }
    Ok(routes)
}

pub fn checked_path(path: &Text) -> Result<String> {
    if !path.value.starts_with('/') {
        return Err(at_line_of(path)(usage!(
            "the path `{}` does not start with a slash",
            path.value
        )));
    }
    Ok(path.value.clone())
}
