//! The part `contract`: the catalog against the blessed one.

use std::path::PathBuf;

use super::parts::{Checker, NO_ITEMS, Outcome};
use super::verdicts::{UNNAMED_SERVER, Verdicts};
use crate::catalog::Contract;
use crate::check::{Check, CheckId, Status};
use crate::error::Result;
use crate::events;
use crate::gate::Gate;
use crate::lane::{self, SERVER_MARK};
use crate::output::text::counted;
use crate::part::Part;
use crate::plugin::{self, Kind};

pub async fn run(
    checker: &Checker<'_>,
    contract: &Contract,
    verdicts: &mut Verdicts<'_>,
) -> Result<Outcome> {
    let inventory = checker.inventory().await?;
    let gate = verdicts.gate;
    let destination = gate.destination(&contract.file).display().to_string();
    let blessed = contract.blessed.as_deref().unwrap_or_default();
    let own_check =
        |status, detail: String| Check::new(CheckId::new("blessed", "blessed"), status, detail);

    let mut subject = checker.subject(Part::Contract, "contract", &checker.revision);
    subject.checks = inventory.gaps();
    if !subject.checks.is_empty() {
        verdicts.forbid_bless();
    } else if inventory.items.is_empty() && blessed.is_empty() {
        return Ok(Outcome::Skipped(NO_ITEMS.into()));
    } else if gate.is_blessing() && !checker.plan.filter.is_set() {
        verdicts.bless_file(contract.file.clone(), Contract::render(&inventory.items)?);
        let detail = format!(
            "the catalog has {} to record",
            counted(inventory.items.len(), "item")
        );
        subject.checks.push(own_check(Status::Success, detail));
    } else if contract.blessed.is_some() {
        let plugin = checker.plugin(Kind::Contract, "mcp-contract")?;
        subject.checks = plugin::compare_catalogs(&plugin, blessed, &inventory.items).await?;
        if subject.checks.iter().any(|check| check.status.is_finding()) {
            events::note(format!(
                "if these changes are meant, --bless writes them to {destination}"
            ));
        }
    } else {
        let reason = format!("no catalog is blessed; --bless writes it to {destination}");
        if let Some(other) = under_another_name(gate, checker.target().name())? {
            events::note(format!(
                "{} is for a server that is named in another way. If it is this one, name it as \
                 you did then, or rename the file",
                other.display()
            ));
        }
        if !gate.demands_files() {
            return Ok(Outcome::Skipped(reason));
        }
        subject.checks.push(own_check(Status::Failure, reason));
    }
    verdicts.add_without_baseline(subject).await?;
    Ok(Outcome::Ran)
}

/// One server may be given by its command in one run, and by its name in the project file in the
/// next. Two targets of the project file are two servers.
fn under_another_name(gate: &Gate<'_>, target: &str) -> Result<Option<PathBuf>> {
    if !lane::is_server(target) {
        return Ok(None);
    }
    let is_named = target.starts_with(SERVER_MARK);
    for (name, path) in gate.files_in("contract")? {
        let is_other_way = if is_named {
            name == format!("{UNNAMED_SERVER}.json")
        } else {
            name.starts_with(SERVER_MARK)
        };
        if is_other_way {
            return Ok(Some(path));
        }
    }
    Ok(None)
}
