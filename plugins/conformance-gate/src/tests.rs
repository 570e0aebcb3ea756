use Status::{Failure, Info, Skipped, Success, Warning};
use Verdict::{Fail, Pass, Skip, Xfail, Xpass};

use super::*;

fn id(check: &str) -> CheckId {
    CheckId { scenario: "s".into(), check: check.into(), name: String::new() }
}

fn checks(list: &[(&str, Status)]) -> Vec<Check> {
    list.iter()
        .map(|&(check, status)| Check { id: id(check), status, detail: "why".into() })
        .collect()
}

fn input(observed: &[(&str, Status)], expected: &[(&str, Status)]) -> Input {
    let entry =
        |check: Check| Finding { id: check.id, status: check.status, reason: None, flaky: false };
    Input {
        settings: Vec::new(),
        observed: checks(observed),
        reference: Vec::new(),
        baseline: Baseline {
            findings: checks(expected).into_iter().map(entry).collect(),
            passing: Vec::new(),
        },
        exemptions: None,
        refused: false,
    }
}

fn row(input: &Input) -> (Verdict, String) {
    let rows = Gate::compare(input).unwrap().rows;
    assert_eq!(rows.len(), 1);
    (rows[0].verdict, rows[0].notes.join("\n"))
}

#[test]
fn verdicts_follow_the_gravest_event() {
    assert_eq!(row(&input(&[("a", Success), ("b", Skipped)], &[])).0, Pass);
    assert_eq!(row(&input(&[("a", Skipped), ("b", Info)], &[])).0, Skip);
    assert_eq!(row(&input(&[("a", Warning)], &[])).0, Fail);
    assert_eq!(row(&input(&[("a", Failure), ("a", Failure)], &[("a", Failure)])).0, Xfail);
    assert_eq!(row(&input(&[("a", Success)], &[("a", Failure)])).0, Xpass);
    assert_eq!(row(&input(&[("a", Success), ("a", Failure)], &[])).0, Fail);
}

#[test]
fn an_entry_excuses_one_check_only() {
    let judged =
        Gate::compare(&input(&[("a", Failure), ("b", Failure)], &[("a", Failure)])).unwrap();
    assert_eq!(judged.rows[0].verdict, Fail);
    assert_eq!(judged.unexpected.iter().map(|entry| &entry.id).collect::<Vec<_>>(), [&id("b")]);
}

#[test]
fn a_changed_status_is_unexpected_and_stale_and_keeps_its_reason() {
    let mut input = input(&[("a", Warning)], &[("a", Failure)]);
    input.baseline.findings[0].reason = Some("known".into());
    let judged = Gate::compare(&input).unwrap();
    assert_eq!((judged.unexpected.len(), judged.stale.len()), (1, 1));
    assert_eq!(judged.proposed.findings[0].reason.as_deref(), Some("known"));
}

#[test]
fn a_listed_check_that_never_ran_is_named_as_absent() {
    let (verdict, notes) = row(&input(&[("b", Success)], &[("a", Failure)]));
    assert_eq!(verdict, Xpass);
    assert!(notes.contains("FAILURE a, which is now absent"), "{notes}");
}

#[test]
fn a_pass_that_is_skipped_or_gone_fails() {
    let mut input = input(&[("a", Skipped), ("c", Success)], &[]);
    input.baseline.passing = vec![id("a"), id("b"), id("c")];
    let notes = "a used to pass, and is now skipped\nb used to pass, and is now absent";
    assert_eq!(row(&input), (Fail, notes.into()));
}

#[test]
fn subtraction_shows_and_stays_out_of_the_baseline() {
    let mut input = input(&[("a", Failure)], &[]);
    input.reference = checks(&[("a", Failure)]);
    input.reference[0].detail = "another cause".into();
    let (verdict, notes) = row(&input);
    assert_eq!(verdict, Xfail);
    assert!(notes.contains("subtracted") && notes.contains("another cause"), "{notes}");
    assert!(Gate::compare(&input).unwrap().proposed.findings.is_empty());
}

#[test]
fn a_refusal_is_one_row_and_is_not_subtracted() {
    let mut input = input(&[("refused", Failure)], &[]);
    input.refused = true;
    input.reference = input.observed.clone();
    input.baseline.passing = vec![CheckId { scenario: "other".into(), ..id("a") }];
    assert_eq!(row(&input).0, Fail);
}

#[test]
fn a_flaky_check_may_pass_or_fail_but_not_vanish() {
    for (observed, verdict) in
        [(("a", Success), Pass), (("a", Failure), Xfail), (("b", Success), Xpass)]
    {
        let mut input = input(&[observed], &[("a", Failure)]);
        input.baseline.findings[0].flaky = true;
        assert_eq!(row(&input).0, verdict);
        let kept = Gate::compare(&input).unwrap().proposed.findings == input.baseline.findings;
        assert_eq!(kept, verdict != Xpass);
    }
}

#[test]
fn any_results_meet_the_baseline_proposed_for_them() {
    const STATUSES: [Status; 5] = [Success, Failure, Warning, Skipped, Info];
    for case in 0..5usize.pow(5) {
        let status = |digit| STATUSES[case / 5usize.pow(digit) % 5];
        let mut input =
            input(&[("a", status(0)), ("a", status(1)), ("b", status(2))], &[("a", Failure)]);
        input.reference = checks(&[("a", status(3)), ("b", status(4))]);
        input.baseline = Gate::compare(&input).unwrap().proposed;
        assert!(matches!(row(&input).0, Pass | Xfail | Skip), "{input:?}");
        assert_eq!(Gate::compare(&input).unwrap().proposed, input.baseline);
    }
}

#[test]
fn expected_failures_follow_the_official_rules() {
    let verdict = |observed: &[(&str, Status)], check: Option<&str>| {
        let exemption = cf_integration_sdk::comparator::Exemption {
            scenario: "s".into(),
            check: check.map(String::from),
        };
        row(&Input { exemptions: Some(vec![exemption]), ..input(observed, &[]) }).0
    };
    assert_eq!(verdict(&[("a", Warning), ("b", Failure)], None), Xfail);
    assert_eq!(verdict(&[("a", Success), ("b", Success)], None), Xpass);
    assert_eq!(verdict(&[("a", Failure), ("b", Success)], Some("a")), Xfail);
    assert_eq!(verdict(&[("a", Failure), ("b", Failure)], Some("a")), Fail);
    assert_eq!(verdict(&[("a", Success), ("b", Success)], Some("a")), Xpass);
    assert_eq!(verdict(&[("a", Success), ("a", Failure)], Some("a")), Xfail);
    assert_eq!(verdict(&[("a", Skipped), ("b", Success)], Some("a")), Pass);
}
