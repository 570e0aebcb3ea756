//! Calling each tool that is safe to call, with arguments made from its schema.

mod caller;
mod choice;
mod crossing;
mod finding;
mod rows;
mod search;
mod shrinking;
mod timing;

use std::collections::BTreeSet;

use wire::Endpoint;

use self::caller::Caller;
use self::choice::Chosen;
pub use self::choice::ToolChoice;
use self::finding::Finding;
use self::rows::Rows;
use self::search::Search;
use crate::catalog::Inventory;
use crate::error::Result;
use crate::filter::Filter;
use crate::gate::Subject;
use crate::generate::{self, Generator};
use crate::output::progress;
use crate::symptom::Kind;
use crate::target::Target;

pub struct Options<'a> {
    pub choice: &'a ToolChoice,
    pub filter: &'a Filter,
    /// The most calls of each tool, if the user has chosen that.
    pub examples: Option<usize>,
    pub seed: u64,
    pub is_gentle: bool,
    /// Two callers, if there are any.
    pub identities: Option<[Identity; 2]>,
    /// A `call` command for this target, which lacks only the tool.
    pub call_command: String,
}

pub struct Identity {
    pub name: String,
    pub endpoint: Endpoint,
}

/// Gives `subject` the checks of each tool that was called, even if the run then breaks off.
pub async fn run(
    target: &Target,
    endpoint: &Endpoint,
    inventory: &Inventory,
    options: &Options<'_>,
    subject: &mut Subject,
) -> Result<()> {
    let (mut chosen, left_out) = options.choice.divide(inventory);
    chosen.retain(|tool| {
        rows::names(tool.name)
            .iter()
            .any(|name| options.filter.selects(name))
    });
    subject.selected = Some(BTreeSet::new());
    let mut rows = Rows::new(subject, &options.call_command);
    rows.add_left_out(&left_out);

    if chosen.is_empty() {
        return Ok(());
    }

    let mut caller = Caller::new(target, endpoint.clone(), inventory.conversation.clone());
    let calling = progress::live_step("Call the tools", async |spinner| {
        for tool in &chosen {
            spinner.update(&format!("Call {}", tool.name));
            let checking = check_tool(&mut caller, tool, options, &mut rows);
            checking
                .await
                .map_err(|error| error.within(format!("the tool `{}`", tool.name)))?;
        }
        Ok(())
    });
    let outcome = calling.await;
    caller.close().await;
    outcome
}

async fn check_tool(
    caller: &mut Caller<'_>,
    tool: &Chosen<'_>,
    options: &Options<'_>,
    rows: &mut Rows<'_>,
) -> Result<()> {
    let generating = generate::Options {
        seed: options.seed,
        boundary_limit: options.examples.unwrap_or(search::USUAL_BOUNDARY_LIMIT),
        is_gentle: options.is_gentle,
    };
    let generator = match Generator::new(tool.schema, generating) {
        Ok(generator) => generator,
        Err(reason) => {
            rows.add_skip(tool.name, reason);
            return Ok(());
        }
    };

    let mut search = Search::new(caller, tool.name, generator);
    let mut outcome = search.run(options.examples).await;
    let mut results = search.finish();
    let mut kinds = Vec::from(Kind::ALL);
    kinds.retain(|kind| *kind != Kind::OtherCaller);

    if outcome.is_ok()
        && tool.is_read_only
        && let Some(identities) = &options.identities
    {
        kinds.push(Kind::OtherCaller);
        outcome = crossing::check(caller, identities, tool.name, &mut results).await;
    }
    if outcome.is_ok() || !results.findings.is_empty() {
        rows.add_results(tool.name, results, &kinds);
    }
    outcome
}

/// What came of calling one tool.
#[derive(Default)]
struct Results {
    valid_calls: usize,
    invalid_calls: usize,
    /// How many valid calls gave a result that is no error.
    successes: usize,
    /// How many valid calls got "method not found".
    not_found: usize,
    /// What the first valid call that failed got instead.
    first_failure: Option<String>,
    /// The arguments of the first few successes.
    good_arguments: Vec<serde_json::Value>,
    /// What else a reader of its row should know.
    remarks: Vec<String>,
    findings: Vec<Finding>,
}
