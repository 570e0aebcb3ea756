//! A probe: it talks MCP to the target, and reports a row for each check.

use cf_integration_sdk::probe::{Client, Context, Probe, report};
use cf_integration_sdk::{Result, Status, export_probe};

pub struct Checks;

export_probe!(Checks);

impl Probe for Checks {
    fn run(_: &Context) -> Result<()> {
        // `?` is for a target that cannot be tested. One that answers wrongly gets a failed check.
        let reply = Client::new(false).handshake()?;
        match reply.result() {
            Some(result) if result["capabilities"].is_object() => {
                report("handshake", Status::Success, "")
            }
            _ => report("handshake", Status::Failure, reply.summary),
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use cf_integration_sdk::{json, testing};

    use super::*;

    #[test]
    fn a_handshake_passes_with_capabilities_and_fails_without() {
        for result in [json!({ "capabilities": {} }), json!({})] {
            testing::answer_mcp(move |_, _| Ok(result.clone()));
            Checks::run(&testing::probe_context()).unwrap();
        }
        let statuses: Vec<_> = testing::checks().iter().map(|check| check.status).collect();
        assert_eq!(statuses, [Status::Success, Status::Failure]);
    }
}
