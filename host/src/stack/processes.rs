//! The process runtime: each service is a plain process on free loopback ports.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures_util::future::{join_all, try_join_all};
use tokio::process::Command;

use super::FIXTURE;
use super::confined::ConfinedFolder;
use super::deployment::Deployment;
use super::fixture::{COMMAND_SERVICE, ERA_VARIABLE, FixtureSource, UPSTREAM_VARIABLE};
use super::journal::Journal;
use crate::error::{Context, Error, Result, failure};
use crate::lane::{Address, Executable, Program, Ready, Service};
use crate::process::{self, Process, ServerCommand};
use crate::{files, servers, tools};
use wire::http;

/// A start script may ignore its arguments, and serve.
const HELP_LIMIT: Duration = Duration::from_secs(10);

/// The services that this command started. Dropping it kills them.
#[derive(Default)]
pub struct Processes(Mutex<Vec<Arc<Process>>>);

/// Finds or installs each service's program.
async fn programs(services: &[Service], root: &Path) -> Result<Vec<PathBuf>> {
    let program = async |service: &Service| match &service.program {
        Some(Program::Executable(executable)) => tools::executable(executable, root).await,
        Some(Program::Python(package)) => tools::python_package(package, root).await,
        None => Err(
            failure!("the service `{}` comes as an image only", service.name)
                .hint("use `--runtime docker`"),
        ),
    };
    try_join_all(services.iter().map(program)).await
}

/// What each service that asks for it prints for `--help`.
pub async fn help(services: &[Service], root: &Path) -> Result<BTreeMap<String, String>> {
    let mut asking = services.to_vec();
    asking.retain(|service| service.asks_help);
    let mut texts = BTreeMap::new();
    for (service, program) in asking.iter().zip(programs(&asking, root).await?) {
        let scratch = tempfile::tempdir().context("cannot make a temporary folder")?;
        let mut command = process::isolated(program);
        command.arg("--help").current_dir(&scratch);
        let text = process::printed_by(&service.name, &mut command, HELP_LIMIT).await?;
        texts.insert(service.name.clone(), text);
    }
    Ok(texts)
}

/// The programs that only the user can supply. They are what is under test.
pub fn supplied_programs(services: &[Service]) -> impl Iterator<Item = (&str, &Executable)> {
    services
        .iter()
        .filter_map(|service| match &service.program {
            Some(Program::Executable(executable))
                if executable.conda_package.is_none() && service.name != FIXTURE =>
            {
                Some((service.name.as_str(), executable))
            }
            _ => None,
        })
}

impl Processes {
    pub async fn start(
        &self,
        deployment: &Deployment,
        services: &[Service],
        fixture: &FixtureSource,
        root: &Path,
    ) -> Result<()> {
        if services.is_empty() {
            return Ok(());
        }
        let programs = programs(services, root).await?;
        let upstream = self.start_upstream(deployment, fixture, root).await?;
        let mut started = BTreeMap::<_, (&Service, Arc<Process>)>::new();
        for (service, program) in services.iter().zip(&programs) {
            // A job is not among them, since it has ended.
            for (earlier, process) in service.after.iter().filter_map(|name| started.get(name)) {
                wait_ready(deployment, earlier, process).await?;
            }
            let mut command = command(deployment, service, program)?;
            if service.starts_in_project {
                command.current_dir(root);
            }
            if service.name == FIXTURE
                && let Some(url) = &upstream
            {
                command.env(UPSTREAM_VARIABLE, url.as_str());
            }
            let process =
                Process::spawn(&service.name, &mut command, &deployment.log(&service.name))?;
            if service.is_job() {
                process.succeed(process::START_LIMIT).await?;
                continue;
            }
            started.insert(
                &service.name,
                (service, self.adopt(deployment, &service.name, process)?),
            );
        }
        try_join_all(
            started
                .values()
                .map(|(service, process)| wait_ready(deployment, service, process)),
        )
        .await?;
        Ok(())
    }

