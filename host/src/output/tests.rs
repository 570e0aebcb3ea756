use proptest::prelude::*;
use serde_json::Value;

use super::*;
use crate::details::Details;
use crate::events::{Row, Verdict};
use crate::redact;
use crate::trace::{Log, Transcript, sample};

const SECRET: &str = "Zq7/secret+Zq7<&>";
/// Each would break or act in one of the formats.
const HOSTILE: [&str; 22] = [
    SECRET,
    r"Zq7\/secret\u002BZq7<&>",
    "Zq7%2Fsecret%2BZq7%3C%26%3E",
    "\0",
    "\x1b[2J",
    "\u{9b}",
    "\u{202e}",
    "\u{ffff}",
    "\u{2028}",
    "\r",
    "\n",
    "::error::",
    "#",
    "##[",
    "]]>",
    "<script>",
    "</pre>",
    "\"",
    "\\",
    "&",
    "😀",
    "x",
];

fn record(rows: &[(&str, Verdict)]) -> Record {
    let row =
        |&(lane, verdict): &(&str, Verdict)| Row::new("suite", "name", verdict, "").on_lane(lane);
    Record {
        rows: rows.iter().map(row).collect(),
        ..Record::default()
    }
}

#[test]
fn a_warning_fails_only_a_strict_run() {
    let lenient = record(&[("a", Verdict::Warn)]);
    let strict = Record {
        is_strict: true,
        ..record(&[("a", Verdict::Warn)])
    };
    assert_eq!(
        (lenient.exit(), strict.exit()),
        (Exit::Passed, Exit::Failed)
    );
    assert!(!junit::render(&lenient).unwrap().contains("<failure"));
    assert!(junit::render(&strict).unwrap().contains("<failure"));
}

#[test]
fn each_lane_is_counted_apart_and_needs_a_check_of_its_own() {
    let checked = record(&[
        ("a", Verdict::Pass),
        ("a", Verdict::Pass),
        ("b", Verdict::Xfail),
    ]);
    let summary = human::summary(&checked);
    assert!(
        summary.contains("a: 2 passed\n") && summary.contains("b: 1 failed as expected\n"),
        "{summary}"
    );
    assert!(checked.lack_of_evidence().is_none());
    let skipped = record(&[("a", Verdict::Pass), ("b", Verdict::Skip)]);
    assert!(
        skipped
            .lack_of_evidence()
            .unwrap()
            .message
            .contains("nothing of b")
    );
}

#[test]
fn a_note_that_many_rows_share_is_printed_once() {
    let rows = vec![
        Row::new(
            "suite",
            "name",
            Verdict::Fail,
            "the one cause of all these rows"
        );
        5
    ];
    let text = Terminal::default().rows(&rows);
    assert_eq!(
        (
            text.matches("the one cause of all these rows").count(),
            text.matches("[1]").count()
        ),
        (1, 6)
    );
}

proptest! {
    #![proptest_config(crate::seeded())]
    #[test]
    fn every_format_stays_well_formed_and_free_of_secrets(
        pieces in prop::collection::vec(prop::sample::select(&HOSTILE[..]), 1..12),
        padding in prop::sample::select(vec![0..1usize, 200..240, 960..1000]).prop_flat_map(|range| range),
        verdict in prop::sample::select(&Verdict::ALL[..]),
        cut in 1..60usize,
    ) {
        redact::register(SECRET);
        let said = pieces.concat();
        let note = format!("{}{said}\n{}", "x".repeat(padding), redact::excerpt(&said, cut));
        let mut transcript = Transcript::of([sample(0..1, &redact::text(&said), &redact::text(&note))]);
        transcript.guess_cause("");
        transcript.logs.push(Log { service: "server".into(), lines: vec![redact::text(&said)] });
        let details = Details {
            sources: vec![note.clone()],
            rules: [format!("https://{said}")].into(),
            repeat: Some(said.clone()),
            transcript,
        };
        let row = Row::new(&said, &said, verdict, &note).on_lane("lane");
        let row = Row { details: details.into(), ..row };
        let record = Record {
            rows: vec![row.clone(), row],
            errors: vec![failure!("{note}").hint(&said)],
            notes: vec![note],
            tested: [(said.clone(), said)].into(),
            ..Record::default()
        };

        let terminal = Terminal::default().rows(&record.rows) + &human::summary(&record);
        let terminal = anstream::adapter::strip_str(&terminal).to_string();
        let json = json::render(&record);
        let junit = junit::render(&record).unwrap();
        let html = report::render(&record).unwrap();
        let summary = job_summary::render(&record, None);
        for format in [&terminal, &json, &junit, &html, &summary] {
            prop_assert!(!format.contains("Zq"), "{format}");
            prop_assert!(!format.contains(text::is_unprintable) && !format.contains("##["), "{format:?}");
            prop_assert!(!format.lines().any(|line| line.trim_start().starts_with("::")), "{format}");
        }
        prop_assert_eq!(json.parse::<Value>().unwrap()["rows"].as_array().unwrap().len(), 2);
        prop_assert_eq!(quick_junit::Report::deserialize_from_str(&junit).unwrap().tests, 3);
        prop_assert_eq!(html.matches("<script").count(), 2, "only our own");
        prop_assert_eq!(html.matches("<pre").count(), html.matches("</pre>").count());
    }
}
