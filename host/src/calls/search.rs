//! Going through one tool's cases, and making one finding of each cause.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use serde_json::Value;
use wire::RpcError;

use super::Results;
use super::caller::{Attempt, Caller};
use super::finding::Finding;
use super::shrinking;
use super::timing::Timing;
use crate::error::Result;
use crate::generate::{Case, Generator};
use crate::symptom::{Kind, Symptom};

/// Unless the user chooses a number: the most boundary cases, how far random ones fill up, and
/// the time that one tool's answers may take.
pub const USUAL_BOUNDARY_LIMIT: usize = 200;
const USUAL_CALLS: usize = 30;
const USUAL_TIME: Duration = Duration::from_secs(10);

/// Of the crashes and hangs after which a tool is left alone, as each takes seconds.
const CRASH_AND_HANG_LIMIT: usize = 3;
/// Of the differently worded failures of one kind that are shrunk.
const WORDING_LIMIT: usize = 4;
const GOOD_ARGUMENTS_KEPT: usize = 3;

pub struct Search<'a, 'b> {
    pub(super) caller: &'a mut Caller<'b>,
    tool: &'a str,
    pub(super) generator: Generator<'a>,
    pub(super) timing: Timing,
    /// Calls that were made while shrinking, and that crashed the server for another reason.
    pub(super) pending: Vec<Case>,
    results: Results,
    /// The labels that have been looked into.
    known: BTreeMap<Kind, BTreeSet<String>>,
    crashes_and_hangs: usize,
    /// The first valid arguments that got "method not found".
    not_found_with: Option<Value>,
}

impl<'a, 'b> Search<'a, 'b> {
    pub fn new(caller: &'a mut Caller<'b>, tool: &'a str, generator: Generator<'a>) -> Self {
        Self {
            timing: Timing::new(caller.timeout()),
            caller,
            tool,
            generator,
            pending: Vec::new(),
            results: Results::default(),
            known: BTreeMap::new(),
            crashes_and_hangs: 0,
            not_found_with: None,
        }
    }

    pub async fn run(&mut self, examples: Option<usize>) -> Result<()> {
        let mut time = Duration::ZERO;
        while let Some(case) = self.next_case(examples.unwrap_or(USUAL_CALLS)) {
            if self.crashes_and_hangs >= CRASH_AND_HANG_LIMIT {
                self.results.remarks.push(format!(
                    "it was left alone after {CRASH_AND_HANG_LIMIT} crashes or hangs"
                ));
                break;
            }
            if examples.is_none() && time > USUAL_TIME {
                let remark = format!(
                    "stopped after {} s; --examples lifts that limit",
                    USUAL_TIME.as_secs()
                );
                self.results.remarks.push(remark);
                break;
            }
            time += self.try_case(case).await?;
        }
        Ok(())
    }

    pub fn finish(mut self) -> Results {
        let mut findings = self.results.findings.iter_mut();
        if let Some(finding) = findings.find(|finding| finding.symptom.kind == Kind::Noise)
            && let Some(noise) = self.caller.target.take_noise()
        {
            finding.remarks.push(noise.detail);
        }
        if self.results.not_found == self.results.valid_calls
            && let Some(arguments) = self.not_found_with
        {
            self.results
                .findings
                .push(Finding::without_reply(Kind::NotCallable, arguments));
        }
        self.results
    }

    fn next_case(&mut self, wanted: usize) -> Option<Case> {
        let next = self
            .pending
            .pop()
            .or_else(|| self.generator.next_boundary());
        if next.is_some() || self.results.valid_calls + self.results.invalid_calls >= wanted {
            return next;
        }
        self.generator.next_random()
    }

