//! The lane's settings, checked.

use cf_integration_sdk::lane::{Context, Runtime};
use cf_integration_sdk::{Problem, Result};
use contextforge::invalid;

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
    pub standalone: bool,
    pub signing: Signing,
    pub publisher_interval: u64,
    pub publisher_wait: u64,
    pub cache_expiry: u64,
}

impl Options {
    pub fn read(context: &Context) -> Result<Self> {
        let word = |name| context.setting(name).map(str::to_lowercase);
        let signing = match word("CF_TOKEN_SIGNING").as_deref() {
            None | Some("hs256") => Signing::Hs256,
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
            standalone,
            signing,
            publisher_interval: seconds("CF_DATAPLANE_PUBLISHER_INTERVAL_SECONDS", 1, 1)?,
            publisher_wait: seconds(
                "CF_PUBLISHER_WAIT_SECONDS",
                seconds("CF_PROBE_CONFIG_TIMEOUT", 90, 1)?,
                1,
            )?,
            cache_expiry: seconds("CF_DATAPLANE_USER_CONFIG_CACHE_EXPIRY_SECONDS", 0, 0)?,
        })
    }
}
