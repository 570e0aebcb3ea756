//! One call into a plugin: a fresh instance, no ambient access, and limits on time and memory.

use std::sync::{Arc, LazyLock};
use std::thread;
use std::time::Duration;

use wasmtime::component::{Component, Instance, Linker, ResourceTable};
use wasmtime::{Config, Engine, ResourceLimiter, Store};
use wasmtime_wasi::p2::pipe::MemoryOutputPipe;
use wasmtime_wasi::{WasiCtx, WasiCtxView, WasiView};

use super::wit::types::Problem;
use super::{Kind, Plugin, cache};
use crate::error::{Context, Error, Result, failure};
use crate::files::MIB;

const MEMORY_LIMIT: usize = 512 * MIB;
/// For what one call copies out of a plugin.
const RESULT_LIMIT: usize = 64 * MIB;
const OUTPUT_LIMIT: usize = MIB;
const TICK: Duration = Duration::from_millis(10);

static ENGINE: LazyLock<Engine> = LazyLock::new(|| {
    let mut config = Config::new();
    config.epoch_interruption(true);
    // The usual 4 GiB of address space for each memory cannot be had under `ulimit -v`.
    if has_address_space_limit() {
        config
            .memory_reservation(0)
            .memory_reservation_for_growth(16 * MIB as u64)
            .memory_guard_size(0);
    }
    let engine = Engine::new(&config).expect("the configuration is valid");
    let ticking = engine.clone();
    thread::spawn(move || {
        loop {
            thread::sleep(TICK);
            ticking.increment_epoch();
        }
    });
    engine
});

#[cfg(unix)]
fn has_address_space_limit() -> bool {
    rlimit::Resource::AS
        .get_soft()
        .is_ok_and(|limit| limit != rlimit::INFINITY)
}

#[cfg(windows)]
fn has_address_space_limit() -> bool {
    false
}

/// The state of an instance. `imports` serves the interfaces of its kind.
pub struct Guest<T> {
    pub imports: T,
    wasi: WasiCtx,
    table: ResourceTable,
    allowance: Allowance,
}

impl<T: Send> WasiView for Guest<T> {
    fn ctx(&mut self) -> WasiCtxView<'_> {
        WasiCtxView {
            ctx: &mut self.wasi,
            table: &mut self.table,
        }
    }
}

/// The bytes that all of an instance's memories and tables may still grow by.
struct Allowance(usize);

impl Allowance {
    fn spend(&mut self, bytes: usize) -> wasmtime::Result<bool> {
        let Some(left) = self.0.checked_sub(bytes) else {
            wasmtime::bail!(
                "it needs more memory than the limit of {} MiB",
                MEMORY_LIMIT / MIB
            )
        };
        self.0 = left;
        Ok(true)
    }
}

impl ResourceLimiter for Allowance {
    fn memory_growing(
        &mut self,
        current: usize,
        desired: usize,
        _: Option<usize>,
    ) -> wasmtime::Result<bool> {
        self.spend(desired - current)
    }

    fn table_growing(
        &mut self,
        current: usize,
        desired: usize,
        _: Option<usize>,
    ) -> wasmtime::Result<bool> {
        self.spend((desired - current).saturating_mul(size_of::<usize>()))
    }
}

impl Plugin {
    async fn component(self: &Arc<Self>) -> Result<&Component> {
        let compile = async || {
            if let Some(component) = cache::load(&ENGINE, self.digest()) {
                return Ok(component);
            }
            let plugin = self.clone();
            let compiling = tokio::task::spawn_blocking(move || {
                cache::compile(&ENGINE, &plugin.bytes, plugin.digest())
            });
            compiling
                .await
                .context("the compiler failed")?
                .map_err(|error| self.stopped(format!("is invalid: {error:#}")))
        };
        self.compiled.get_or_try_init(compile).await
    }

