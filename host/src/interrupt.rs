//! Ctrl-C and its relatives, turned into errors so that clean-up can run.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use crate::error::{Context, Error, Exit, Result};

pub struct Interrupts {
    #[cfg(unix)]
    signals: Vec<(u8, tokio::signal::unix::Signal)>,
    #[cfg(windows)]
    ctrl_c: tokio::signal::windows::CtrlC,
}

impl Interrupts {
    #[cfg(unix)]
    pub fn listen() -> Result<Self> {
        use tokio::signal::unix::{SignalKind, signal};
        let listen =
            |kind: SignalKind| signal(kind).map(|stream| (kind.as_raw_value() as u8, stream));
        let kinds = [SignalKind::interrupt(), SignalKind::terminate(), SignalKind::hangup()];
        let signals = kinds.into_iter().map(listen).collect::<Result<_, _>>();
        Ok(Self { signals: signals.context("cannot listen for signals")? })
    }

    #[cfg(windows)]
    pub fn listen() -> Result<Self> {
        Ok(Self { ctrl_c: tokio::signal::windows::ctrl_c().context("cannot listen for Ctrl-C")? })
    }

    /// Waits for the next signal.
    pub async fn next(&mut self) -> Error {
        #[cfg(unix)]
        let number = {
            let waits = self.signals.iter_mut().map(|(number, stream)| {
                Box::pin(async move { stream.recv().await.map_or(*number, |()| *number) })
            });
            futures_util::future::select_all(waits).await.0
        };
        #[cfg(windows)]
        let number = self.ctrl_c.recv().await.map_or(2, |()| 2);
        Error::new(Exit::Signal(number), "interrupted".into())
    }

    /// Drops `work` at the next signal, or at the one after if a [`WindDown`] is held.
    pub async fn guard<T>(&mut self, work: impl Future<Output = Result<T>>) -> Result<T> {
        let mut work = std::pin::pin!(work);
        let interrupted = tokio::select! {
            biased;
            interrupted = self.next() => interrupted,
            outcome = &mut work => return outcome,
        };
        if WIND_DOWNS.load(Ordering::SeqCst) > 0 {
            ASKED_TO_END.store(true, Ordering::SeqCst);
            tokio::select! {
                _ = self.next() => {}
                _ = work => {}
            }
        }
        Err(interrupted)
    }
}

static WIND_DOWNS: AtomicUsize = AtomicUsize::new(0);
static ASKED_TO_END: AtomicBool = AtomicBool::new(false);

/// Held by work that has something to save, and that ends by itself when it is asked to.
pub struct WindDown(());

impl WindDown {
    pub fn begin() -> Self {
        WIND_DOWNS.fetch_add(1, Ordering::SeqCst);
        Self(())
    }

    pub fn is_asked(&self) -> bool {
        ASKED_TO_END.load(Ordering::SeqCst)
    }
}

impl Drop for WindDown {
    fn drop(&mut self) {
        WIND_DOWNS.fetch_sub(1, Ordering::SeqCst);
    }
}
