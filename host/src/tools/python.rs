//! Python packages, each in an environment of its own, made by uv.

use std::path::{Path, PathBuf};

use super::python_project::Project;
use super::{Installation, conda, program_in};
use crate::error::{Context, Result, usage};
use crate::lane::PythonPackage;
use crate::{files, process};

pub const UV_HINT: &str = "install uv, for instance with `pipx install uv`";

/// What to hand to `uv pip install`, and the installation that this makes.
fn recipe(
    package: &PythonPackage,
    others: &[&str],
    root: &Path,
) -> Result<(Vec<String>, Installation)> {
    let PythonPackage {
        name,
        source,
        constraints,
        python,
        ..
    } = package;
    let extras = if package.extras.is_empty() {
        String::new()
    } else {
        format!("[{}]", package.extras.join(","))
    };
    let local = root.join(source);
    let mut content = Vec::new();
    let mut arguments = if local.is_dir() {
        // Edits to a checkout apply at once. Only a change of its dependencies installs again.
        content = std::fs::read(local.join("pyproject.toml")).unwrap_or_default();
        vec!["--editable".into(), format!("{}{extras}", local.display())]
    } else if local.is_file() {
        content = files::read(&local, 1024 * files::MIB)?;
        vec![format!("{}{extras}", local.display())]
    } else if source.starts_with(|first: char| first.is_ascii_digit()) {
        vec![format!("{name}{extras}=={source}")]
    } else if let Some(rest) = source.strip_prefix(name.as_str()) {
        vec![if rest.starts_with('[') {
            source.clone()
        } else {
            format!("{name}{extras}{rest}")
        }]
    } else {
        return Err(usage!(
            "`{source}` is neither a version of {name}, a requirement for it, nor a path that \
             exists"
        ));
    };
    arguments.extend(others.iter().map(|name| name.to_string()));
    let recipe = format!(
        "{arguments:?} {python} {constraints} {}",
        files::sha256(content)
    );
    Ok((
        arguments,
        Installation::new(name, format!("{name} {source}"), &recipe)?,
    ))
}

pub fn python_package_is_installed(package: &PythonPackage, root: &Path) -> Result<bool> {
    Ok(recipe(package, &[], root)?.1.is_complete())
}

pub async fn uv() -> Result<PathBuf> {
    match which::which("uv") {
        Ok(uv) => Ok(uv),
        Err(_) => conda::install("uv", "uv", UV_HINT).await,
    }
}

/// The path of the package's command.
pub async fn python_package(package: &PythonPackage, root: &Path) -> Result<PathBuf> {
    python_package_with(package, &[], root).await
}

/// The same, with other packages in its environment.
pub async fn python_package_with(
    package: &PythonPackage,
    others: &[&str],
    root: &Path,
) -> Result<PathBuf> {
    let (arguments, installation) = recipe(package, others, root)?;
    let folder = &installation.folder;
    let install = async || {
        let uv = uv().await?;
        let uv = |arguments: &[&str]| {
            let mut command = process::inheriting(&uv);
            // Away from the user's project, whose own Python settings are not meant for us.
            command
                .args(arguments)
                .current_dir(folder.parent().unwrap_or(folder));
            command
        };
        let own = Project::in_folder(&root.join(&package.source))
            .and_then(|project| project.requires_python);
        let wanted = own.unwrap_or(package.python.clone()).replace(' ', "");
        // Without a fitting Python or conda, uv downloads a Python by itself.
        let python = match process::ask(&mut uv(&[
            "python",
            "find",
            "--system",
            "--no-project",
            &wanted,
        ]))
        .await
        {
            Some(found) => found.into(),
            None if conda::find_installer().is_some() => {
                conda::install(&format!("python{wanted}"), "python", "").await?
            }
            None => PathBuf::from(&wanted),
        };
        installation
            .run(
                "uv",
                uv(&["venv", "--no-project", "--python"])
                    .arg(python)
                    .arg(folder),
            )
            .await?;
        let constraints = folder.join("constraints.txt");
        files::write(&constraints, &package.constraints)?;
        let mut install = uv(&["pip", "install", "--compile-bytecode", "--constraints"]);
        install.arg(constraints).arg("--python").arg(folder);
        if !crate::redact::holds_secret(arguments[0].as_bytes()) {
            return installation.run("uv", install.args(&arguments)).await;
        }
        // A URL with a password in it stays out of the process list.
        let requirements =
            tempfile::NamedTempFile::new().context("cannot make a temporary file")?;
        files::write_private(requirements.path(), &arguments[0])?;
        installation
            .run("uv", install.arg("--requirements").arg(requirements.path()))
            .await
    };
    // An environment breaks when the Python that it links to is removed.
    let find = |folder: &Path| {
        program_in(folder, "python").and_then(|_| program_in(folder, &package.command))
    };
    installation.ensure(find, install).await
}
