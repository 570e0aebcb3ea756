//! The rows of the generated calls: one for each tool that passes, and one for each cause.

use serde_json::{Value, json};
use wire::redact;

use super::Results;
use super::finding::Finding;
use crate::check::{Check, CheckId, Status};
use crate::details::Details;
use crate::gate::Subject;
use crate::invocation::shell_line;
use crate::output::text::counted;
use crate::symptom::Kind;

const LEFT_OUT: &str = "left-out";
const CHECK: &str = "calls";
const REMARKS_SHOWN: usize = 8;

pub struct Rows<'a> {
    subject: &'a mut Subject,
    call_command: &'a str,
}

/// Every row that a tool could have.
pub fn names(tool: &str) -> Vec<String> {
    let causes = Kind::ALL.map(|kind| cause_name(tool, kind));
    [tool.to_owned()].into_iter().chain(causes).collect()
}

fn cause_name(tool: &str, kind: Kind) -> String {
    format!("{tool}/{}", kind.name())
}

impl<'a> Rows<'a> {
    pub fn new(subject: &'a mut Subject, call_command: &'a str) -> Self {
        Self {
            subject,
            call_command,
        }
    }

    pub fn add_left_out(&mut self, tools: &[&str]) {
        if tools.is_empty() {
            return;
        }
        let reason = format!(
            "not declared read-only, and so not called unless --tool names them: {}",
            tools.join(", ")
        );
        self.subject
            .checks
            .push(Check::deselected(CheckId::new(LEFT_OUT, CHECK), reason));
    }

    pub fn add_skip(&mut self, tool: &str, reason: String) {
        self.add(Check::new(
            CheckId::new(tool, CHECK),
            Status::Skipped,
            reason,
        ));
    }

    /// `kinds` are the causes that were looked for.
    pub fn add_results(&mut self, tool: &str, results: Results, kinds: &[Kind]) {
        let selected = self.subject.selected.get_or_insert_default();
        selected.extend(kinds.iter().map(|kind| cause_name(tool, *kind)));

        // A failure has its own row, so the tool's pass is neither made nor missed.
        if results
            .findings
            .iter()
            .all(|finding| finding.symptom.kind.is_advice())
        {
            self.add_pass(tool, &results);
        }
        for finding in results.findings {
            self.add_finding(tool, finding);
        }
    }

    fn add(&mut self, check: Check) {
        let selected = self.subject.selected.get_or_insert_default();
        selected.insert(check.id.scenario.clone());
        self.subject.checks.push(check);
    }

    fn add_pass(&mut self, tool: &str, results: &Results) {
        let calls = results.valid_calls + results.invalid_calls;
        if results.successes == 0 {
            let failure = results.first_failure.as_deref().unwrap_or("nothing");
            let reason = format!(
                "no valid call gave a result, so a scenario with real arguments is needed. The first got {failure}"
            );
            return self.add_skip(tool, reason);
        }
        let mut parts = vec![format!(
            "{} ({} valid, of which {} gave a result)",
            counted(calls, "call"),
            results.valid_calls,
            results.successes
        )];
        parts.extend_from_slice(&results.remarks);
        self.add(Check::new(
            CheckId::new(tool, CHECK),
            Status::Success,
            parts.join("; "),
        ));
    }

    fn add_finding(&mut self, tool: &str, finding: Finding) {
        let kind = finding.symptom.kind;
        let name = cause_name(tool, kind);
        let mut lines = vec![
            finding.symptom.in_words(),
            format!(
                "arguments {}",
                redact::excerpt(finding.arguments.to_string(), 300)
            ),
        ];
        lines.extend(finding.remarks.iter().take(REMARKS_SHOWN).cloned());
        if finding.remarks.len() > REMARKS_SHOWN {
            lines.push(format!(
                "and {} more",
                finding.remarks.len() - REMARKS_SHOWN
            ));
        }

        let mut details = Details::from(finding.transcript);
        // One call alone does not show what two at once do.
        if !finding.needs_two_callers {
            let arguments = finding.arguments.to_string();
            let call = shell_line(["--kind", "tool", "--args", &arguments, "--", tool]);
            details.repeat = Some(format!("{} {call}", self.call_command));
            details
                .sources
                .push(scenario(tool, kind, &finding.arguments));
        }
        self.subject.details.entry(name.clone()).or_insert(details);

        let status = if kind.is_advice() {
            Status::Warning
        } else {
            Status::Failure
        };
        let check = Check::new(CheckId::new(&name, CHECK), status, lines.join("\n"));
        self.add(check.with_fault(finding.symptom.in_words()));
    }
}

/// A file that fails until the fault is mended. JSON is YAML too, and needs no other quoting.
fn scenario(tool: &str, kind: Kind, arguments: &Value) -> String {
    let name = json!(format!("{tool} {}", kind.name()));
    let input = json!({ "name": tool, "arguments": arguments }).to_string();
    let status = if kind == Kind::AcceptsInvalid {
        "refused"
    } else {
        "handled"
    };
    let lines = [
        "# A scenario to keep:".into(),
        "scenarios:".into(),
        format!("  - name: {name}"),
        "    steps:".into(),
        "      - op: ToolsCall".into(),
        format!("        input: {}", input.replace("${", "$${")),
        format!("        expect: {{ status: {status} }}"),
    ];
    lines.join("\n")
}
