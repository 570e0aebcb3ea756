//! The one owner of Ctrl-C and its relatives.
//!
//! The first signal drops the work in hand, once any [`WindDown`] has ended. The command itself
//! is dropped once any [`CleanUp`] has ended. A second signal waits for neither.

use std::sync::{LazyLock, OnceLock};
use std::time::Duration;

use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;
use tokio_util::task::task_tracker::TaskTrackerToken;

use crate::error::{Context, Error, Exit, Result};

/// For a command that should have ended by now, but is in a call that blocks.
const LAST_WAIT: Duration = Duration::from_secs(3);

static FIRST_SIGNAL: LazyLock<CancellationToken> = LazyLock::new(CancellationToken::new);
static SECOND_SIGNAL: LazyLock<CancellationToken> = LazyLock::new(CancellationToken::new);
static SIGNAL_NUMBER: OnceLock<u8> = OnceLock::new();
static WIND_DOWNS: LazyLock<TaskTracker> = LazyLock::new(closed_tracker);
static CLEAN_UPS: LazyLock<TaskTracker> = LazyLock::new(closed_tracker);

/// Only a closed tracker can be waited for. It still gives out tokens.
fn closed_tracker() -> TaskTracker {
    let tracker = TaskTracker::new();
    tracker.close();
    tracker
}

/// Held by work that has something to save, and that ends by itself when it is asked to.
pub struct WindDown(#[expect(dead_code, reason = "held to be waited for")] TaskTrackerToken);

impl WindDown {
    pub fn begin() -> Self {
        Self(WIND_DOWNS.token())
    }

    pub fn is_asked(&self) -> bool {
        FIRST_SIGNAL.is_cancelled()
    }
}

/// Held for as long as there is something to undo.
pub struct CleanUp(#[expect(dead_code, reason = "held to be waited for")] TaskTrackerToken);

impl CleanUp {
    pub fn begin() -> Self {
        Self(CLEAN_UPS.token())
    }
}

/// Takes the signals for the rest of the process. It has a thread of its own, so that it hears
/// them whatever the command is doing.
pub fn listen() -> Result<()> {
    let failed = "cannot listen for signals";
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
        .context(failed)?;
    let mut signals = {
        let _inside = runtime.enter();
        Signals::new().context(failed)?
    };
    let watch = async move {
        let number = signals.next().await;
        SIGNAL_NUMBER.get_or_init(|| number);
        FIRST_SIGNAL.cancel();
        tokio::select! {
            _ = signals.next() => SECOND_SIGNAL.cancel(),
            () = CLEAN_UPS.wait() => {}
        }
        tokio::time::sleep(LAST_WAIT).await;
        std::process::exit(Exit::Signal(number).code().into())
    };
    std::thread::Builder::new()
        .spawn(move || runtime.block_on(watch))
        .context(failed)?;
    Ok(())
}

/// Fails once a signal has come.
pub fn check() -> Result<()> {
    if FIRST_SIGNAL.is_cancelled() {
        Err(interrupted())
    } else {
        Ok(())
    }
}

/// Waits for the first signal.
pub async fn signal() -> Error {
    FIRST_SIGNAL.cancelled().await;
    interrupted()
}

/// Runs work that a signal ends, inside a [`CleanUp`].
pub async fn interruptible<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    check()?;
    until_signal(&WIND_DOWNS, work).await
}

/// Runs a whole command.
pub async fn command(work: impl Future<Output = Result<()>>) -> Result<()> {
    until_signal(&CLEAN_UPS, work).await
}

async fn until_signal<T>(
    awaited: &TaskTracker,
    work: impl Future<Output = Result<T>>,
) -> Result<T> {
    let stopped = async {
        FIRST_SIGNAL.cancelled().await;
        SECOND_SIGNAL.run_until_cancelled(awaited.wait()).await;
    };
    tokio::select! {
        biased;
        outcome = work => check().and(outcome),
        () = stopped => Err(interrupted()),
    }
}

fn interrupted() -> Error {
    let number = SIGNAL_NUMBER
        .get()
        .expect("it is set before the token is cancelled");
    Error::new(Exit::Signal(*number), "interrupted".into())
}

#[cfg(unix)]
struct Signals(Vec<(u8, tokio::signal::unix::Signal)>);

#[cfg(unix)]
impl Signals {
    fn new() -> std::io::Result<Self> {
        use tokio::signal::unix::{SignalKind, signal};
        let mut streams = Vec::new();
        for kind in [
            SignalKind::interrupt(),
            SignalKind::terminate(),
            SignalKind::hangup(),
        ] {
            streams.push((kind.as_raw_value() as u8, signal(kind)?));
        }
        Ok(Self(streams))
    }

    async fn next(&mut self) -> u8 {
        let waits = self.0.iter_mut().map(|(number, stream)| {
            Box::pin(async move {
                stream.recv().await;
                *number
            })
        });
        futures_util::future::select_all(waits).await.0
    }
}

#[cfg(windows)]
struct Signals(tokio::signal::windows::CtrlC);

#[cfg(windows)]
impl Signals {
    fn new() -> std::io::Result<Self> {
        tokio::signal::windows::ctrl_c().map(Self)
    }

    async fn next(&mut self) -> u8 {
        const SIGINT: u8 = 2;
        self.0.recv().await;
        SIGINT
    }
}
