//! The rules that a lane's plan must keep, checked before anything starts.

use std::collections::BTreeSet;

use super::{FIXTURE, MAIN_PORT};
use crate::dotenv;
use crate::lane::Runtime;
use crate::lane::{Origin, Piece, Plan, Ready, Service};
use crate::plugin::is_plain_name;

/// The first rule that the plan breaks.
pub fn check(plan: &Plan, runtime: Runtime) -> Result<(), String> {
    let upper_case_name = |name: &str| dotenv::is_name(name) && name == name.to_uppercase();
    if let Some(secret) = plan
        .secrets
        .iter()
        .find(|secret| !upper_case_name(&secret.name))
    {
        return Err(format!(
            "the secret `{}` is not named like a variable",
            secret.name
        ));
    }
    let built = plan
        .services
        .iter()
        .filter_map(|service| match &service.image.as_ref()?.origin {
            Origin::Built(build) => Some(&build.from),
            _ => None,
        });
    if let Some(checkout) = built
        .chain(plan.live.as_ref().map(|live| &live.checkout))
        .find(|checkout| !is_plain_name(&checkout.name))
    {
        return Err(format!(
            "the checkout `{}` has no plain name",
            checkout.name
        ));
    }
    let mut earlier = BTreeSet::from([FIXTURE]);
    for service in &plan.services {
        let name = service.name.as_str();
        check_service(plan, service, &earlier)
            .map_err(|broken| format!("the service `{name}` {broken}"))?;
        let ports_in_image = service.image.as_ref().map(|image| image.ports.len());
        if runtime == Runtime::Docker && ports_in_image != Some(service.ports.len()) {
            return Err(format!(
                "the service `{name}` has no image with a number for each port, which Docker needs"
            ));
        }
        earlier.insert(name);
    }
    Ok(())
}

fn check_service(plan: &Plan, service: &Service, earlier: &BTreeSet<&str>) -> Result<(), String> {
    if !is_plain_name(&service.name)
        || service.name.starts_with(FIXTURE)
        || earlier.contains(service.name.as_str())
    {
        return Err("needs a name of its own, in lower-case letters, digits and hyphens".into());
    }
    if service.ports.is_empty() && !service.is_job() {
        return Err("has no port".into());
    }
    if !service.ports.is_empty() && service.is_job() {
        return Err("is a job, and has a port".into());
    }
    if let Some(owner) = service
        .image
        .as_ref()
        .and_then(|image| image.network_of.as_deref())
        && !earlier.contains(owner)
    {
        return Err(format!(
            "shares the network of `{owner}`, which does not come before it"
        ));
    }
    if let Some(other) = service
        .after
        .iter()
        .find(|other| !earlier.contains(other.as_str()))
    {
        return Err(format!(
            "starts after `{other}`, which does not come before it"
        ));
    }
    if matches!(&service.ready, Ready::Answers(path) if !path.starts_with('/')) {
        return Err("has a readiness path that does not start with a slash".into());
    }
    let stays_inside = |name: &str| {
        !name.starts_with('.')
            && dotenv::is_name(&format!("_{}", name.replace(['.', '-'], "_")))
            && !name.is_empty()
    };
    if let Some((name, _)) = service.files.iter().find(|(name, _)| !stays_inside(name)) {
        return Err(format!(
            "has the file `{name}`, which is not a plain file name"
        ));
    }
    if let Some((name, _)) = service.env.iter().find(|(name, _)| !dotenv::is_name(name)) {
        return Err(format!("sets `{name}`, which is not a variable name"));
    }
    if service
        .args
        .iter()
        .flatten()
        .any(|piece| matches!(piece, Piece::Secret(_)))
    {
        return Err("has a secret in an argument, where any user could read it".into());
    }

    let named = service
        .env
        .iter()
        .chain(&service.files)
        .map(|(_, template)| template);
    for piece in service.args.iter().chain(named).flatten() {
        match piece {
            Piece::Host(to) | Piece::Port(to) | Piece::PublicPort(to) | Piece::PublicUrl(to) => {
                let planned = plan
                    .services
                    .iter()
                    .any(|other| other.name == to.service && other.ports.contains(&to.port));
                if !planned && (to.service != FIXTURE || to.port != MAIN_PORT) {
                    return Err(format!(
                        "refers to the unknown port `{}` of `{}`",
                        to.port, to.service
                    ));
                }
            }
            Piece::File(name) if !service.files.iter().any(|(own, _)| own == name) => {
                return Err(format!("refers to the unknown file `{name}`"));
            }
            _ => {}
        }
    }
    Ok(())
}
