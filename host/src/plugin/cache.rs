//! Compiled plugins, kept for each user. A damaged entry is a miss.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};
use wasmtime::Engine;
use wasmtime::component::Component;

use crate::files;
use crate::settings::Settings;

pub fn compile(engine: &Engine, bytes: &[u8], digest: &str) -> wasmtime::Result<Component> {
    let entry = entry(engine, digest);
    if let Some(component) = entry.as_deref().and_then(|entry| load(engine, entry)) {
        return Ok(component);
    }
    let component = Component::new(engine, bytes)?;
    let native = component.serialize()?;
    // Without a cache that can be written, every run compiles.
    let _ = entry.map(|entry| {
        files::write_private(&entry, [&Sha256::digest(&native)[..], &native].concat())
    });
    Ok(component)
}

/// The name holds all that makes an entry unfit: the component, and the engine with its settings.
fn entry(engine: &Engine, digest: &str) -> Option<PathBuf> {
    let mut hasher = DefaultHasher::new();
    engine.precompile_compatibility_hash().hash(&mut hasher);
    Some(
        Settings::cache_dir()
            .ok()?
            .join(format!("plugins/{digest}-{:016x}.cwasm", hasher.finish())),
    )
}

#[expect(unsafe_code, reason = "loading native code cannot be made safe")]
fn load(engine: &Engine, entry: &Path) -> Option<Component> {
    let stored = std::fs::read(entry).ok()?;
    let (checksum, native) = stored.split_first_chunk::<32>()?;
    if Sha256::digest(native)[..] != *checksum {
        return None;
    }
    // SAFETY: the file is in this user's own cache, and is byte for byte what `compile` wrote.
    unsafe { Component::deserialize(engine, native) }.ok()
}
