//! The Compose command.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use tokio::process::Command;

use super::engine;
use crate::error::Result;
use crate::lane::Executable;
use crate::process::{self, Process};
use crate::stack::StackSpec;
use crate::{files, tools};

/// A data plane takes its time to build.
const COMPOSE_LIMIT: Duration = Duration::from_secs(2 * 60 * 60);

const HELP_LIMIT: Duration = Duration::from_secs(60);

/// Compose v2 or later, as a plugin or by itself, without installing it.
pub async fn find_compose() -> Option<Vec<String>> {
    for words in [&["docker", "compose"][..], &["docker-compose"]] {
        // Windows would look in its system folders too.
        let Ok(program) = which::which(words[0]) else {
            continue;
        };
        let version = process::ask(
            process::inheriting(program)
                .args(&words[1..])
                .args(["version", "--short"]),
        )
        .await;
        if version.is_some_and(|version| !version.trim_start_matches('v').starts_with("1.")) {
            return Some(words.iter().map(|word| String::from(*word)).collect());
        }
    }
    None
}

/// Compose, with the stack's files and variables.
pub struct Compose {
    words: Vec<String>,
    files: Vec<PathBuf>,
    /// In place of the workspace's `.env`, which Compose reads by other rules than we do.
    no_variables: PathBuf,
    pub variables: BTreeMap<String, String>,
    root: PathBuf,
    log: PathBuf,
}

impl Compose {
    pub async fn new(spec: &StackSpec, text: &str, folder: &Path) -> Result<Self> {
        let settings = &spec.workspace.settings;
        let words = match find_compose().await {
            Some(words) => words,
            None => {
                let hint = "install Docker Compose 2.23.1 or newer".into();
                let packaged = Executable {
                    command: "docker-compose".into(),
                    conda_package: Some("docker-compose".into()),
                    hint,
                };
                vec![
                    tools::executable(&packaged, &settings.root)
                        .await?
                        .display()
                        .to_string(),
                ]
            }
        };
        let own = folder.join("compose.yml");
        let no_variables = folder.join("empty.env");
        files::write(&own, text)?;
        files::write(&no_variables, "")?;
        let files = [own].into_iter().chain(spec.overlays.clone()).collect();
        // Overlays may use any setting, but which files and project are meant is for us to say.
        let mut variables = settings.all().clone();
        variables.retain(|name, _| {
            !["COMPOSE_FILE", "COMPOSE_PROJECT_NAME", "COMPOSE_PROFILES"].contains(&name.as_str())
        });
        // With these from `.env`, Compose would go to another engine than we do.
        for name in engine::VARIABLES {
            variables.remove(name);
            variables.extend(std::env::var(name).map(|value| (name.into(), value)));
        }
        Ok(Self {
            words,
            files,
            no_variables,
            variables,
            root: settings.root.clone(),
            log: folder.join("compose.log"),
        })
    }

    fn command(&self, project: &str) -> Command {
        let mut command = Command::new(&self.words[0]);
        command
            .args(&self.words[1..])
            .env_clear()
            .envs(&self.variables);
        command
            .args([
                "--ansi",
                "never",
                "--project-name",
                project,
                "--project-directory",
            ])
            .arg(&self.root);
        command.arg("--env-file").arg(&self.no_variables);
        for file in &self.files {
            command.arg("--file").arg(file);
        }
        command
    }

    /// The stack's file with the overlays merged in, and its variables left as they are.
    pub async fn merged(&self, project: &str) -> Result<String> {
        let merged = self.log.with_file_name("merged.yml");
        self.run(
            project,
            &[
                "config",
                "--no-interpolate",
                "--output",
                &merged.display().to_string(),
            ],
        )
        .await?;
        files::read_text(&merged, 16 * files::MIB)
    }

    /// Pulls a service's image, unless its policy is against that.
    pub async fn pull(&self, project: &str, service: &str) -> Result<()> {
        self.run(project, &["pull", "--quiet", service]).await
    }

    /// What a service's entry point prints for `--help`.
    pub async fn help(&self, project: &str, service: &str) -> Result<String> {
        let mut command = self.command(project);
        command.args([
            "run",
            "--rm",
            "--no-deps",
            "--no-TTY",
            "--quiet-pull",
            service,
            "--help",
        ]);
        process::printed_by("Compose", &mut command, HELP_LIMIT).await
    }

    pub async fn run(&self, project: &str, arguments: &[&str]) -> Result<()> {
        Process::spawn("Compose", self.command(project).args(arguments), &self.log)?
            .succeed(COMPOSE_LIMIT)
            .await
    }
}
