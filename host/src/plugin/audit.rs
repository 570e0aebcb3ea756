//! Calls into an audit plugin.

use std::sync::Arc;

use super::Plugin;
use super::convert::each;
use super::wit::audit;
use super::wit::audit_world::AuditPlugin;
use crate::check::Check;
use crate::error::Result;
use crate::statistics::{
    Cause, Figures, Latencies, Moment, RunFacts, Statistics, StatisticsFile, Thresholds,
};

pub async fn audit(
    plugin: &Arc<Plugin>,
    files: Vec<StatisticsFile>,
    run: Option<RunFacts>,
    thresholds: Thresholds,
) -> Result<(Vec<Check>, Option<Figures>)> {
    let input = audit::Input {
        settings: plugin.settings.clone(),
        files: each(files),
        run: run.map(Into::into),
        thresholds: thresholds.into(),
    };
    let calling = plugin.call_without_imports(async |store, instance| {
        let exports = AuditPlugin::new(&mut *store, instance)?;
        exports
            .cf_integration_audit()
            .call_judge(store, &input)
            .await
    });
    let audited = calling.await?;
    Ok((each(audited.checks), audited.figures.map(Into::into)))
}

impl From<StatisticsFile> for audit::File {
    fn from(file: StatisticsFile) -> Self {
        Self {
            name: file.name,
            content: file.content,
        }
    }
}

impl From<RunFacts> for audit::Run {
    fn from(run: RunFacts) -> Self {
        let RunFacts {
            complete,
            seconds,
            target_rate,
            unsent,
            excused_failures,
            excused_spans,
        } = run;
        Self {
            complete,
            seconds,
            target_rate,
            unsent,
            excused_failures,
            excused_spans,
        }
    }
}

impl From<Thresholds> for audit::Thresholds {
    fn from(thresholds: Thresholds) -> Self {
        let Thresholds {
            max_p95_ms,
            max_p99_ms,
            max_error_rate,
            min_rps,
            ..
        } = thresholds;
        Self {
            max_p95_ms,
            max_p99_ms,
            max_error_rate,
            min_rps,
        }
    }
}

impl From<audit::Figures> for Figures {
    fn from(figures: audit::Figures) -> Self {
        Self {
            total: figures.total.into(),
            calls: each(figures.calls),
            causes: each(figures.causes),
            history: each(figures.history),
        }
    }
}

impl From<audit::Statistics> for Statistics {
    fn from(statistics: audit::Statistics) -> Self {
        let audit::Statistics {
            name,
            requests,
            failures,
            successes_per_second,
            latencies,
            max_ms,
        } = statistics;
        Self {
            name,
            requests,
            failures,
            successes_per_second,
            latencies: latencies.into(),
            max_ms,
        }
    }
}

impl From<audit::Latencies> for Latencies {
    fn from(latencies: audit::Latencies) -> Self {
        let audit::Latencies {
            p50_ms,
            p95_ms,
            p99_ms,
        } = latencies;
        Self {
            p50_ms,
            p95_ms,
            p99_ms,
        }
    }
}

impl From<audit::Cause> for Cause {
    fn from(cause: audit::Cause) -> Self {
        Self {
            name: cause.name,
            error: cause.error,
            count: cause.count,
        }
    }
}

impl From<audit::Moment> for Moment {
    fn from(moment: audit::Moment) -> Self {
        let audit::Moment {
            second,
            successes,
            failures,
            latencies,
        } = moment;
        Self {
            second,
            successes,
            failures,
            latencies: latencies.into(),
        }
    }
}
