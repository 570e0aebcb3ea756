//! Options that do not go together, or not with the target. Nothing has been started yet.

use wire::Revision;

use super::recovery::HOLD_SECONDS;
use super::timeline::interval_length;
use super::{Engine, Load};
use crate::error::{Result, usage};
use crate::target::TargetSpec;

impl Load<'_> {
    fn has_hurried_fault(&self) -> bool {
        let least_gap = HOLD_SECONDS.max(2.0 * interval_length(self.shape).as_secs_f64());
        let faults = &self.workload.faults;
        let starts = faults.iter().skip(1).map(|next| next.from);
        let limits = starts.chain([self.shape.run_time.as_secs_f64()]);
        faults
            .iter()
            .zip(limits)
            .any(|(fault, limit)| fault.to + least_gap > limit)
    }

    pub fn refuse_what_cannot_work(&self, target: &TargetSpec) -> Result<()> {
        let Self {
            shape,
            workload,
            thresholds,
            ..
        } = self;
        let is_locust = shape.engine == Engine::Locust;
        let is_stdio = target
            .endpoint()
            .is_some_and(|endpoint| !endpoint.features().http);
        let has_fixed_rate = shape.rate.is_some() || shape.find_capacity;
        let has_faults = !workload.faults.is_empty();
        let has_identities = !workload.identities.is_empty() || !self.tokens.is_empty();
        let is_stateless = self.revision.as_ref().is_some_and(Revision::is_stateless);

        let refusals = [
            (
                workload.has_think_time() && has_fixed_rate,
                "a fixed rate leaves no room for think times",
                "take them out of the workload",
            ),
            (
                is_locust && is_stdio,
                "Locust speaks only HTTP",
                "leave out --engine",
            ),
            (
                is_locust && has_faults,
                "Locust cannot time a workload's `faults`",
                "leave out --engine",
            ),
            (
                is_stdio && has_identities,
                "stdio has no identities",
                "test the server over HTTP",
            ),
            (
                is_stdio && shape.calls_per_session.is_some(),
                "over stdio all users share one session",
                "leave out --calls-per-session",
            ),
            (
                is_stateless && shape.calls_per_session.is_some(),
                "--calls-per-session needs a revision with sessions",
                "use --protocol-version legacy",
            ),
            (
                thresholds.max_memory_growth.is_some() && !target.is_ours(),
                "--max-memory-growth cannot measure a target that others run",
                "start it with --server-command, --stdio or --lane",
            ),
            (
                thresholds.max_recovery_seconds.is_some() && !has_faults,
                "--max-recovery needs a fault to recover from",
                "give the workload `faults`",
            ),
            (
                (has_faults || workload.has_second_backend()) && !target.takes_orders(),
                "`faults` and `backend` need the built-in fixture behind the target",
                "use --lane",
            ),
            (
                has_faults && shape.find_capacity,
                "a search for the capacity cannot have `faults`",
                "take them out of the workload",
            ),
            (
                self.has_hurried_fault(),
                "a fault leaves no time to recover before the next one or the end",
                "list the faults in order and further apart, or raise --run-time",
            ),
        ];
        match refusals.into_iter().find(|(applies, ..)| *applies) {
            Some((_, message, hint)) => Err(usage!("{message}").hint(hint)),
            None => Ok(()),
        }
    }
}
