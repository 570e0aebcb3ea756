//! A lane's secrets, which plugins know only by name.

use std::collections::BTreeMap;
use std::path::Path;

use jsonwebtoken::jwk::{Jwk, JwkSet, PublicKeyUse};
use jsonwebtoken::{Algorithm, EncodingKey, Header};
use rsa::pkcs8::{DecodePrivateKey, EncodePrivateKey, EncodePublicKey, LineEnding};
use serde_json::Value;

use super::random_secret;
use crate::error::{Context, Result, failure};
use crate::files::{self, MIB};
use crate::lane::{Generated, SecretKind};
use crate::lock::Lock;
use crate::settings::STATE_FOLDER;
use crate::{dotenv, redact};

const SECRETS_FILE: &str = "secrets.env";

#[derive(Clone, Default)]
pub struct Vault(BTreeMap<String, String>);

impl Vault {
    pub fn insert(&mut self, name: &str, value: &str) {
        redact::register(value);
        self.0.insert(name.into(), value.into());
    }

    pub fn names(&self) -> Vec<String> {
        self.0.keys().cloned().collect()
    }

    pub fn get(&self, name: &str) -> Result<&str> {
        let missing = || {
            failure!("the secret {name} is not set").hint("set it in the environment or in .env")
        };
        self.0.get(name).map(String::as_str).ok_or_else(missing)
    }

    /// Takes in those of `wanted` that an earlier run generated. It writes nothing.
    pub fn load(&mut self, state_dir: &Path, wanted: &[Generated]) -> Result<()> {
        let stored = dotenv::read(&state_dir.join(SECRETS_FILE))?;
        for Generated { name, kind } in wanted {
            let key_file = key_file(state_dir, name);
            let value = match kind {
                SecretKind::RsaKey if key_file.exists() => Some(files::read_text(&key_file, MIB)?),
                _ => stored.get(name).filter(|value| !value.is_empty()).cloned(),
            };
            if let Some(value) = value
                && !self.0.contains_key(name)
            {
                self.insert(name, &value);
            }
        }
        Ok(())
    }

    /// Makes those that are still missing, and keeps them for later runs.
    pub async fn generate(&mut self, state_dir: &Path, wanted: &[Generated]) -> Result<()> {
        let _lock = Lock::take(&state_dir.join(".secrets.lock"), "the generated secrets").await?;
        // A folder that the user has named may hold files of theirs.
        let only_secrets = format!("/{SECRETS_FILE}\n/keys/\n");
        files::keep_out_of_git(
            state_dir,
            if state_dir.ends_with(STATE_FOLDER) {
                "*\n"
            } else {
                &only_secrets
            },
        )?;
        self.load(state_dir, wanted)?;
        for Generated { name, kind } in wanted {
            if self.0.contains_key(name) {
                continue;
            }
            let value = match kind {
                SecretKind::Hex => random_secret::hex(),
                SecretKind::Password => random_secret::password(),
                SecretKind::RsaKey => {
                    let key = rsa::PrivateKey::new(&mut rand::rng(), 2048)
                        .context("cannot make an RSA key")?;
                    key.to_pkcs8_pem(LineEnding::LF)
                        .context("cannot write an RSA key")?
                        .to_string()
                }
            };
            if *kind == SecretKind::RsaKey {
                files::write_private(&key_file(state_dir, name), &value)?;
            } else {
                // In front, since the first of two lines with one name counts.
                let path = state_dir.join(SECRETS_FILE);
                let earlier = if path.exists() {
                    files::read_text(&path, MIB)?
                } else {
                    String::new()
                };
                files::write_private(&path, format!("{name}={value}\n{earlier}"))?;
            }
            self.insert(name, &value);
        }
        Ok(())
    }

    pub fn public_key(&self, name: &str) -> Result<String> {
        let key = rsa::PrivateKey::from_pkcs8_pem(self.get(name)?).context(name)?;
        key.to_public_key()
            .to_public_key_pem(LineEnding::LF)
            .context(name)
    }

    pub fn key_set(&self, name: &str) -> Result<String> {
        let key = EncodingKey::from_rsa_pem(self.get(name)?.as_bytes()).context(name)?;
        let mut public = Jwk::from_encoding_key(&key, Algorithm::RS256).context(name)?;
        public.common.key_id = Some(name.into());
        public.common.public_key_use = Some(PublicKeyUse::Signature);
        serde_json::to_string(&JwkSet { keys: vec![public] }).context(name)
    }

    pub fn sign(&self, name: &str, claims: &Value) -> Result<String> {
        let secret = self.get(name)?.as_bytes();
        let (mut header, key) = if secret.starts_with(b"-----BEGIN") {
            (
                Header::new(Algorithm::RS256),
                EncodingKey::from_rsa_pem(secret),
            )
        } else {
            (
                Header::new(Algorithm::HS256),
                EncodingKey::from_secret(secret),
            )
        };
        header.kid = Some(name.into());
        key.and_then(|key| jsonwebtoken::encode(&header, claims, &key))
            .context(format!("cannot sign with {name}"))
    }
}

fn key_file(state_dir: &Path, name: &str) -> std::path::PathBuf {
    state_dir.join(format!("keys/{name}.pem"))
}
