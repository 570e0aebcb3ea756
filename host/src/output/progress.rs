//! What is going on, on stderr.

use std::io::Write;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use indicatif::{MultiProgress, ProgressBar, ProgressStyle};

use super::text::{GREEN, RED, YELLOW, printable};
use crate::error::{Error, Result};

static SPINNERS: LazyLock<MultiProgress> = LazyLock::new(MultiProgress::new);

/// Keeps the spinners out of the way of other output.
pub fn paused<T>(print: impl FnOnce() -> T) -> T {
    SPINNERS.suspend(print)
}

pub fn line(text: std::fmt::Arguments) {
    // With stderr gone there is nowhere to say so, and clean-up must go on.
    let _ = paused(|| writeln!(anstream::stderr().lock(), "{text}"));
}

pub(super) fn note(text: &str) {
    line(format_args!("{YELLOW}note:{YELLOW:#} {}", printable(text)));
}

pub(super) fn error(error: &Error) {
    line(format_args!(
        "{RED}error:{RED:#} {}",
        printable(&error.to_string())
    ));
    if let Some(hint) = &error.hint {
        line(format_args!("{YELLOW} hint:{YELLOW:#} {}", printable(hint)));
    }
}

/// A line that spins until it is dropped.
pub struct Spinner(ProgressBar);

impl Spinner {
    pub fn start(description: &str) -> Self {
        tracing::info!("{description}");
        let description = printable(description);
        if SPINNERS.is_hidden() {
            line(format_args!("⠋ {description}"));
            return Self(ProgressBar::hidden());
        }
        let style =
            ProgressStyle::with_template("{spinner} {wide_msg}").expect("the template is valid");
        let spinner = ProgressBar::new_spinner().with_style(style.tick_chars("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏ "));
        let spinner = SPINNERS.add(spinner.with_message(description));
        spinner.enable_steady_tick(Duration::from_millis(80));
        Self(spinner)
    }

    /// Only a terminal shows this.
    pub fn update(&self, text: &str) {
        self.0.set_message(printable(text));
    }
}

impl Drop for Spinner {
    fn drop(&mut self) {
        self.0.finish_and_clear();
    }
}

/// Shows `work` as a spinner, and then as a tick or a cross.
pub async fn step<T>(description: &str, work: impl Future<Output = Result<T>>) -> Result<T> {
    live_step(description, async |_| work.await).await
}

/// A step that rewrites its line as it goes.
pub async fn live_step<T>(
    description: &str,
    work: impl AsyncFnOnce(&Spinner) -> Result<T>,
) -> Result<T> {
    let spinner = Spinner::start(description);
    let started = Instant::now();
    let outcome = work(&spinner).await;
    drop(spinner);
    let (style, mark) = if outcome.is_ok() {
        (GREEN, '✓')
    } else {
        (RED, '✗')
    };
    let seconds = started.elapsed().as_secs_f64();
    line(format_args!(
        "{style}{mark}{style:#} {} ({seconds:.1}s)",
        printable(description)
    ));
    outcome
}
