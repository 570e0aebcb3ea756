//! What a process uses, together with all that it has started.

use serde::{Deserialize, Serialize};
use sysinfo::{Pid, Process, ProcessRefreshKind, ProcessesToUpdate, System};

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Usage {
    /// Resident bytes.
    pub memory: u64,
    /// Since it started.
    pub cpu_seconds: f64,
    pub open_files: Option<usize>,
}

/// One for each of `leaders`, unless it has ended.
pub fn usage_of(leaders: &[u32]) -> Vec<Option<Usage>> {
    let wanted = ProcessRefreshKind::nothing().with_memory().with_cpu();
    let Some(system) = all_processes(wanted) else {
        return vec![None; leaders.len()];
    };

    let usage = |leader: &u32| {
        let is_member = |process: &&Process| descends_from(&system, process.pid(), *leader);
        let members: Vec<_> = system.processes().values().filter(is_member).collect();
        let memory = members.iter().map(|process| process.memory()).sum();
        let cpu_millis: u64 = members
            .iter()
            .map(|process| process.accumulated_cpu_time())
            .sum();
        let open_files = members
            .iter()
            .filter_map(|process| process.open_files())
            .reduce(|a, b| a + b);
        (memory > 0).then(|| Usage {
            memory,
            cpu_seconds: cpu_millis as f64 / 1e3,
            open_files,
        })
    };
    leaders.iter().map(usage).collect()
}

pub(super) fn all_processes(wanted: ProcessRefreshKind) -> Option<System> {
    let mut system = System::new().ok()?;
    system.refresh_processes_specifics(ProcessesToUpdate::All, true, wanted.without_tasks());
    Some(system)
}

/// A process descends from itself too.
pub(super) fn descends_from(system: &System, pid: Pid, ancestor: u32) -> bool {
    let parent = |pid: &Pid| system.process(*pid)?.parent();
    std::iter::successors(Some(pid), parent)
        .take(system.processes().len())
        .any(|own| own.as_u32() == ancestor)
}