    /// Compiles it, and sees that it imports nothing but WASI and what its kind is given.
    pub async fn check_imports(self: &Arc<Self>) -> Result<()> {
        let given = match self.manifest.kind {
            Kind::Lane => &["types", "plans", "admin"][..],
            Kind::Probe => &["types", "mcp", "report"],
            Kind::Comparator | Kind::Audit | Kind::Differ => &["types"],
            Kind::Linter | Kind::Contract => &["types", "catalogs"],
        };
        let is_given = |name: &str| {
            name.starts_with("wasi:")
                || given
                    .iter()
                    .any(|own| name.starts_with(&format!("cf:integration/{own}@")))
        };
        let component_type = self.component().await?.component_type();
        let foreign = component_type
            .imports(&ENGINE)
            .map(|(name, _)| name)
            .find(|name| !is_given(name));
        foreign.map_or(Ok(()), |name| {
            Err(self.stopped(format!(
                "imports {name}, which a {} is not given",
                self.manifest.kind.name()
            )))
        })
    }

    pub(super) async fn call_without_imports<R>(
        self: &Arc<Self>,
        run: impl AsyncFnOnce(&mut Store<Guest<()>>, &Instance) -> wasmtime::Result<Result<R, Problem>>,
    ) -> Result<R> {
        Ok(self.call((), |_| Ok(()), run).await??)
    }

    /// Fails if the plugin had to be stopped. Otherwise it gives what the plugin returned.
    pub(super) async fn call<T: Send + 'static, R>(
        self: &Arc<Self>,
        imports: T,
        link: impl FnOnce(&mut Linker<Guest<T>>) -> wasmtime::Result<()>,
        run: impl AsyncFnOnce(&mut Store<Guest<T>>, &Instance) -> wasmtime::Result<Result<R, Problem>>,
    ) -> Result<Result<R, Problem>> {
        let component = self.component().await?;
        let output = MemoryOutputPipe::new(OUTPUT_LIMIT);
        let mut wasi = WasiCtx::builder();
        wasi.allow_tcp(false)
            .allow_udp(false)
            .allow_ip_name_lookup(false);
        let wasi = wasi.stdout(output.clone()).stderr(output.clone()).build();
        let guest = Guest {
            imports,
            wasi,
            table: ResourceTable::new(),
            allowance: Allowance(MEMORY_LIMIT),
        };

        let mut store = Store::new(&ENGINE, guest);
        store.limiter(|guest| &mut guest.allowance);
        store.set_hostcall_fuel(RESULT_LIMIT);
        // Yielding lets one timeout cover both a busy loop and a wait in the host.
        store.epoch_deadline_async_yield_and_update(1);
        let calling = async {
            let mut linker = Linker::new(&ENGINE);
            wasmtime_wasi::p2::add_to_linker_async(&mut linker)?;
            link(&mut linker)?;
            let instance = linker.instantiate_async(&mut store, component).await?;
            run(&mut store, &instance).await
        };
        tracing::info!("calling the plugin {}", self.manifest.name);
        let outcome = tokio::time::timeout(self.time_limit, calling).await;
        if !output.contents().is_empty() {
            let printed = wire::redact::text(output.contents());
            tracing::info!(
                "the plugin {} printed:\n{}",
                self.manifest.name,
                printed.trim_end()
            );
        }
        match outcome {
            Ok(Ok(outcome)) => Ok(outcome),
            Ok(Err(trap)) => {
                let output = String::from_utf8_lossy(&output.contents()).into_owned();
                Err(self.stopped(format!(
                    "was stopped: {}\n{}",
                    trap.root_cause(),
                    wire::redact::excerpt(output.trim(), 2000)
                )))
            }
            Err(_) => {
                let limit = humantime::format_duration(self.time_limit);
                Err(self
                    .stopped(format!("was stopped at the time limit of {limit}"))
                    .hint("CF_PLUGIN_TIMEOUT sets that limit"))
            }
        }
    }

    pub fn stopped(&self, what: impl AsRef<str>) -> Error {
        failure!(
            "the plugin `{}` {}",
            self.manifest.name,
            what.as_ref().trim()
        )
    }
}
