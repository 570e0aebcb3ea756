//! What every command starts from.

use std::path::PathBuf;
use std::sync::Arc;

use clap::ValueEnum;

use crate::error::{Result, usage};
use crate::files;
use crate::invocation::Invocation;
use crate::lane::DEFAULT_LANE;
use crate::plugin::{Kind, Plugin, Plugins};
use crate::settings::{STATE_FOLDER, Settings};

#[derive(Clone, Copy, Debug, Default, PartialEq, ValueEnum)]
pub enum RuntimeChoice {
    /// Choose from the settings and from what is installed
    #[default]
    Auto,
    /// Plain processes on free loopback ports
    Process,
    /// Containers, through Docker Compose
    Docker,
    /// A stack that someone else runs, at MCP_CLI_BASE_URL
    Attach,
}

#[derive(Clone, clap::Args)]
#[command(next_help_heading = "Stack and plugins")]
pub struct WorkspaceArgs {
    /// Where a lane's services run [setting: CF_RUNTIME] [default: auto]
    #[arg(long, global = true, value_enum, ignore_case = true)]
    runtime: Option<RuntimeChoice>,
    /// Merge this Compose file into the stack's (can be repeated)
    #[arg(long, global = true, value_name = "FILE")]
    overlay: Vec<PathBuf>,
    /// Run the data plane without a control plane [setting: CF_STANDALONE]
    #[arg(long, short, global = true)]
    standalone: bool,
    /// Use this component in place of the bundled plugin of the same name, or add its lane
    #[arg(long, global = true, value_name = "FILE")]
    plugin: Vec<PathBuf>,
    /// Refuse --plugin, and any plugin that is not exactly as cf-integration.lock has it
    #[arg(long, global = true)]
    locked: bool,
    /// Settings that a command's own flags stand for.
    #[arg(skip)]
    pub overrides: Vec<(&'static str, String)>,
    #[arg(skip)]
    pub invocation: Invocation,
}

pub struct Workspace {
    pub settings: Arc<Settings>,
    pub plugins: Plugins,
    pub runtime: RuntimeChoice,
    pub overlays: Vec<PathBuf>,
    pub invocation: Invocation,
}

impl Drop for Workspace {
    /// A courtesy, since whatever holds a secret is covered when it is written.
    fn drop(&mut self) {
        let state = self.settings.root.join(STATE_FOLDER);
        if state.is_dir() {
            let _ = files::keep_out_of_git(&state, "*\n");
        }
    }
}

impl Workspace {
    pub fn open(args: &WorkspaceArgs) -> Result<Arc<Self>> {
        let mut settings = Settings::load()?;
        if args.standalone {
            settings.set("CF_STANDALONE", "true");
        }
        for (name, value) in &args.overrides {
            settings.set(name, value);
        }
        let runtime = match args.runtime {
            Some(runtime) => runtime,
            None => settings.choice("CF_RUNTIME")?.unwrap_or_default(),
        };
        crate::unsupported::check_settings(&settings)?;
        let overlay = |path: &PathBuf| {
            path.canonicalize()
                .map_err(|error| usage!("--overlay {}: {error}", path.display()))
        };
        let overlays = args.overlay.iter().map(overlay).collect::<Result<_>>()?;
        let settings = Arc::new(settings);
        let plugins = Plugins::load(&args.plugin, args.locked, settings.clone())?;
        Ok(Arc::new(Self {
            settings,
            plugins,
            runtime,
            overlays,
            invocation: args.invocation.clone(),
        }))
    }

    /// The lane that a flag names, or else a setting, or else the project file's only one.
    pub fn chosen_lane(&self, flag: Option<&str>) -> Result<Option<Arc<Plugin>>> {
        if let Some(name) = flag {
            return self.plugins.find(Kind::Lane, name).map(Some);
        }
        let mut set = ["CF_MCP_LANE", "CF_MCP_STACK_MODE"]
            .into_iter()
            .filter_map(|name| Some((name, self.settings.get(name)?)));
        let find = |(setting, name)| {
            self.plugins
                .find(Kind::Lane, name)
                .map_err(|error| error.within(setting))
        };
        if let Some(named) = set.next() {
            return find(named).map(Some);
        }

        let project = &self.plugins.project;
        match project.lanes.first_key_value() {
            Some((only, _)) if project.lanes.len() == 1 && project.targets.is_empty() => {
                self.plugins.find(Kind::Lane, only).map(Some)
            }
            _ => Ok(None),
        }
    }

    /// The lanes that have ever had a stack here.
    pub fn started_lanes(&self) -> Result<Vec<String>> {
        let folders = files::entries(&self.settings.state_dir().join("stacks"))?.into_iter();
        let mut names: Vec<String> = folders
            .filter_map(|(name, _)| name.split(['.', '@']).next().map(String::from))
            .collect();
        names.sort();
        names.dedup();
        Ok(names)
    }

    pub fn lane(&self, flag: Option<&str>) -> Result<Arc<Plugin>> {
        self.chosen_lane(flag)?
            .map_or_else(|| self.plugins.find(Kind::Lane, DEFAULT_LANE), Ok)
    }

    /// The value of the variable that `option` names.
    pub fn secret_variable(&self, name: &str, option: &str) -> Result<&str> {
        // Someone may have given the token itself, so the name is not repeated.
        let unset = || usage!("the variable that {option} names is empty or not set");
        self.settings.named_by_user(name).ok_or_else(unset)
    }
}
