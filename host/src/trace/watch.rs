//! Recording a target's traffic, and making transcripts of it.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::Arc;
use std::time::SystemTime;

use wire::trace::{Entry, Trace};

use super::logs::Logs;
use super::{Joiner, LogFile, Transcript};
use crate::check::Check;
use crate::details::Details;
use crate::stack::Tap;

pub struct Watch {
    /// For the endpoints whose traffic is wanted.
    pub trace: Trace,
    logs: Arc<Logs>,
    tap: Option<Tap>,
}

impl Watch {
    pub fn new(
        log_files: impl Fn() -> Vec<LogFile> + Send + Sync + 'static,
        tap: Option<Tap>,
    ) -> Self {
        let logs = Arc::new(Logs::new(log_files));
        let marked = logs.clone();
        Self {
            trace: Trace::calling(move || marked.mark()),
            logs,
            tap,
        }
    }

    /// The client's side of all that has been recorded.
    pub fn entries(&self) -> Vec<Entry> {
        self.trace.entries()
    }

    /// Everything so far, as one row's. Each span is that of a finding.
    pub async fn transcript(&self, findings: &[Range<SystemTime>]) -> Transcript {
        let mut transcript = Transcript::of(self.entries());
        transcript.omitted = self.trace.dropped();
        for during in findings {
            transcript.mark_cause(during);
        }
        self.add_backend([&mut transcript]).await;
        self.add_logs_of_cause(&mut transcript, SystemTime::now());
        transcript.within_run_limit()
    }

    /// Everything so far, for scenarios that ran one after another, each in its span of time.
    pub async fn details(
        &self,
        checks: &[Check],
        spans: BTreeMap<String, Range<SystemTime>>,
    ) -> BTreeMap<String, Details> {
        let findings = checks.iter().filter(|check| check.status.is_finding());
        let failed: BTreeSet<_> = findings.map(|check| &check.id.scenario).collect();
        let mut transcripts = self.split(spans.values().cloned());
        for (transcript, (scenario, during)) in transcripts.iter_mut().zip(&spans) {
            if failed.contains(scenario) {
                transcript.mark_cause(during);
                self.add_logs_of_cause(transcript, during.end);
            }
        }
        self.add_backend(&mut transcripts).await;
        let details = transcripts
            .into_iter()
            .map(|own| own.within_run_limit().into());
        spans.into_keys().zip(details).collect()
    }

    /// The client's side of the requests that began in each span.
    pub fn split(&self, spans: impl Iterator<Item = Range<SystemTime>>) -> Vec<Transcript> {
        let entries = self.entries();
        let transcript = |during: Range<SystemTime>| {
            let own = entries
                .iter()
                .filter(|entry| during.contains(&entry.started));
            let mut transcript = Transcript::of(own.cloned());
            if !self.trace.is_complete_since(during.start) {
                transcript.omitted = self.trace.dropped();
            }
            transcript
        };
        spans.map(transcript).collect()
    }

    /// Adds what the servers logged during all of its requests.
    pub fn add_logs(&self, transcript: &mut Transcript) {
        if let (Some(first), Some(last)) =
            (transcript.roundtrips.first(), transcript.roundtrips.last())
        {
            transcript.logs = self.logs.during(first.client.started..last.client.started);
        }
    }

    fn add_logs_of_cause(&self, transcript: &mut Transcript, until: SystemTime) {
        let started = transcript.causes().next().map(|cause| cause.client.started);
        if let Some(started) = started {
            transcript.logs = self.logs.during(started..until);
        }
    }

    pub async fn add_backend<'a>(&self, transcripts: impl IntoIterator<Item = &'a mut Transcript>) {
        let mut roundtrips = Vec::new();
        for transcript in transcripts {
            transcript.limit_length();
            roundtrips.extend(&mut transcript.roundtrips);
        }
        let first = roundtrips
            .iter()
            .map(|roundtrip| roundtrip.client.started)
            .min();
        let (Some(tap), Some(first)) = (&self.tap, first) else {
            return;
        };
        // With a gap in either record, it could not be said that the backend was never reached.
        let Some((clients, backend)) = tap.since(first).await else {
            return;
        };
        let joiner = Joiner::new(clients.entries(), backend.entries());
        if !tap.is_surely_behind && !joiner.has_backend_traffic() {
            return;
        }
        for roundtrip in roundtrips {
            roundtrip.backend = joiner.join(&roundtrip.client);
        }
    }
}
