use Status::{Failure, Info, Skipped, Success, Warning};
use Verdict::{Fail, Pass, Skip, Warn, Xfail, Xpass};

use super::*;

fn id(check: &str) -> CheckId {
    Check::new("s", check, Success, "").id
}

fn checks(list: &[(&str, Status)]) -> Vec<Check> {
    list.iter()
        .map(|&(check, status)| Check::new("s", check, status, "why"))
        .collect()
}

fn input(observed: &[(&str, Status)], expected: &[(&str, Status)]) -> Input {
    Input {
        settings: Vec::new(),
        observed: checks(observed),
        reporting: Reporting::ByCheck,
        reference: Vec::new(),
        baseline: Baseline {
            entries: checks(expected).iter().map(entries::entry_for).collect(),
            passing: Vec::new(),
        },
        refused: false,
    }
}

fn row(input: &Input) -> (Verdict, String) {
    let rows = Gate::compare(input).unwrap().rows;
    assert_eq!(rows.len(), 1);
    (rows[0].verdict, rows[0].notes.join("\n"))
}

fn proposed(input: &Input) -> Baseline {
    Gate::compare(input).unwrap().proposed
}

#[test]
fn verdicts_follow_the_gravest_event() {
    assert_eq!(row(&input(&[("a", Success), ("b", Skipped)], &[])).0, Pass);
    assert_eq!(
        row(&input(&[("a", Skipped), ("b", Info)], &[])),
        (Skip, "why".into())
    );
    assert_eq!(row(&input(&[("a", Warning)], &[])).0, Warn);
    assert_eq!(
        row(&input(&[("a", Failure), ("a", Failure)], &[("a", Failure)])).0,
        Xfail
    );
    assert_eq!(row(&input(&[("a", Success)], &[("a", Failure)])).0, Xpass);
    assert_eq!(row(&input(&[("a", Success), ("a", Failure)], &[])).0, Fail);
}

#[test]
fn an_entry_excuses_one_check_only() {
    let judged =
        Gate::compare(&input(&[("a", Failure), ("b", Failure)], &[("a", Failure)])).unwrap();
    assert_eq!(judged.rows[0].verdict, Fail);
    assert_eq!(judged.unexpected.len(), 1);
    assert_eq!(judged.unexpected[0].check.as_deref(), Some("b"));
}

#[test]
fn an_entry_excuses_the_faults_that_it_records_and_no_other() {
    let with_faults = |faults: &[&str]| {
        let mut input = input(&[("a", Failure)], &[("a", Failure)]);
        input.observed[0].fault = Some("error 5 in echo".into());
        input.baseline.entries[0].faults = faults.iter().map(|fault| fault.to_string()).collect();
        (row(&input).0, proposed(&input).entries[0].faults.join("|"))
    };
    assert_eq!(with_faults(&[]), (Xfail, "error 5 in echo".into()));
    assert_eq!(
        with_faults(&["error * in *o"]),
        (Xfail, "error * in *o".into())
    );
    assert_eq!(
        with_faults(&["error 6 in echo"]),
        (Fail, "error 5 in echo".into())
    );
    assert_eq!(
        with_faults(&["error * at *"]),
        (Fail, "error 5 in echo".into())
    );
    assert_eq!(
        with_faults(&["error 5 in echo", "fixed"]),
        (Xpass, "error 5 in echo".into())
    );
}

#[test]
fn a_changed_status_is_unexpected_and_stale_and_keeps_its_reason() {
    let mut input = input(&[("a", Warning)], &[("a", Failure)]);
    input.baseline.entries[0].reason = Some("known".into());
    let judged = Gate::compare(&input).unwrap();
    assert_eq!((judged.unexpected.len(), judged.stale.len()), (1, 1));
    assert_eq!(judged.proposed.entries[0].reason.as_deref(), Some("known"));
}

#[test]
fn a_listed_check_that_never_ran_is_named_as_absent() {
    let (verdict, notes) = row(&input(&[("b", Success)], &[("a", Failure)]));
    assert_eq!(verdict, Xpass);
    assert!(notes.contains("FAILURE a, which is now absent"), "{notes}");
}

#[test]
fn a_pass_that_is_skipped_gone_or_a_warning_fails() {
    let mut input = input(&[("a", Skipped), ("c", Success), ("d", Warning)], &[]);
    input.baseline.passing = ["a", "b", "c", "d"].map(id).into();
    let (verdict, notes) = row(&input);
    assert_eq!(verdict, Fail);
    assert!(
        notes.ends_with(
            "a used to pass, and is now skipped\nb used to pass, and is now \
        absent\nd used to pass, and is now a warning"
        ),
        "{notes}"
    );
}