    /// Gives the time that its answer took.
    async fn try_case(&mut self, case: Case) -> Result<Duration> {
        let is_large = self.timing.has_large_number(&case.value);
        if is_large && self.known.contains_key(&Kind::SlowWithLargeNumber) {
            return Ok(Duration::ZERO);
        }
        // Only a first hang is worth the whole timeout.
        let timeout = if is_large || self.known.contains_key(&Kind::Hang) {
            self.timing.short_timeout()
        } else {
            self.timing.timeout
        };
        let attempt = self.call(case.value.clone(), timeout).await?;
        self.count(&case, &attempt);

        for symptom in &attempt.symptoms {
            if matches!(symptom.kind, Kind::Crash | Kind::Hang) {
                self.crashes_and_hangs += 1;
            }
            let labels = self.known.entry(symptom.kind).or_default();
            if labels.len() < WORDING_LIMIT && labels.insert(symptom.label.clone()) {
                self.look_into(symptom, &attempt).await?;
            }
        }
        Ok(if attempt.has_timed_out() {
            Duration::ZERO
        } else {
            attempt.elapsed
        })
    }

    pub(super) async fn call(&mut self, arguments: Value, timeout: Duration) -> Result<Attempt> {
        let mut attempt = self.caller.call(self.tool, arguments, timeout).await?;
        if attempt.reply.is_ok() {
            self.timing.note_answer(&attempt.arguments, attempt.elapsed);
        }
        for symptom in &mut attempt.symptoms {
            if symptom.kind == Kind::Hang && self.timing.has_large_number(&attempt.arguments) {
                symptom.kind = Kind::SlowWithLargeNumber;
            }
        }
        Ok(attempt)
    }

    fn count(&mut self, case: &Case, attempt: &Attempt) {
        let results = &mut self.results;
        if let Some((pointer, what)) = &case.broken_rule {
            results.invalid_calls += 1;
            if attempt.success().is_some() {
                self.add_accepted(&case.value, format!("{pointer} {what}"));
            }
            return;
        }

        results.valid_calls += 1;
        if attempt.success().is_some() {
            results.successes += 1;
            if results.good_arguments.len() < GOOD_ARGUMENTS_KEPT {
                results.good_arguments.push(case.value.clone());
            }
            return;
        }
        results.first_failure.get_or_insert_with(|| attempt.label());
        if attempt.error_code() == Some(RpcError::METHOD_NOT_FOUND) {
            results.not_found += 1;
            self.not_found_with
                .get_or_insert_with(|| case.value.clone());
        }
    }

    fn add_accepted(&mut self, arguments: &Value, broken_rule: String) {
        let findings = &mut self.results.findings;
        let is_it = |finding: &Finding| finding.symptom.kind == Kind::AcceptsInvalid;
        if !findings.iter().any(is_it) {
            findings.push(Finding::without_reply(
                Kind::AcceptsInvalid,
                arguments.clone(),
            ));
        }
        if let Some(finding) = findings.iter_mut().find(|finding| is_it(finding))
            && !finding.remarks.contains(&broken_rule)
        {
            finding.remarks.push(broken_rule);
        }
    }

    async fn look_into(&mut self, symptom: &Symptom, first: &Attempt) -> Result<()> {
        // Buffered text may be from an earlier call. It is then left for the row about all noise.
        if symptom.kind == Kind::Noise {
            let again = self
                .call(first.arguments.clone(), self.timing.timeout)
                .await?;
            if again.symptom(Kind::Noise).is_none() {
                self.known.remove(&Kind::Noise);
                return Ok(());
            }
        }

        let unshrunk = Finding::of(symptom.clone(), first).await;
        match shrinking::shrink(self, symptom.kind, &first.arguments).await {
            Ok(shrunk) => {
                self.add(shrunk.unwrap_or(unshrunk));
                Ok(())
            }
            // What was found stands, even if the server does not come back.
            Err(error) => {
                self.add(unshrunk);
                Err(error)
            }
        }
    }

    /// Failures that shrink to the same call, or to the same words, have one cause.
    fn add(&mut self, finding: Finding) {
        let Symptom { kind, label } = &finding.symptom;
        self.known.entry(*kind).or_default().insert(label.clone());
        let has_same_cause = |earlier: &Finding| {
            earlier.symptom.kind == *kind
                && (earlier.symptom.label == *label || earlier.arguments == finding.arguments)
        };
        if !self.results.findings.iter().any(has_same_cause) {
            self.results.findings.push(finding);
        }
    }
}
