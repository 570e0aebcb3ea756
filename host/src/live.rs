//! A gateway's own pytest suites, run from its checkout through make.

use std::collections::BTreeMap;
use std::env;
use std::path::Path;
use std::time::Duration;

use quick_junit::{NonSuccessKind, TestCaseStatus};

use crate::checkout::LockedCheckout;
use crate::error::{Context, Result, failure};
use crate::events;
use crate::events::{Row, Verdict};
use crate::files::{self, MIB};
use crate::lane::LiveSuites;
use crate::output::progress;
use crate::process::{self, Process};
use crate::stack::Stack;
use crate::{assets, redact, tools};
use wire::Revision;

const GROUP_LIMIT: Duration = Duration::from_secs(60 * 60);

pub struct Live<'a> {
    pub suites: &'a LiveSuites,
    pub checkout: &'a LockedCheckout,
    pub stack: &'a Stack,
    pub revision: Option<&'a Revision>,
}

impl Live<'_> {
    /// Runs each group's target, unless an earlier group has the same.
    pub async fn run_groups(&self, groups: &[&(String, Vec<String>)]) {
        let mut done = BTreeMap::new();
        for (group, targets) in groups {
            let Some(target) = events::or_report(self.first_target(group, targets)) else {
                continue;
            };
            if let Some(earlier) = done.get(target) {
                events::note(format!(
                    "the group {group} is `make {target}` too, and ran as {earlier}"
                ));
                continue;
            }
            done.insert(target, group);
            events::or_report(self.run(group, target).await);
        }
    }

    fn first_target<'t>(&self, group: &str, targets: &'t [String]) -> Result<&'t str> {
        let folder = &self.checkout.folder;
        let makefile = files::read_text(&folder.join("Makefile"), 16 * MIB)?;
        let defined: Vec<_> = makefile
            .lines()
            .filter_map(|line| line.split_once(':'))
            .collect();
        let found = targets
            .iter()
            .find(|target| defined.iter().any(|(name, _)| name == target));
        found.map(String::as_str).ok_or_else(|| {
            failure!(
                "the make target `{}` for the group `{group}` is not in {}",
                targets.join("` or `"),
                folder.display()
            )
        })
    }

    /// Reports each test of a group as a row. What is not a test's verdict is an error.
    async fn run(&self, group: &str, target: &str) -> Result<()> {
        let folder = &self.checkout.folder;
        let settings = &self.stack.spec.workspace.settings;
        // The suites' output may hold the tokens that they make, so it is not kept.
        let scratch = tempfile::tempdir().context("cannot make a temporary folder")?;
        let results = scratch.path().join("junit.xml");
        let mut make = process::inheriting("make");
        make.args(["--", target]).current_dir(folder).env(
            "PYTEST_ADDOPTS",
            format!("--junitxml='{}'", results.display()),
        );
        make.env("PATH", with_first(tools::uv().await?.parent(), "PATH")?);
        for (name, template) in &self.suites.env {
            make.env(name, self.stack.render(template)?);
        }
        if let Some(revision) = self.revision {
            make.env(
                "PYTHONPATH",
                with_first(
                    assets::path(settings, "cf_protocol_version.py")?.parent(),
                    "PYTHONPATH",
                )?,
            );
            make.env("PYTEST_PLUGINS", "cf_protocol_version")
                .env("PYTHONDONTWRITEBYTECODE", "1");
            make.env("CF_LIVE_MCP_PROTOCOL_VERSION", revision.as_str());
        }

        let process = Process::spawn(
            &format!("make {target}"),
            &mut make,
            &scratch.path().join("log"),
        )?;
        let status = progress::step(
            &format!("Run the {group} group"),
            self.stack.watched(process.finish(GROUP_LIMIT)),
        )
        .await?;
        self.stack.check_services().await?;
        let xml = files::read_text(&results, 64 * MIB)
            .map_err(|_| process.failure(format!("ran no tests ({status})")))?;
        let rows = rows(group, &redact::text(xml))?;
        let has = |verdict| rows.iter().any(|row| row.verdict == verdict);
        // Upstream's suites skip every test when they cannot reach the gateway.
        let unaccounted = !has(Verdict::Fail) && (!status.success() || !has(Verdict::Pass));
        events::rows(rows);
        if unaccounted {
            Err(process.failure(format!("failed or skipped everything ({status})")))
        } else {
            Ok(())
        }
    }
}

fn with_first(folder: Option<&Path>, variable: &str) -> Result<std::ffi::OsString> {
    let others = env::var_os(variable).map(|list| env::split_paths(&list).collect::<Vec<_>>());
    env::join_paths(
        folder
            .map(Path::to_owned)
            .into_iter()
            .chain(others.unwrap_or_default()),
    )
    .context(variable)
}

fn rows(group: &str, xml: &str) -> Result<Vec<Row>> {
    let report =
        quick_junit::Report::deserialize_from_str(xml).context("cannot read pytest's results")?;
    let row = |case: quick_junit::TestCase| {
        let (verdict, note) = match &case.status {
            TestCaseStatus::Success { .. } => (Verdict::Pass, String::new()),
            TestCaseStatus::Skipped { message, ty, .. } => {
                let verdict = if ty.as_deref() == Some("pytest.xfail") {
                    Verdict::Xfail
                } else {
                    Verdict::Skip
                };
                (verdict, message.as_deref().unwrap_or_default().into())
            }
            TestCaseStatus::NonSuccess { kind, message, .. } => {
                let stage = if *kind == NonSuccessKind::Error {
                    "outside the test itself: "
                } else {
                    ""
                };
                (
                    Verdict::Fail,
                    format!("{stage}{}", message.as_deref().unwrap_or_default()),
                )
            }
        };
        let class = case
            .classname
            .as_deref()
            .and_then(|class| class.rsplit('.').next())
            .unwrap_or_default();
        Row::new(
            group,
            &format!("{class}::{}", case.name.as_str()),
            verdict,
            note,
        )
    };
    Ok(report
        .test_suites
        .into_iter()
        .flat_map(|suite| suite.test_cases)
        .map(row)
        .collect())
}
