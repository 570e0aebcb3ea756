//! Choosing rows by name.

use crate::error::{Result, failure};

#[derive(Default, clap::Args)]
pub struct Filter {
    /// Only the checks or scenarios whose name holds this text (can be repeated)
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    filter: Vec<String>,
    /// --filter gives whole names
    #[arg(long, requires = "filter")]
    exact: bool,
}

impl Filter {
    pub fn is_set(&self) -> bool {
        !self.filter.is_empty()
    }

    pub fn selects(&self, name: &str) -> bool {
        !self.is_set() || self.filter.iter().any(|text| self.fits(text, name))
    }

    /// Fails for a text that selects none of the names, as a typo would.
    pub fn check<'a>(&self, names: impl Iterator<Item = &'a str> + Clone) -> Result<()> {
        let is_idle = |text: &&String| !names.clone().any(|name| self.fits(text, name));
        let Some(text) = self.filter.iter().find(is_idle) else {
            return Ok(());
        };
        let relation = if self.exact { "is" } else { "holds" };
        Err(failure!("nothing is selected: no name {relation} `{text}`"))
    }

    fn fits(&self, text: &str, name: &str) -> bool {
        if self.exact {
            name == text
        } else {
            name.contains(text)
        }
    }
}
