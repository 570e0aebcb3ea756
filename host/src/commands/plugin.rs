use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::Serialize;
use serde_json::{Value, json};

use super::help::examples;
use crate::error::{Context, Result};
use crate::events;
use crate::events::{Row, Verdict};
use crate::files::{self};
use crate::lane::{Runtime, Traffic};
use crate::lock::Lock;
use crate::output::text::{print, printable};
use crate::output::{Format, OutputArgs};
use crate::plugin::project::{BUNDLED_SOURCE, LOCK_FILE, PROJECT_FILE, Project, SIZE_LIMIT};
use crate::plugin::{Grants, Kind, Origin, Plugin, scaffold};
use crate::stack::StackSpec;
use crate::workspace::{Workspace, WorkspaceArgs};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Show each plugin's name, version, kind, source, digest and grants
    #[command(after_help = examples!["plugin list --format json"])]
    List {
        /// How the list is written to stdout
        #[arg(long, value_enum, default_value_t, ignore_case = true)]
        format: Format,
    },
    /// Write a folder with a plugin that builds and passes its test
    #[command(after_help = examples!["plugin new my-gateway --kind lane"])]
    New {
        /// The name of the plugin and of its folder
        name: String,
        /// What the plugin does
        #[arg(long, value_enum, ignore_case = true)]
        kind: Kind,
    },
    /// Validate a component's manifest, imports, interface version and plan. It starts nothing
    #[command(after_help = examples!["plugin check my_gateway.wasm"])]
    Check {
        /// The plugin's .wasm file
        file: PathBuf,
        #[command(flatten)]
        output: OutputArgs,
    },
    /// Name a plugin in cf-integration.yml, and pin it
    #[command(after_help = examples!["plugin add my_gateway.wasm --allow"])]
    Add {
        /// A path or an HTTPS URL
        source: String,
        /// Also grant all that it asks for. A granted program is fully trusted
        #[arg(long)]
        allow: bool,
    },
    /// Pin every plugin as it is now, the bundled ones too
    #[command(after_help = examples!["plugin lock"])]
    Lock,
}

impl Command {
    pub fn results(&self) -> Option<(&'static str, OutputArgs)> {
        match self {
            Self::Check { output, .. } => Some(("plugin check", output.clone())),
            _ => None,
        }
    }
}

pub async fn run(command: Command, args: &WorkspaceArgs) -> Result<()> {
    let workspace = || Workspace::open(args);
    match command {
        Command::List { format } => list(&*workspace()?, format),
        Command::New { name, kind } => {
            scaffold::write(&name, kind)?;
            let build = "cargo build --release --target wasm32-wasip2";
            print(&format!("wrote {name}/. Build it there with `{build}`\n"))
        }
        Command::Check { file, .. } => check(&file, &workspace()?).await,
        Command::Add { source, allow } => add(&source, allow, &*workspace()?, args).await,
        Command::Lock => lock(&*workspace()?, |_| true),
    }
}

#[derive(Serialize)]
struct Listed {
    name: String,
    version: String,
    kind: &'static str,
    source: String,
    digest: String,
    grants: Value,
}

impl Listed {
    fn of(plugin: &Plugin, project: &Project) -> Self {
        let manifest = &plugin.manifest;
        let source = match &plugin.origin {
            Origin::Override(path) => format!("--plugin {}", path.display()),
            Origin::Project(source) => source.clone(),
            Origin::Bundled => BUNDLED_SOURCE.into(),
        };
        let grants = match project.entries.get(&manifest.name) {
            _ if plugin.is_trusted => json!("its own"),
            Some(entry) => json!(entry.allow),
            None => json!({}),
        };
        Self {
            name: manifest.name.clone(),
            version: manifest.version.to_string(),
            kind: manifest.kind.name(),
            source,
            digest: format!("sha256:{}", plugin.digest()),
            grants,
        }
    }

    fn lines(&self) -> String {
        let Self {
            name,
            version,
            kind,
            source,
            digest,
            grants,
        } = self;
        let grants = grants.as_str().map_or(grants.to_string(), String::from);
        format!("{name:<18} {version:<8} {kind:<11} {source}\n    {digest}\n    grants: {grants}\n")
    }
}

fn list(workspace: &Workspace, format: Format) -> Result<()> {
    let plugins = &workspace.plugins;
    let overrides = plugins.overrides().iter();
    let mut listed: Vec<_> = overrides
        .map(|plugin| Listed::of(plugin, &plugins.project))
        .collect();
    for name in plugins.names() {
        if !listed.iter().any(|plugin| plugin.name == name)
            && let Some(plugin) = events::or_report(plugins.read(name, false))
        {
            listed.push(Listed::of(&plugin, &plugins.project));
        }
    }
    let text = match format {
        Format::Json => files::json(&listed),
        Format::Human => listed.iter().map(Listed::lines).collect(),
    };
    print(&printable(&text))
}

