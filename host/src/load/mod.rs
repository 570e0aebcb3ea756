//! Load: two engines that write the same files, and one audit that judges them.

mod capacity;
mod comparison;
mod folder;
mod locust;
mod native;
mod page;
mod shape;
mod workload;

use std::path::Path;
use std::sync::Arc;

pub use comparison::{costs, regressions, table};
use folder::{Folder, RunRecord, read_files};
pub use page::write_page;
use serde_json::Value;
pub use shape::{Engine, Shape, ShapeArgs, Thresholds, milliseconds};
use workload::Script;
pub use workload::Workload;

use crate::error::{Result, failure};
use crate::events::Row;
use crate::interrupt::WindDown;
use crate::mcp::{Endpoint, Revision};
use crate::output::progress;
use crate::plugin::{self, Plugin};
use crate::settings::Settings;
use crate::target::Target;

/// A run as the audit saw it.
pub struct Audited {
    pub name: String,
    pub rows: Vec<Row>,
    pub summary: Value,
}

impl Audited {
    pub async fn of(
        name: &str,
        folder: &Path,
        auditor: &Arc<Plugin>,
        thresholds: &Thresholds,
    ) -> Result<Self> {
        let (rows, summary) =
            plugin::audit(auditor, name, &read_files(folder)?, &serde_json::json!(thresholds))
                .await?;
        Ok(Self { name: name.into(), rows, summary })
    }

    pub fn passed(&self) -> bool {
        !self.rows.iter().any(|row| row.verdict.is_failure())
    }

    fn figure(&self, key: &str) -> Option<f64> {
        self.summary[key].as_f64()
    }
}

pub struct Load<'a> {
    pub settings: &'a Settings,
    pub shape: &'a Shape,
    pub workload: &'a Workload,
    pub revision: &'a Revision,
    pub auditor: &'a Arc<Plugin>,
    pub thresholds: &'a Thresholds,
}

impl Load<'_> {
    /// Measures one target, and leaves the files in `output`.
    pub async fn run(
        &self,
        target: &Target,
        endpoint: Endpoint,
        output: &Path,
        wind_down: &WindDown,
    ) -> Result<Audited> {
        let folder = Folder::claim(output).await?;
        let script =
            self.workload.prepare(endpoint, self.revision, target.stack().is_some()).await?;
        match self.shape.find_capacity {
            true => capacity::search(self, target, &script, &folder, wind_down).await,
            false => self.measure(target, &script, self.shape, &folder, wind_down).await,
        }
    }

    async fn measure(
        &self,
        target: &Target,
        script: &Script,
        shape: &Shape,
        folder: &Folder,
        wind_down: &WindDown,
    ) -> Result<Audited> {
        let mut record = RunRecord::new(shape, self.revision, target.facts());
        folder.begin(&record)?;
        let pace = shape.rate.map_or(format!("{} users", shape.users), |rate| {
            format!("{rate:.0} requests a second")
        });
        let description = format!("Load {} with {pace}", target.name());
        let measuring = progress::live_step(&description, async |spinner| {
            let show = |figures: &str| spinner.update(&format!("{description}: {figures}"));
            match shape.engine {
                Engine::Native => {
                    native::run(script, shape, folder.path(), &mut record, wind_down, show).await
                }
                Engine::Locust => {
                    locust::run(
                        script,
                        shape,
                        self.settings,
                        folder.path(),
                        &mut record,
                        wind_down,
                        show,
                    )
                    .await
                }
            }
        });
        let measured = measuring.await;
        record.complete = measured.is_ok() && !wind_down.is_asked();
        folder.finish(&record).and(measured)?;

        let audited =
            Audited::of(target.name(), folder.path(), self.auditor, self.thresholds).await?;
        // Whatever a plugin says, these are not passes.
        if audited.passed() && (!record.complete || record.successes == 0) {
            return Err(failure!(
                "the audit passed a run that was cut short or in which nothing succeeded"
            ));
        }
        Ok(audited)
    }
}
