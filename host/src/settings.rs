//! Settings: a flag, then a process variable, then `.env`, then the default.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, path};

use etcetera::BaseStrategy;

use crate::dotenv;
use crate::error::{Context, Result, usage};

pub const STATE_FOLDER: &str = ".integration";

pub struct Settings {
    /// The workspace. Relative paths in variables start here.
    pub root: PathBuf,
    pub root_is_named: bool,
    values: BTreeMap<String, String>,
}

impl Settings {
    pub fn load() -> Result<Self> {
        let root = env::var_os("CF_INTEGRATION_ROOT").filter(|root| !root.is_empty());
        let root_is_named = root.is_some();
        let root = path::absolute(root.unwrap_or(".".into())).context("the current directory")?;
        if !root.is_dir() {
            return Err(usage!(
                "CF_INTEGRATION_ROOT names {}, which is not a folder",
                root.display()
            ));
        }
        let mut values = dotenv::read(&root.join(".env"))?;
        let variables = env::vars_os();
        values.extend(
            variables
                .filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok())),
        );
        // Repositories and packages may be named by URLs that hold a password.
        let urls = values
            .iter()
            .filter(|(name, _)| name.starts_with("CF_"))
            .filter_map(|(_, value)| value.split_once("://"));
        for (login, _) in urls.filter_map(|(_, rest)| rest.split('/').next()?.rsplit_once('@')) {
            crate::redact::register(login);
            crate::redact::register(login.rsplit(':').next().unwrap_or_default());
        }
        Ok(Self {
            root,
            root_is_named,
            values,
        })
    }

    /// Applies a flag.
    pub fn set(&mut self, name: &str, value: &str) {
        self.values.insert(name.into(), value.into());
    }

    /// An empty value counts as unset, and hides the one in `.env`.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.values
            .get(name)
            .map(String::as_str)
            .filter(|value| !value.is_empty())
    }

    /// The same for a name that the user typed. Those in `.env` ignore letter case.
    pub fn named_by_user(&self, name: &str) -> Option<&str> {
        if self.values.contains_key(name) {
            return self.get(name);
        }
        self.get(&name.to_uppercase())
    }

    pub fn all(&self) -> &BTreeMap<String, String> {
        &self.values
    }

    /// Those of `names` that are set. A name that ends in `*` stands for all that start so.
    pub fn pick(&self, names: &[String]) -> Vec<(String, String)> {
        let is_named = |name: &str| {
            names.iter().any(|wanted| {
                wanted
                    .strip_suffix('*')
                    .map_or(wanted == name, |start| name.starts_with(start))
            })
        };
        let picked = self
            .values
            .iter()
            .filter(|(name, value)| is_named(name) && !value.is_empty());
        picked
            .map(|(name, value)| (name.clone(), value.clone()))
            .collect()
    }

    pub fn parse<T>(
        &self,
        name: &str,
        parse: impl Fn(&str) -> Result<T, String>,
    ) -> Result<Option<T>> {
        let parse = |value| parse(value).map_err(|why| usage!("{name} is `{value}`: {why}"));
        self.get(name).map(parse).transpose()
    }

    pub fn flag(&self, name: &str) -> Result<bool> {
        let parse = |text: &str| match text.to_lowercase().as_str() {
            "true" | "1" => Ok(true),
            "false" | "0" => Ok(false),
            _ => Err("expected true or false".into()),
        };
        Ok(self.parse(name, parse)?.unwrap_or(false))
    }

    pub fn choice<T: clap::ValueEnum>(&self, name: &str) -> Result<Option<T>> {
        let words = T::value_variants().iter().filter_map(T::to_possible_value);
        let words: Vec<_> = words.map(|word| word.get_name().to_owned()).collect();
        self.parse(name, |text| {
            T::from_str(text, true).map_err(|_| format!("expected {}", words.join(", ")))
        })
    }

    pub fn path(&self, name: &str) -> Option<PathBuf> {
        self.get(name).map(|path| self.root.join(path))
    }

    /// Where this workspace's secrets, stacks and results are kept.
    pub fn state_dir(&self) -> PathBuf {
        self.path("CF_INTEGRATION_DIR")
            .unwrap_or_else(|| self.root.join(STATE_FOLDER))
    }

    /// Where reports go, unless an option says otherwise.
    pub fn reports_dir(&self) -> PathBuf {
        self.root.join("reports")
    }

    /// Where this user's tools and compiled plugins are kept. What lies there is run, so a
    /// project's `.env` has no say in it.
    pub fn cache_dir() -> Result<PathBuf> {
        if let Some(chosen) = env::var_os("CF_CACHE_DIR").filter(|chosen| !chosen.is_empty()) {
            return path::absolute(chosen).context("CF_CACHE_DIR");
        }
        let folders =
            etcetera::choose_base_strategy().context("the cache folder (set CF_CACHE_DIR)")?;
        Ok(folders.cache_dir().join("cf-integration"))
    }
}

/// Whether a folder is a checkout of this project.
pub fn is_checkout(folder: &Path) -> bool {
    ["wit/lane.wit", "plugins/dist", "docker/nginx.conf"]
        .iter()
        .all(|part| folder.join(part).exists())
}

/// `30s`, `1m30s` or `250ms`. A bare number is seconds.
pub fn duration(text: &str) -> Result<Duration, String> {
    const LONGEST: Duration = Duration::from_secs(366 * 24 * 60 * 60);
    let text = text.trim().to_lowercase();
    let parsed = match text.parse() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
        Err(_) => humantime::parse_duration(&text).ok(),
    };
    let usable = parsed.filter(|duration| !duration.is_zero() && *duration <= LONGEST);
    usable
        .ok_or_else(|| "expected a time above zero and within a year, such as 30s or 1m30s".into())
}