async fn check(file: &Path, workspace: &Arc<Workspace>) -> Result<()> {
    let plugin = Arc::new(
        workspace
            .plugins
            .read_file(file)
            .map_err(|error| error.within(file.display()))?,
    );
    let manifest = &plugin.manifest;
    let asked = Grants::asked_by(&plugin.manifest);
    let show = |name: &str, outcome: Result<String>| {
        let (verdict, note) = outcome.map_or_else(
            |error| (Verdict::Fail, error.message),
            |note| (Verdict::Pass, note),
        );
        events::rows([Row::new(&manifest.name, name, verdict, note)]);
    };
    let needs = if asked.is_empty() || plugin.is_trusted {
        "no grants".into()
    } else {
        asked.line()
    };
    show(
        "manifest",
        Ok(format!(
            "a {}, version {}, which needs {needs}",
            manifest.kind.name(),
            manifest.version
        )),
    );
    show(
        "imports",
        plugin.check_imports().await.map(|()| String::new()),
    );
    events::tested([plugin.fact()]);
    if manifest.kind != Kind::Lane {
        return Ok(());
    }
    let plan =
        async |runtime| StackSpec::new(workspace, plugin.clone(), runtime, Traffic::Fixture).await;
    let summary = |spec: StackSpec| format!("{} services", spec.plan.services.len());
    let as_processes = plan(Runtime::Process).await;
    let has_images = as_processes.as_ref().is_ok_and(|spec| {
        spec.plan
            .services
            .iter()
            .all(|service| service.image.is_some())
    });
    show("plan::process", as_processes.map(summary));
    if has_images {
        show("plan::docker", plan(Runtime::Docker).await.map(summary))
    } else {
        events::rows([Row::new(
            &manifest.name,
            "plan::docker",
            Verdict::Skip,
            "a service has no image",
        )])
    }
    Ok(())
}

async fn add(source: &str, allow: bool, workspace: &Workspace, args: &WorkspaceArgs) -> Result<()> {
    let plugins = &workspace.plugins;
    let root = &workspace.settings.root;
    let _lock = Lock::on(root.join(PROJECT_FILE)).await?;
    let source = source_in_project(source, root)?;
    let plugin = plugins
        .parse(
            plugins.project.read_afresh(&source)?.into(),
            Origin::Project(source.clone()),
        )
        .map_err(|error| error.within(&source))?;
    let name = &plugin.manifest.name;
    let source = keep_build_output(source, name, root)?;
    let asked = Grants::asked_by(&plugin.manifest);
    Workspace::open(args)?
        .plugins
        .project
        .add(&plugin, &source, allow.then(|| asked.clone()))?;
    // Adding one plugin must not accept a change in another.
    lock(&*Workspace::open(args)?, |other| other == name).map_err(|error| {
        error.within(format!(
            "{name} is in {PROJECT_FILE} now, but is not pinned"
        ))
    })?;
    if !asked.is_empty() {
        let state = if allow {
            "has been granted".into()
        } else {
            format!("runs only with this under its entry in {PROJECT_FILE}, or with --allow")
        };
        events::note(format!("{name} {state}\n    {}", asked.line()));
    }
    Ok(())
}

/// A build folder is not committed, so a fresh clone would lack what is pinned there. Gives the
/// source to pin.
fn keep_build_output(source: String, name: &str, root: &Path) -> Result<String> {
    let path = root.join(&source);
    let mut folders = path
        .ancestors()
        .take_while(|folder| !root.starts_with(folder));
    if !folders.any(|folder| folder.join("CACHEDIR.TAG").exists()) {
        return Ok(source);
    }
    let copy = format!("plugins/{name}.wasm");
    files::write(&root.join(&copy), files::read(&path, SIZE_LIMIT)?)?;
    events::note(format!(
        "{source} is in a build folder, so it is copied to {copy}. Commit that, and add it again \
         after each build"
    ));
    Ok(copy)
}

/// The argument starts at the current folder, and the file's paths at the workspace.
fn source_in_project(argument: &str, root: &Path) -> Result<String> {
    if argument.contains("://") {
        return Ok(argument.into());
    }
    let path = std::path::absolute(argument).context(argument)?;
    Ok(path
        .strip_prefix(root)
        .unwrap_or(&path)
        .display()
        .to_string())
}

fn lock(workspace: &Workspace, may_change: impl Fn(&str) -> bool) -> Result<()> {
    let plugins = &workspace.plugins;
    let current = plugins
        .names()
        .into_iter()
        .map(|name| plugins.read(name, may_change(name)))
        .collect::<Result<Vec<_>>>()?;
    plugins.project.write_lock(&current)?;
    print(&format!(
        "pinned {} plugins in {LOCK_FILE}\n",
        current.len()
    ))
}
