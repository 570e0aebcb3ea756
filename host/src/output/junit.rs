//! A check that failed is a JUnit `failure`. Work that could not run is an `error`.

use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

use super::cause::Cause;
use super::record::Record;
use super::text::printable;
use crate::error::{Context, Result};
use crate::events::{Row, Verdict};

pub fn render(record: &Record) -> Result<String> {
    let mut report = Report::new(format!("cf-integration {}", record.command));
    report.set_time(record.elapsed);
    for rows in record.rows.chunk_by(|a, b| a.suite == b.suite) {
        let mut suite = TestSuite::new(printable(&rows[0].suite));
        suite.add_properties(
            record
                .tested
                .iter()
                .map(|(part, version)| (printable(part), printable(version))),
        );
        suite.add_test_cases(rows.iter().map(|row| case(row, record)));
        report.add_test_suite(suite);
    }
    if !record.errors.is_empty() {
        let mut suite = TestSuite::new(record.command);
        for (error, number) in record.errors.iter().zip(1..) {
            let mut status = TestCaseStatus::non_success(NonSuccessKind::Error);
            status.set_message(printable(&error.to_string()));
            status.set_description(printable(error.hint.as_deref().unwrap_or_default()));
            suite.add_test_case(TestCase::new(format!("could not run ({number})"), status));
        }
        report.add_test_suite(suite);
    }
    report.to_string().context("cannot write JUnit XML")
}

fn case(row: &Row, record: &Record) -> TestCase {
    let mut status = match row.verdict {
        _ if record.fails(row) => TestCaseStatus::non_success(NonSuccessKind::Failure),
        Verdict::Pass => TestCaseStatus::success(),
        _ => TestCaseStatus::skipped(),
    };
    let notes = printable(&row.notes.join("\n"));
    status
        .set_type(row.verdict.label())
        .set_message(notes.lines().next().unwrap_or_default());
    let cause = if record.fails(row) {
        printable(&Cause::of(&row.details).to_string())
    } else {
        String::new()
    };
    status.set_description(format!("{notes}\n{cause}").trim_end());
    let mut case = TestCase::new(printable(&row.name), status);
    case.set_classname(printable(&row.suite));
    case
}
