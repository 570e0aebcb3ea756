//! Why a command could not do its job, and the exit codes that say so.

use std::fmt::{self, Display};

use wire::Fault;
use wire::policy::{self, Blame};

pub type Result<T, E = Error> = std::result::Result<T, E>;

const NAMES_OFFERED: usize = 20;

/// The documented exit codes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Passed,
    Failed,
    Usage,
    CouldNotRun,
    Signal(u8),
}

impl Exit {
    pub fn code(self) -> u8 {
        match self {
            Self::Passed => 0,
            Self::Failed => 1,
            Self::Usage => 2,
            Self::CouldNotRun => 3,
            Self::Signal(number) => 128 + number,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Error {
    pub exit: Exit,
    pub message: String,
    /// The user's next step.
    pub hint: Option<String>,
    /// The end of the log of the process that it is about.
    pub log: Option<String>,
}

/// An error for wrong arguments, or an input file that cannot be used.
macro_rules! usage {
    ($($format:tt)*) => {
        $crate::error::Error::new($crate::error::Exit::Usage, format!($($format)*))
    };
}

/// An error for work that could not run or finish.
macro_rules! failure {
    ($($format:tt)*) => {
        $crate::error::Error::new($crate::error::Exit::CouldNotRun, format!($($format)*))
    };
}

pub(crate) use {failure, usage};

impl Error {
    pub fn new(exit: Exit, message: String) -> Self {
        Self {
            exit,
            message,
            hint: None,
            log: None,
        }
    }

    pub fn hint(self, hint: impl Into<String>) -> Self {
        Self {
            hint: Some(hint.into()),
            ..self
        }
    }

    pub fn log(self, log: String) -> Self {
        Self {
            log: Some(log),
            ..self
        }
    }

    /// Says what was being done, or where.
    pub fn within(self, what: impl Display) -> Self {
        Self {
            message: format!("{what}: {}", self.message),
            ..self
        }
    }

    pub fn into_usage(self) -> Self {
        Self {
            exit: Exit::Usage,
            ..self
        }
    }

    /// Offers the closest known name, or all of them when none is close.
    pub fn suggest<S: AsRef<str>>(self, given: &str, known: impl IntoIterator<Item = S>) -> Self {
        let known: Vec<String> = known.into_iter().map(|name| name.as_ref().into()).collect();
        let likeness = |name: &str| strsim::jaro(&given.to_lowercase(), &name.to_lowercase());
        match known
            .iter()
            .max_by(|a, b| likeness(a).total_cmp(&likeness(b)))
        {
            Some(closest) if likeness(closest) > 0.8 => {
                self.hint(format!("did you mean `{closest}`?"))
            }
            Some(_) if known.len() > NAMES_OFFERED => {
                let some = known[..NAMES_OFFERED].join(", ");
                self.hint(format!(
                    "choose from {some}, and {} more",
                    known.len() - NAMES_OFFERED
                ))
            }
            Some(_) => self.hint(format!("choose from {}", known.join(", "))),
            None => self,
        }
    }
}

impl Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.message)?;
        match &self.log {
            Some(log) => write!(formatter, "\n{log}"),
            None => Ok(()),
        }
    }
}

impl std::error::Error for Error {}

/// For a fault that no check accounts for.
impl From<Fault> for Error {
    fn from(fault: Fault) -> Self {
        let exit = match policy::blame(fault.kind) {
            Blame::User => Exit::Usage,
            Blame::Outage | Blame::Finding | Blame::FindingIfUp => Exit::CouldNotRun,
        };
        Self {
            exit,
            message: fault.message,
            hint: fault.hint,
            log: fault.log,
        }
    }
}

/// For work that tries every step, and must then stop if one has failed.
pub fn first_error(errors: Vec<Error>) -> Result<()> {
    errors.into_iter().next().map_or(Ok(()), Err)
}

/// An error with its causes, on one line.
pub fn with_causes(error: &dyn std::error::Error) -> String {
    match error.source() {
        Some(cause) => format!("{error}: {}", with_causes(cause)),
        None => error.to_string(),
    }
}

/// Turns a library's error into one of ours.
pub trait Context<T> {
    fn context(self, what: impl Display) -> Result<T>;

    /// For a failed operation on a file.
    fn at(self, path: &std::path::Path) -> Result<T>
    where
        Self: Sized,
    {
        self.context(path.display())
    }
}

impl<T, E: std::error::Error> Context<T> for Result<T, E> {
    fn context(self, what: impl Display) -> Result<T> {
        self.map_err(|error| failure!("{what}: {}", with_causes(&error)))
    }
}
