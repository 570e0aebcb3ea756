use std::collections::BTreeSet;
use std::sync::Arc;

use crate::error::Result;
use crate::events;
use crate::events::{Row, Verdict};
use crate::lane::{Executable, Program, PythonPackage};
use crate::lane::{Runtime, Traffic};
use crate::settings::Settings;
use crate::stack::StackSpec;
use crate::tools::{self, INSPECTOR, NodePackage, RUNNER};
use crate::workspace::Workspace;

const ON_FIRST_USE: &str = "missing; it is installed on first use";

/// PASS is there. SKIP is missing, but stops no command that does not need it. FAIL is missing,
/// and must be installed by hand.
type Finding = (Verdict, String);

pub async fn run(workspace: &Arc<Workspace>) -> Result<()> {
    let show = |name: &str, (verdict, note): Finding| {
        events::rows([Row::new("doctor", name, verdict, note)])
    };
    show(
        "cache",
        (Verdict::Pass, Settings::cache_dir()?.display().to_string()),
    );
    show(
        "conda",
        match tools::find_installer() {
            Some(path) => (Verdict::Pass, path.display().to_string()),
            None => (
                Verdict::Skip,
                "missing; with micromamba, mamba or conda on PATH, other tools install themselves"
                    .into(),
            ),
        },
    );
    show(
        "node",
        match tools::node_on_path().await {
            Some((path, version, true)) => {
                (Verdict::Pass, format!("{} ({version})", path.display()))
            }
            other => {
                let (verdict, note) = from_conda(NodePackage::CONDA_NODE, NodePackage::NODE_HINT);
                let too_old = other.map(|(path, version, _)| {
                    format!(" ({} is {version}, which is too old)", path.display())
                });
                (verdict, note + &too_old.unwrap_or_default())
            }
        },
    );
    let uv = Executable {
        command: "uv".into(),
        conda_package: Some("uv".into()),
        hint: tools::UV_HINT.into(),
    };
    show("uv", executable(&uv, workspace));
    for (name, package) in [("runner", RUNNER), ("inspector", INSPECTOR)] {
        show(name, installed(package.is_installed(), &package.pin()));
    }

    show(
        "compose",
        match crate::stack::find_compose().await {
            Some(words) => (Verdict::Pass, words.join(" ")),
            None => (
                Verdict::Skip,
                "missing, and needed by the docker runtime alone".into(),
            ),
        },
    );

    show(
        "docker",
        match crate::stack::check_engine().await {
            Ok(()) => (Verdict::Pass, "the engine answers".into()),
            Err(error) => (
                Verdict::Skip,
                format!("needed by the docker runtime alone: {error}"),
            ),
        },
    );

    let mut seen = BTreeSet::new();
    for lane in workspace.plugins.usual_lanes()? {
        let spec = StackSpec::new(workspace, lane.clone(), Runtime::Process, Traffic::Any).await?;
        for service in spec
            .plan
            .services
            .iter()
            .filter(|service| !service.is_job() && seen.insert(service.program.clone()))
        {
            show(
                &service.name,
                match &service.program {
                    None => (Verdict::Skip, "comes as an image only".into()),
                    Some(Program::Executable(program)) => executable(program, workspace),
                    Some(Program::Python(package @ PythonPackage { name, source, .. })) => {
                        installed(
                            tools::python_package_is_installed(package, &workspace.settings.root)?,
                            &format!("{name} {source}"),
                        )
                    }
                },
            );
        }
    }
    Ok(())
}

fn installed(is_installed: bool, what: &str) -> Finding {
    if is_installed {
        (Verdict::Pass, what.into())
    } else {
        (Verdict::Skip, format!("{what} is {ON_FIRST_USE}"))
    }
}

fn executable(program: &Executable, workspace: &Workspace) -> Finding {
    match (
        tools::locate(program, &workspace.settings.root),
        &program.conda_package,
    ) {
        (Some(path), _) => (Verdict::Pass, path.display().to_string()),
        (None, Some(package)) => from_conda(package, &program.hint),
        (None, None) => (
            Verdict::Skip,
            format!("missing, and needed by its lane alone; {}", program.hint),
        ),
    }
}

fn from_conda(package: &str, hint: &str) -> Finding {
    match tools::is_conda_installed(package) {
        false if tools::find_installer().is_none() => (Verdict::Fail, format!("missing; {hint}")),
        is_installed => installed(is_installed, &format!("{package} from conda-forge")),
    }
}
