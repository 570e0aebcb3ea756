//! Versions of the protocol.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// A version of the protocol, which is a date.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct Revision(String);

impl Revision {
    pub const LEGACY: &str = "2025-11-25";
    pub const MODERN: &str = "2026-07-28";
    /// It brought the version header, output schemas and resource links.
    pub const JUNE_2025: &str = "2025-06-18";
    /// It brought Streamable HTTP and audio.
    pub const MARCH_2025: &str = "2025-03-26";
    /// Those that the official suite covers, oldest first.
    pub const KNOWN: [&str; 3] = [Self::JUNE_2025, Self::LEGACY, Self::MODERN];

    pub fn known() -> [Self; 3] {
        Self::KNOWN.map(|date| Self(date.into()))
    }

    pub fn legacy() -> Self {
        Self(Self::LEGACY.into())
    }

    pub fn modern() -> Self {
        Self(Self::MODERN.into())
    }

    pub fn is_before(&self, date: &str) -> bool {
        self.as_str() < date
    }

    pub fn is_stateless(&self) -> bool {
        self.as_str() >= Self::MODERN
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl FromStr for Revision {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let date = match text.trim().to_lowercase().as_str() {
            "legacy" => Self::LEGACY.into(),
            "modern" => Self::MODERN.into(),
            date => String::from(date),
        };
        let shape: String = date
            .chars()
            .map(|c| if c.is_ascii_digit() { '0' } else { c })
            .collect();
        match shape.as_str() {
            "0000-00-00" => Ok(Self(date)),
            _ => Err("expected a date such as 2025-11-25, `legacy` or `modern`".into()),
        }
    }
}

impl TryFrom<String> for Revision {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl fmt::Display for Revision {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}