    /// Starts the user's fixture command, if any, and gives its URL.
    async fn start_upstream(
        &self,
        deployment: &Deployment,
        fixture: &FixtureSource,
        root: &Path,
    ) -> Result<Option<url::Url>> {
        match fixture {
            FixtureSource::Own | FixtureSource::Image(_) => Ok(None),
            FixtureSource::Url(url) if http::listens(url).await => Ok(None),
            FixtureSource::Url(url) => Err(failure!(
                "nothing listens at CF_FIXTURE_URL, {}",
                http::label(url)
            )),
            FixtureSource::Command { line, url } => {
                let mut server = ServerCommand::new(&servers::Program::of_line(line), url)?;
                server.command.current_dir(root).envs([ERA_VARIABLE]);
                process::withhold_secrets(&mut server.command);
                let process = server
                    .spawn("CF_FIXTURE_COMMAND", &deployment.log(COMMAND_SERVICE))
                    .await?;
                server
                    .ready(&*self.adopt(deployment, COMMAND_SERVICE, process)?)
                    .await?;
                Ok(Some(server.url))
            }
        }
    }

    fn adopt(&self, deployment: &Deployment, name: &str, process: Process) -> Result<Arc<Process>> {
        deployment.record(|journal| journal.live.services.push((name.into(), process.group)))?;
        // `stack down` does not know the URL that would lead it to an attached stack's journal.
        if deployment.attached_to.is_none() {
            process.hand_to_journal(&Journal::path(&deployment.folder));
        }
        let process = Arc::new(process);
        self.0.lock().unwrap().push(process.clone());
        Ok(process)
    }

    /// Lets the services outlive this command.
    pub fn detach(&self) {
        std::mem::forget(std::mem::take(&mut *self.0.lock().unwrap()));
    }
}

fn command(deployment: &Deployment, service: &Service, program: &Path) -> Result<Command> {
    let render = |template| deployment.render(template, Some(&service.name));
    let work_dir = deployment.work_dir().join(&service.name);
    files::make_private_dir(&work_dir)?;
    files::make_private_dir(&deployment.data_dir().join(&service.name))?;
    let folder = ConfinedFolder::open(&work_dir)?;
    for (name, content) in &service.files {
        folder.write_private(name, &render(content)?)?;
    }
    let mut command = process::isolated(program);
    // Services leave lock files in the temporary folder, and read a `.env` in the current one.
    command
        .current_dir(&work_dir)
        .envs(["TMPDIR", "TEMP", "TMP"].map(|name| (name, &work_dir)));
    // A package's commands may start each other.
    if let (Some(Program::Python(_)), Some(folder)) = (&service.program, program.parent()) {
        let usual = std::env::var_os("PATH").unwrap_or_default();
        let folders = [folder.into()]
            .into_iter()
            .chain(std::env::split_paths(&usual));
        command.env("PATH", std::env::join_paths(folders).at(folder)?);
    }
    for argument in &service.args {
        command.arg(render(argument)?);
    }
    for (name, value) in &service.env {
        command.env(name, render(value)?);
    }
    Ok(command)
}

async fn wait_ready(deployment: &Deployment, service: &Service, process: &Process) -> Result<()> {
    let url = |path| {
        let address = Address {
            service: service.name.clone(),
            port: service.ports[0].clone(),
        };
        deployment.url(&address, path)
    };
    match &service.ready {
        Ready::Exits => process.succeed(process::START_LIMIT).await,
        Ready::Listens => {
            let url = url("/")?;
            process.wait_until(|| http::listens(&url)).await
        }
        Ready::Answers(path) => {
            let url = url(path)?;
            let client = http::Client::for_url(&url)?;
            process
                .wait_until(|| async {
                    matches!(
                        client.status(&url, Duration::from_secs(5)).await,
                        Some(200..300)
                    )
                })
                .await
        }
    }
}

/// Stops all that the journal lists, whoever started it.
pub async fn stop(deployment: &Deployment) -> Vec<Error> {
    let groups: Vec<_> = deployment
        .journal()
        .live
        .services
        .iter()
        .map(|(_, group)| *group)
        .collect();
    join_all(groups.iter().map(|group| group.stop()))
        .await
        .into_iter()
        .filter_map(Result::err)
        .collect()
}
