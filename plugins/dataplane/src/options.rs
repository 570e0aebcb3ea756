//! The lane's settings, checked.

use cf_integration_sdk::lane::{Context, Runtime, Traffic};
use cf_integration_sdk::{Problem, Result};
use contextforge::invalid;

use crate::generation::Generation;

pub const DATA_PLANE: &str = "dataplane";
pub const RSA_KEY: &str = "JWT_SIGNING_KEY";

/// How tokens are signed, and how the data plane learns the key.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Signing {
    Hs256,
    Rs256,
    Jwks,
}

impl Signing {
    /// The secret that signs.
    pub fn key(self) -> &'static str {
        if self == Self::Hs256 {
            contextforge::JWT_SECRET
        } else {
            RSA_KEY
        }
    }
}

pub struct Options {
    /// None until the program has been asked, and under `attach`.
    pub help: Option<String>,
    pub standalone: bool,
    pub signing: Signing,
    pub publisher_interval: u64,
    pub publisher_wait: u64,
    pub cache_expiry: u64,
}

impl Options {
    pub fn generation(&self) -> Generation {
        self.help
            .as_deref()
            .map_or(Generation::Current, Generation::of_help)
    }

    pub fn has_flag(&self, flag: &str) -> bool {
        self.help.as_ref().is_some_and(|help| help.contains(flag))
    }

    /// Refuses what cannot work with this build, once it is known which that is.
    pub fn check_fit(&self, context: &Context) -> Result<()> {
        if self.help.is_none() {
            return Ok(());
        }
        let generation = self.generation();
        let unfit = match (generation, self.signing) {
            (Generation::August, Signing::Jwks) => Some("reads no key set"),
            (Generation::Current, Signing::Hs256) => Some("verifies no HS256 token"),
            _ => None,
        };
        if let Some(why) = unfit {
            let problem =
                Problem::new(format!("this data plane ({}) {why}", generation.describe()));
            return Err(problem.hint("unset CF_TOKEN_SIGNING"));
        }
        if self.standalone {
            return Ok(());
        }
        if self.has_flag("--jwt-issuer") {
            let problem = Problem::new(
                "this data plane demands a `kid` and a `role`, which the control plane's tokens lack",
            );
            return Err(problem.hint("add --standalone, and the lane signs tokens that have them"));
        }
        if context.traffic == Traffic::LiveSuites && self.signing != Signing::Hs256 {
            let hint = match generation {
                Generation::August => "unset CF_TOKEN_SIGNING, or use `--group protocol`",
                Generation::Current => "use `--lane controlplane`, or `--group protocol`",
            };
            let problem =
                Problem::new("the control plane's suites sign their own tokens, with HS256");
            return Err(problem.hint(hint));
        }
        let named = match context.runtime {
            Runtime::Docker if context.setting("CF_CONTROLPLANE_IMAGE").is_some() => None,
            Runtime::Docker => context.setting("CF_CONTROLPLANE_VERSION"),
            _ => context.setting("CF_CONTROLPLANE_PACKAGE"),
        };
        named.map_or(Ok(()), |release| generation.check_release(release))
    }

    pub fn read(context: &Context) -> Result<Self> {
        let word = |name| context.setting(name).map(str::to_lowercase);
        let help = context.help_of(DATA_PLANE);
        let is_august = help.map(Generation::of_help) == Some(Generation::August);
        let signing = match word("CF_TOKEN_SIGNING").as_deref() {
            None if is_august || context.runtime == Runtime::Attach => Signing::Hs256,
            None => Signing::Jwks,
            Some("hs256") => Signing::Hs256,
            Some("rs256") => Signing::Rs256,
            Some("jwks") => Signing::Jwks,
            Some(other) => return Err(invalid("CF_TOKEN_SIGNING", other, "hs256, rs256 or jwks")),
        };
        let standalone = match word("CF_STANDALONE").as_deref() {
            None | Some("false" | "0") => false,
            Some("true" | "1") => true,
            Some(other) => return Err(invalid("CF_STANDALONE", other, "true or false")),
        };
        if standalone && context.runtime == Runtime::Attach {
            return Err(Problem::new(
                "a standalone lane writes to its own Redis, so it cannot attach",
            ));
        }
        let seconds = |name, default, least| match context.setting(name) {
            None => Ok(default),
            Some(text) => text
                .parse()
                .ok()
                .filter(|&seconds: &u64| seconds >= least)
                .ok_or_else(|| {
                    invalid(
                        name,
                        text,
                        &format!("a whole number of seconds, from {least} up"),
                    )
                }),
        };
        Ok(Self {
            help: help.map(String::from),
            standalone,
            signing,
            publisher_interval: seconds("CF_DATAPLANE_PUBLISHER_INTERVAL_SECONDS", 1, 1)?,
            publisher_wait: seconds(
                "CF_PUBLISHER_WAIT_SECONDS",
                seconds("CF_PROBE_CONFIG_TIMEOUT", 120, 1)?,
                1,
            )?,
            cache_expiry: seconds("CF_DATAPLANE_USER_CONFIG_CACHE_EXPIRY_SECONDS", 0, 0)?,
        })
    }
}
