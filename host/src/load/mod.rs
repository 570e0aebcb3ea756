//! Load: two engines that write the same files, and one audit that judges them.

mod audited;
mod call;
mod capacity;
mod comparison;
mod crossing;
mod data;
mod expectation;
mod faults;
mod folder;
mod identity;
mod locust;
mod memory;
mod native;
mod noise;
mod observer;
mod page;
pub mod plots;
mod record;
mod recovery;
mod refusals;
mod regression;
mod samples;
mod scope;
mod script;
mod shape;
mod template;
mod thresholds;
mod timeline;
mod unique;
mod workload;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

pub use audited::Audited;
pub use comparison::{costs, table};
pub use data::Data;
pub use folder::{OutputFolder, RunFolder};
use observer::Observer;
pub use page::write_page;
use record::RunRecord;
pub use regression::{Allowance, differences, regressions};
use script::Script;
pub use shape::{Engine, Shape, ShapeArgs};
pub use thresholds::{ThresholdArgs, milliseconds};
use timeline::Timeline;
use wire::{Endpoint, Fault, FaultKind, Revision, survey};
#[cfg(test)]
pub use workload::File as WorkloadFile;
pub use workload::Workload;

use crate::error::{Result, failure, usage};
use crate::events::{Row, Verdict};
use crate::fixture::orders::Backend;
use crate::interrupt::WindDown;
use crate::lane::Layout;
use crate::output::progress;
use crate::output::text::counted;
use crate::plugin::Plugin;
use crate::settings::Settings;
use crate::statistics::Thresholds;
use crate::target::Target;

pub struct Load<'a> {
    pub settings: &'a Settings,
    pub shape: &'a Shape,
    pub workload: &'a Workload,
    /// Of each identity that the user gave.
    pub tokens: BTreeMap<String, String>,
    /// Without one, the newest that the server speaks.
    pub revision: Option<Revision>,
    pub auditor: &'a Arc<Plugin>,
    pub thresholds: Thresholds,
}

/// One measurement, as an engine gets it.
struct Job<'a> {
    script: &'a Script,
    shape: &'a Shape,
    folder: &'a RunFolder,
    wind_down: &'a WindDown,
}

impl Load<'_> {
    /// Does all that needs no waiting for at a signal, as there is nothing to save yet.
    pub async fn prepare(
        &self,
        target: &Target,
        endpoint: Endpoint,
        revision: &Revision,
    ) -> Result<Script> {
        let (endpoint, layout) = match target.stack() {
            Some(stack) if self.workload.has_second_backend() => {
                let lacking = || {
                    usage!(
                        "a call is for the second backend, and the lane has no layout `two-backends`"
                    )
                };
                let (endpoint, route) = stack
                    .connect_to(Layout::TwoBackends)
                    .await?
                    .ok_or_else(lacking)?;
                (endpoint, Some(route))
            }
            _ => (endpoint, None),
        };
        let identities = identity::resolve(self.workload, &self.tokens, target, &endpoint).await?;
        if identities.len() > self.shape.users {
            return Err(usage!(
                "{} identities need at least as many users",
                identities.len()
            ));
        }

        let known_call = target.known_call().await?;
        let script = Script::prepare(
            self.workload,
            identities,
            revision,
            known_call,
            layout.as_ref(),
        )
        .await?;
        if self.shape.engine == Engine::Locust {
            locust::refuse_unsupported(&script)?;
            locust::install(self.settings).await?;
        }
        Ok(script)
    }

    fn timeline(&self, job: &Job, observer: &Observer) -> Timeline {
        let of_second = job
            .script
            .calls
            .iter()
            .filter(|call| call.backend == Backend::Second);
        let mut timeline = Timeline {
            faults: self.workload.faults.clone(),
            second_backend_calls: of_second.map(call::Call::row_name).collect(),
            ..Timeline::new(job.shape)
        };
        observer.fill_in(&mut timeline);
        timeline
    }

    /// Measures one target, and leaves the files in `output`.
    pub async fn run(
        &self,
        target: &Target,
        script: &Script,
        output: &OutputFolder,
        wind_down: &WindDown,
    ) -> Result<Audited> {
        let job = Job {
            script,
            shape: self.shape,
            folder: &output.unfinished,
            wind_down,
        };
        let mut audited = if self.shape.find_capacity {
            capacity::search(self, target, &job).await?
        } else {
            self.measure(target, &job).await?
        };
        output.publish()?;
        if !wind_down.is_asked() && audited.total().is_some_and(|total| total.failures > 0) {
            audited.rows.extend(self.check_alive(target, script).await);
        }
        for row in &mut audited.rows {
            row.lane = Some(target.name().into());
        }
        Ok(audited)
    }

    async fn measure(&self, target: &Target, job: &Job<'_>) -> Result<Audited> {
        let Job {
            script,
            shape,
            folder,
            wind_down,
        } = job;
        let mut record = RunRecord::new(
            shape,
            script.revision(),
            script.call_titles(),
            target.facts(),
        );
        folder.begin(&record)?;
        let pace = match shape.rate {
            Some(rate) => format!("{rate:.0} requests a second"),
            None => counted(shape.users, "user"),
        };
        let description = format!("Load {} with {pace}", target.name());
        let observer = Arc::<Observer>::default();
        let measuring = progress::live_step(&description, async |spinner| {
            let show = |figures: &str| spinner.update(&format!("{description}: {figures}"));
            match shape.engine {
                Engine::Native => native::run(job, &mut record, &observer, show).await,
                Engine::Locust => {
                    locust::run(job, self.settings, &mut record, &observer, show).await
                }
            }
        });
        let measured = tokio::select! {
            measured = measuring => measured,
            fault = keep_token_fresh(script) => Err(fault.into()),
            Err(error) = observer.watch_services(target, timeline::interval_length(shape)) => Err(error),
            Err(error) = observer.cause_faults(target, &self.workload.faults) => Err(error),
        };
        record.complete = measured.is_ok() && !wind_down.is_asked();
        let finished = folder
            .finish(&record)
            .and_then(|()| folder.write_timeline(&self.timeline(job, &observer)))
            .and_then(|()| folder.write_samples(&observer.samples.transcript(|_| true)));
        finished.and(measured)?;

        let mut audited = Audited::of(target.name(), folder, self.auditor, self.thresholds).await?;
        audited.show_samples(&observer.samples);
        // Whatever a plugin says, these are not passes.
        if audited.passed() && (!record.complete || record.successes == 0) {
            return Err(failure!(
                "the audit passed a run that was cut short or in which nothing succeeded"
            ));
        }
        Ok(audited)
    }

    /// No error budget covers a target that the load has brought down for good.
    async fn check_alive(&self, target: &Target, script: &Script) -> Option<Row> {
        use FaultKind::{Died, Dropped, TimedOut, Unavailable, Unreachable};
        let fault = survey::health(&script.endpoint, script.revision())
            .await
            .err()?;
        let is_down = matches!(
            fault.kind,
            Unreachable | Unavailable | Dropped | TimedOut | Died
        );
        is_down.then(|| {
            Row::new(
                target.name(),
                "alive",
                Verdict::Fail,
                format!("after the run: {fault}"),
            )
        })
    }
}

/// Ends only if the token can no longer be renewed, which is no fault of the target's.
async fn keep_token_fresh(script: &Script) -> Fault {
    const POLL: Duration = Duration::from_millis(100);
    let Some(source) = script.token_source() else {
        return std::future::pending().await;
    };
    loop {
        if let Err(fault) = source.renew(None).await {
            return fault;
        }
        tokio::time::sleep(POLL).await;
    }
}
