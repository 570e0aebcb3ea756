//! Compiled plugins, kept for each user. A damaged entry is a miss.

use std::fs::File;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{BufRead, BufReader, Read};
use std::path::PathBuf;

use wasmtime::Engine;
use wasmtime::component::Component;

use crate::files;
use crate::settings::Settings;

/// An entry is the native code and then its checksum.
/// Of a CRC-32. It guards against damage; whoever could forge an entry could forge its digest too.
const CHECKSUM_LENGTH: u64 = 4;

pub fn compile(engine: &Engine, bytes: &[u8], digest: &str) -> wasmtime::Result<Component> {
    let component = Component::new(engine, bytes)?;
    let native = component.serialize()?;
    // Without a cache that can be written, every run compiles.
    let _ = entry(engine, digest).map(|entry| {
        files::write_private(
            &entry,
            [&native[..], &crc32fast::hash(&native).to_le_bytes()].concat(),
        )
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
pub fn load(engine: &Engine, digest: &str) -> Option<Component> {
    let path = entry(engine, digest)?;
    let file = File::open(&path).ok()?;
    let length = file.metadata().ok()?.len().checked_sub(CHECKSUM_LENGTH)?;
    // Read in pieces and then mapped, which spares two copies of it in fresh memory.
    let mut native = BufReader::with_capacity(1 << 15, &file).take(length);
    let mut hasher = crc32fast::Hasher::new();
    while let piece @ [_, ..] = native.fill_buf().ok()? {
        hasher.update(piece);
        let length = piece.len();
        native.consume(length);
    }
    if native
        .into_inner()
        .bytes()
        .collect::<Result<Vec<_>, _>>()
        .ok()?
        != hasher.finalize().to_le_bytes()
    {
        return None;
    }
    // SAFETY: the file is in this user's own cache, and is byte for byte what `compile` wrote.
    // Entries are replaced by renaming, so it does not change while it is mapped.
    unsafe { Component::deserialize_file(engine, path) }.ok()
}
