//! Load: two engines that write the same files, and one audit that judges them.

mod audited;
mod call;
mod capacity;
mod comparison;
mod folder;
mod locust;
mod native;
mod page;
mod record;
mod samples;
mod script;
mod shape;
mod workload;

use std::sync::Arc;
use std::time::Duration;

pub use audited::Audited;
pub use comparison::{Allowance, costs, differences, regressions, table};
pub use folder::{OutputFolder, RunFolder};
pub use page::write_page;
use record::RunRecord;
use samples::Samples;
use script::Script;
pub use shape::{Engine, Shape, ShapeArgs, ThresholdArgs, milliseconds};
use wire::{Endpoint, Fault, FaultKind, Revision, survey};
pub use workload::Workload;

use crate::error::{Result, failure};
use crate::events::{Row, Verdict};
use crate::interrupt::WindDown;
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
        let known_call = target.known_call().await?;
        let script = Script::prepare(self.workload, endpoint, revision, known_call).await?;
        if self.shape.engine == Engine::Locust {
            locust::install(self.settings).await?;
        }
        Ok(script)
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
        let samples = Arc::<Samples>::default();
        let measuring = progress::live_step(&description, async |spinner| {
            let show = |figures: &str| spinner.update(&format!("{description}: {figures}"));
            match shape.engine {
                Engine::Native => native::run(job, &mut record, &samples, show).await,
                Engine::Locust => {
                    locust::run(job, self.settings, &mut record, &samples, show).await
                }
            }
        });
        let measured = tokio::select! {
         measured = measuring => measured,
         fault = keep_token_fresh(&script.endpoint) => Err(fault.into()),
        };
        record.complete = measured.is_ok() && !wind_down.is_asked();
        let failures = samples.transcript();
        let finished = folder
            .finish(&record)
            .and_then(|()| folder.write_samples(&failures));
        finished.and(measured)?;

        let mut audited = Audited::of(target.name(), folder, self.auditor, self.thresholds).await?;
        audited.show_samples(failures);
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
async fn keep_token_fresh(endpoint: &Endpoint) -> Fault {
    const POLL: Duration = Duration::from_millis(100);
    let Some(source) = endpoint.credential().source() else {
        return std::future::pending().await;
    };
    loop {
        if let Err(fault) = source.renew(None).await {
            return fault;
        }
        tokio::time::sleep(POLL).await;
    }
}
