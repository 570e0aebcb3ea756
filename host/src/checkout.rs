//! Git checkouts of other people's source.

use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::error::{Context, Result, failure, usage};
use crate::events;
use crate::files::{self};
use crate::lane::Checkout;
use crate::lock::Lock;
use crate::output::progress;
use crate::process::{self, Process};
use crate::settings::Settings;

const GIT_LIMIT: Duration = Duration::from_secs(15 * 60);
/// In `.git`: marks a checkout as ours, and holds the commit and the reference that we last put it at.
const MARKER: &str = "cf-integration-commit";

/// A checkout that no other run of ours moves while this is held.
pub struct Held {
    pub folder: PathBuf,
    pub commit: String,
    _lock: Lock,
}

pub fn folder(checkout: &Checkout, settings: &Settings) -> PathBuf {
    checkout.folder.as_ref().map_or_else(
        || settings.state_dir().join(&checkout.name),
        |folder| settings.root.join(folder),
    )
}

fn reference(checkout: &Checkout) -> &str {
    checkout.reference.as_deref().unwrap_or("main")
}

async fn git(folder: &Path, arguments: &[&str]) -> Result<String> {
    let scratch = tempfile::tempdir().context("cannot make a temporary folder")?;
    let log = scratch.path().join("git.log");
    let mut command = process::inheriting("git");
    command
        .args(arguments)
        .current_dir(folder)
        .env("GIT_TERMINAL_PROMPT", "0");
    // Set inside a git hook, these would turn the command on the user's own repository.
    for name in ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"] {
        command.env_remove(name);
    }
    Process::spawn(&format!("git {}", arguments[0]), &mut command, &log)?
        .succeed(GIT_LIMIT)
        .await?;
    Ok(files::read_text(&log, 64 * files::MIB)?.trim().into())
}

/// A local path starts at the workspace.
fn location(repository: &str, settings: &Settings) -> String {
    Some(settings.root.join(repository))
        .filter(|path| path.exists())
        .map_or(repository.into(), |path| path.display().to_string())
}

/// The commit that the reference is at now, without a checkout.
pub async fn latest_commit(checkout: &Checkout, settings: &Settings) -> Result<String> {
    let (repository, reference) = (&checkout.repository, reference(checkout));
    if reference.len() == 40 && reference.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        return Ok(reference.to_lowercase());
    }
    // An annotated tag is listed twice, and the line that ends in ^{} has its commit.
    let names = [
        format!("refs/heads/{reference}"),
        format!("refs/tags/{reference}^{{}}"),
        format!("refs/tags/{reference}"),
    ];
    let listing = git(
        &settings.root,
        &[
            "ls-remote",
            "--",
            repository,
            &names[0],
            &names[1],
            &names[2],
        ],
    )
    .await?;
    let commit = names.iter().find_map(|name| {
        listing
            .lines()
            .find_map(|line| line.strip_suffix(name.as_str()))
    });
    commit
        .map(|commit| commit.trim().into())
        .ok_or_else(|| failure!("{repository} has no branch or tag `{reference}`"))
}

/// Makes or updates a checkout. One that is not ours, or that has edits, is used as it is.
pub async fn hold(checkout: &Checkout, settings: &Settings) -> Result<Held> {
    let folder = folder(checkout, settings);
    let _lock = Lock::on(&folder).await?;
    let marker = folder.join(".git").join(MARKER);
    if !folder
        .read_dir()
        .is_ok_and(|mut entries| entries.next().is_some())
    {
        files::write(&marker, "")?;
    } else if !folder.join(".git").exists() {
        return Err(usage!(
            "{} is neither empty nor a git checkout",
            folder.display()
        ));
    }

    let (reference, mark) = (reference(checkout), files::read_text(&marker, files::MIB));
    let commit_of = async |name: &str| {
        git(
            &folder,
            &[
                "rev-parse",
                "--verify",
                "--end-of-options",
                &format!("{name}^{{commit}}"),
            ],
        )
        .await
    };
    let why_untouched = match &mark {
        Err(_) => Some("was not made by this tool"),
        Ok(ours) if ours.is_empty() => None,
        Ok(ours) => {
            let is_edited = !ours.starts_with(&commit_of("HEAD").await?)
                || !git(&folder, &["status", "--porcelain", "--untracked-files=no"])
                    .await?
                    .is_empty();
            is_edited.then_some("has edits")
        }
    };
    let Some(why) = why_untouched else {
        let repository = location(&checkout.repository, settings);
        let update = async {
            git(&folder, &["init", "--quiet"]).await?;
            git(
                &folder,
                &[
                    "fetch",
                    "--quiet",
                    "--depth=1",
                    "--",
                    &repository,
                    reference,
                ],
            )
            .await?;
            git(&folder, &["checkout", "--quiet", "--detach", "FETCH_HEAD"]).await?;
            commit_of("HEAD").await
        };
        let commit =
            progress::step(&format!("Fetch {reference} of {}", checkout.name), update).await?;
        files::write(&marker, format!("{commit} {reference}"))?;
        return Ok(Held {
            folder,
            commit,
            _lock,
        });
    };

    let commit = commit_of("HEAD").await?;
    let is_at_reference = match mark {
        Ok(ours) => ours.ends_with(&format!(" {reference}")),
        Err(_) => {
            checkout.reference.is_none()
                || commit_of(reference).await.ok().as_ref() == Some(&commit)
        }
    };
    if !is_at_reference {
        let error = failure!("{} {why}, and is not at `{reference}`", folder.display());
        return Err(error.hint("check that out yourself, or name another folder"));
    }
    events::note(format!(
        "{} {why}, so it is used as it is, at {commit:.12}",
        folder.display()
    ));
    // Each state of the edits counts as a commit of its own, so that an image is built again.
    // A diff would need the old contents, which a partial clone has to download.
    let edited = git(
        &folder,
        &["diff", "--name-only", "--no-renames", "-z", "HEAD"],
    )
    .await?;
    let state = |name: &str| {
        format!(
            "{name} {:?}\n",
            std::fs::read(folder.join(name)).ok().map(files::sha256)
        )
    };
    let edits: String = edited
        .split('\0')
        .filter(|name| !name.is_empty())
        .map(state)
        .collect();
    let commit = if edits.is_empty() {
        commit
    } else {
        format!("{commit}+{}", files::short_digest(edits))
    };
    Ok(Held {
        folder,
        commit,
        _lock,
    })
}
