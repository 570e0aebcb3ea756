//! A check that failed is a JUnit `failure`. Work that could not run is an `error`.

use std::time::Duration;

use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

use super::text::printable;
use super::{Events, Row, Verdict};
use crate::error::{Context, Result};

pub fn render(command: &str, events: &Events, elapsed: Duration) -> Result<String> {
    let mut report = Report::new(format!("cf-integration {command}"));
    report.set_time(elapsed);
    for rows in events.rows.chunk_by(|a, b| a.suite == b.suite) {
        let mut suite = TestSuite::new(printable(&rows[0].suite));
        suite.add_properties(
            events.tested.iter().map(|(part, version)| (printable(part), printable(version))),
        );
        suite.add_test_cases(rows.iter().map(case));
        report.add_test_suite(suite);
    }
    if !events.errors.is_empty() {
        let mut suite = TestSuite::new(command);
        for (error, number) in events.errors.iter().zip(1..) {
            let mut status = TestCaseStatus::non_success(NonSuccessKind::Error);
            status.set_message(printable(&error.message));
            status.set_description(printable(error.hint.as_deref().unwrap_or_default()));
            suite.add_test_case(TestCase::new(format!("could not run ({number})"), status));
        }
        report.add_test_suite(suite);
    }
    report.to_string().context("cannot write JUnit XML")
}

fn case(row: &Row) -> TestCase {
    let mut status = match row.verdict {
        Verdict::Pass => TestCaseStatus::success(),
        Verdict::Xfail | Verdict::Skip => TestCaseStatus::skipped(),
        Verdict::Xpass | Verdict::Fail => TestCaseStatus::non_success(NonSuccessKind::Failure),
    };
    let notes = printable(&row.notes.join("\n"));
    status.set_type(row.verdict.label()).set_message(notes.lines().next().unwrap_or_default());
    status.set_description(notes.as_str());
    let mut case = TestCase::new(printable(&row.name), status);
    case.set_classname(printable(&row.suite));
    case
}