#[test]
fn by_scenario_a_pass_makes_an_entry_stale_and_a_failure_is_said_once() {
    let by_scenario = |input| Input {
        reporting: Reporting::ByScenario,
        ..input
    };
    let fixed = by_scenario(input(&[("steps", Success)], &[("step-2", Failure)]));
    assert!(row(&fixed).1.contains("step-2, which is now passing"));
    assert_eq!(row(&fixed).0, Xpass);
    assert_eq!(proposed(&fixed).entries, []);

    let mut broken = by_scenario(input(&[("step-2", Failure)], &[]));
    broken.baseline.passing = vec![id("steps")];
    assert_eq!(row(&broken), (Fail, "why".into()));

    let mut milder = by_scenario(input(&[("step-2", Warning)], &[("step-2", Failure)]));
    milder.baseline.entries[0].faults.clear();
    assert_eq!(row(&milder).0, Xfail);
    assert_eq!(proposed(&milder).entries[0].status, Some(Warning));
}

#[test]
fn subtraction_shows_and_stays_out_of_the_baseline() {
    let mut input = input(&[("a", Failure), ("b", Success)], &[]);
    input.reference = checks(&[("a", Failure)]);
    input.reference[0].detail = "another cause".into();
    let (verdict, notes) = row(&input);
    assert_eq!(verdict, Verdict::Skip);
    assert!(
        notes.contains("not covered") && notes.contains("another cause"),
        "{notes}"
    );
    assert_eq!(proposed(&input).entries, []);
}

#[test]
fn a_refusal_is_one_row_and_is_not_subtracted() {
    let mut input = input(&[("refused", Failure)], &[]);
    input.refused = true;
    input.reference = input.observed.clone();
    input.baseline.passing = vec![CheckId {
        scenario: "other".into(),
        ..id("a")
    }];
    assert_eq!(row(&input).0, Fail);
}

#[test]
fn a_flaky_check_may_pass_or_fail_but_not_vanish() {
    for (observed, verdict) in [
        (("a", Success), Pass),
        (("a", Failure), Xfail),
        (("b", Success), Xpass),
    ] {
        let mut input = input(&[observed], &[("a", Failure)]);
        input.baseline.entries[0].flaky = true;
        assert_eq!(row(&input).0, verdict);
        let is_kept = proposed(&input).entries == input.baseline.entries;
        assert_eq!(is_kept, verdict != Xpass);
    }
}

#[test]
fn any_results_meet_the_baseline_proposed_for_them() {
    const STATUSES: [Status; 5] = [Success, Failure, Warning, Skipped, Info];
    for case in 0..2 * 5usize.pow(5) {
        let status = |digit| STATUSES[case / 5usize.pow(digit) % 5];
        let mut input = input(
            &[("a", status(0)), ("a", status(1)), ("b", status(2))],
            &[("a", Failure)],
        );
        input.observed[1].fault = Some("another".into());
        input.reference = checks(&[("a", status(3)), ("b", status(4))]);
        if case >= 5usize.pow(5) {
            input.reporting = Reporting::ByScenario;
            input.reference.clear();
        }
        input.baseline = proposed(&input);
        assert!(matches!(row(&input).0, Pass | Xfail | Skip), "{input:?}");
        assert_eq!(proposed(&input), input.baseline);
    }
}

#[test]
fn an_entry_without_its_details_follows_the_official_rules() {
    let verdict = |observed: &[(&str, Status)], check: Option<&str>| {
        let mut input = input(observed, &[]);
        input.baseline.entries.push(Entry {
            scenario: "s".into(),
            check: check.map(String::from),
            name: None,
            status: None,
            faults: Vec::new(),
            reason: None,
            flaky: false,
        });
        row(&input).0
    };
    assert_eq!(verdict(&[("a", Warning), ("b", Failure)], None), Xfail);
    assert_eq!(verdict(&[("a", Success), ("b", Success)], None), Xpass);
    assert_eq!(verdict(&[("a", Failure), ("b", Success)], Some("a")), Xfail);
    assert_eq!(verdict(&[("a", Failure), ("b", Failure)], Some("a")), Fail);
    assert_eq!(verdict(&[("a", Success), ("b", Success)], Some("a")), Xpass);
    assert_eq!(verdict(&[("a", Success), ("a", Failure)], Some("a")), Xfail);
}
