//! A process group, named so that another run can find and stop it.

use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use sysinfo::{Pid, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System};
use tokio::process::Command;

#[cfg(unix)]
use super::usage::{all_processes, descends_from};
use crate::error::{Result, failure};

const GRACE: Duration = Duration::from_secs(5);
/// Start times are worked out from the wall clock, which drifts.
const CLOCK_SLACK_SECONDS: u64 = 5;

/// The times tell our process from a later one that was given the same id.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Group {
    pub pid: u32,
    started_after_boot: u64,
    booted: u64,
}

enum Leader {
    Running,
    Gone,
    /// The id is now another process's.
    Replaced,
}

impl Group {
    pub(super) fn lead(command: &mut Command) {
        #[cfg(unix)]
        command.process_group(0);
        #[cfg(windows)]
        {
            const CREATE_NEW_PROCESS_GROUP: u32 = 0x200;
            command.creation_flags(CREATE_NEW_PROCESS_GROUP);
        }
    }

    pub fn of(pid: u32) -> Self {
        let booted = boot_time();
        let started = inspect(pid).map_or(0, |(started, _)| started);
        Self {
            pid,
            started_after_boot: started.saturating_sub(booted),
            booted,
        }
    }

    /// The start time that the system gives for our process while it gives this time of boot.
    /// Setting the clock moves the boot time everywhere, and start times only on Linux.
    fn start_time(&self, booted_now: u64, moves_with_clock: bool) -> u64 {
        let booted = if moves_with_clock {
            booted_now
        } else {
            self.booted
        };
        booted + self.started_after_boot
    }

    fn leader(&self) -> Leader {
        let expected = self.start_time(boot_time(), cfg!(target_os = "linux"));
        match inspect(self.pid) {
            Some((started, _)) if started.abs_diff(expected) > 1 => Leader::Replaced,
            Some((_, ProcessStatus::Zombie | ProcessStatus::Dead)) => Leader::Gone,
            Some(_) => Leader::Running,
            None if boot_time().abs_diff(self.booted) > CLOCK_SLACK_SECONDS => Leader::Replaced,
            None => Leader::Gone,
        }
    }

    pub fn is_running(&self) -> bool {
        matches!(self.leader(), Leader::Running)
    }

    /// The CPU time that the leader has used, while it runs.
    pub fn cpu_time(&self) -> Option<Duration> {
        with_process(
            self.pid,
            ProcessRefreshKind::nothing().with_cpu(),
            |process| Duration::from_millis(process.accumulated_cpu_time()),
        )
    }

    /// The groups that the leader's descendants have founded, which no signal to this one reaches.
    #[cfg(unix)]
    pub fn detached_children(&self) -> Vec<Self> {
        if !self.is_running() {
            return Vec::new();
        }
        let Some(system) = all_processes(ProcessRefreshKind::nothing()) else {
            return Vec::new();
        };
        let is_descendant =
            |pid: &Pid| pid.as_u32() != self.pid && descends_from(&system, *pid, self.pid);
        system
            .processes()
            .keys()
            .filter(|pid| is_descendant(pid) && group_id(**pid) == Some(pid.as_u32()))
            .map(|pid| Self::of(pid.as_u32()))
            .collect()
    }

    /// The whole tree is ended at once there.
    #[cfg(windows)]
    pub fn detached_children(&self) -> Vec<Self> {
        Vec::new()
    }

    /// Asks the group to end, and does not wait.
    pub fn ask_to_end(&self) {
        self.signal(false);
    }

    /// Asks the group to end, and kills what is left of it after a grace period.
    pub async fn stop(&self) -> Result<()> {
        self.ask_to_end();
        // A start script may end at once, while the server behind it is still saving its work.
        wait_until(|| !self.is_running() && !self.has_running_member()).await;
        self.kill();
        if !wait_until(|| !self.is_running()).await {
            return Err(failure!("process {} survived being killed", self.pid));
        }
        Ok(())
    }

    pub(super) fn kill(&self) {
        self.signal(true);
    }

    /// A member that has ended still counts for the kernel until it is reaped, which in a
    /// container may be never.
    #[cfg(unix)]
    fn has_running_member(&self) -> bool {
        let group = nix::unistd::Pid::from_raw(self.pid as i32);
        let is_empty = nix::sys::signal::killpg(group, None).is_err();
        if is_empty || matches!(self.leader(), Leader::Replaced) {
            return false;
        }
        let Some(system) = all_processes(ProcessRefreshKind::nothing()) else {
            return false;
        };
        system.processes().values().any(|process| {
            let is_member = group_id(process.pid()) == Some(self.pid);
            is_member
                && !matches!(
                    process.status(),
                    ProcessStatus::Zombie | ProcessStatus::Dead
                )
        })
    }

    /// The whole tree is ended at once there.
    #[cfg(windows)]
    fn has_running_member(&self) -> bool {
        false
    }

    #[cfg(unix)]
    fn signal(&self, kill: bool) {
        use nix::sys::signal::{Signal, killpg};
        // 0 and 1 would stand for our own group, and for every process.
        let Ok(pid @ 2..) = i32::try_from(self.pid) else {
            return;
        };
        if !matches!(self.leader(), Leader::Replaced) {
            let signal = if kill {
                Signal::SIGKILL
            } else {
                Signal::SIGTERM
            };
            // An error means that the group has ended already.
            let _ = killpg(nix::unistd::Pid::from_raw(pid), signal);
        }
    }

    /// Windows has no polite way to end a console program from outside its console.
    #[cfg(windows)]
    fn signal(&self, _kill: bool) {
        if self.is_running() {
            let arguments = ["/T", "/F", "/PID", &self.pid.to_string()];
            let _ = std::process::Command::new("taskkill")
                .args(arguments)
                .output();
        }
    }
}

/// Says whether it came to be within the grace period.
async fn wait_until(is_done: impl Fn() -> bool) -> bool {
    let deadline = Instant::now() + GRACE;
    let mut pause = Duration::from_millis(1);
    while !is_done() {
        if Instant::now() > deadline {
            return false;
        }
        tokio::time::sleep(pause).await;
        pause = (pause * 5 / 4).min(Duration::from_millis(20));
    }
    true
}

#[cfg(unix)]
fn group_id(pid: Pid) -> Option<u32> {
    let pid = nix::unistd::Pid::from_raw(pid.as_u32() as i32);
    Some(nix::unistd::getpgid(Some(pid)).ok()?.as_raw() as u32)
}

fn boot_time() -> u64 {
    System::boot_time().unwrap_or_default()
}

/// When a process started, in seconds since 1970, and its state.
fn inspect(pid: u32) -> Option<(u64, ProcessStatus)> {
    with_process(pid, ProcessRefreshKind::nothing(), |process| {
        (process.start_time(), process.status())
    })
}

fn with_process<T>(
    pid: u32,
    wanted: ProcessRefreshKind,
    read: impl FnOnce(&sysinfo::Process) -> T,
) -> Option<T> {
    let pid = Pid::from_u32(pid);
    let mut system = System::new().ok()?;
    system.refresh_processes_specifics(
        ProcessesToUpdate::Some(&[pid]),
        true,
        wanted.without_tasks(),
    );
    system.process(pid).map(read)
}

#[test]
fn a_clock_step_does_not_make_a_process_a_stranger() {
    let group = Group {
        pid: 2,
        started_after_boot: 50,
        booted: 1000,
    };
    assert_eq!(group.start_time(1030, true), 1080);
    assert_eq!(group.start_time(1030, false), 1050);
}
