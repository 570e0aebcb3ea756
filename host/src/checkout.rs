//! Git checkouts of other people's source.

use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::error::{Context, Result, failure, usage};
use crate::events;
use crate::files;
use crate::lane::Checkout;
use crate::lock::Lock;
use crate::output::progress;
use crate::process;
use crate::settings::Settings;

const GIT_LIMIT: Duration = Duration::from_secs(15 * 60);
/// In `.git`: marks a checkout as ours, and holds the commit and reference that we put it at.
const MARKER: &str = "cf-integration-commit";

/// A checkout that no other run of ours moves while this is held.
pub struct LockedCheckout {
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
    let mut command = process::inheriting("git");
    command
        .args(arguments)
        .current_dir(folder)
        .env("GIT_TERMINAL_PROMPT", "0");
    // Set inside a git hook, these would turn the command on the user's own repository.
    for name in ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"] {
        command.env_remove(name);
    }
    let name = format!("git {}", arguments[0]);
    let output = process::output_of(&name, &mut command, GIT_LIMIT).await?;
    Ok(output.trim().into())
}

/// A local path starts at the workspace.
fn location(repository: &str, settings: &Settings) -> String {
    let path = settings.root.join(repository);
    if path.exists() {
        path.display().to_string()
    } else {
        repository.into()
    }
}

pub struct Head {
    pub commit: String,
    /// Otherwise the user has asked for just this commit.
    pub is_branch: bool,
}

/// The commit that the reference is at now, without a checkout.
pub async fn latest_commit(checkout: &Checkout, settings: &Settings) -> Result<Head> {
    let repository = &checkout.repository;
    let reference = reference(checkout);
    if is_commit_id(reference) {
        return Ok(Head {
            commit: reference.to_lowercase(),
            is_branch: false,
        });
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
    for name in &names {
        if let Some(commit) = listing.lines().find_map(|line| line.strip_suffix(name)) {
            return Ok(Head {
                commit: commit.trim().into(),
                is_branch: *name == names[0],
            });
        }
    }
    Err(failure!("{repository} has no branch or tag `{reference}`"))
}

/// The newest commits of the reference, by first parents, without fetching their files.
pub async fn first_parents(
    checkout: &Checkout,
    settings: &Settings,
    count: usize,
) -> Result<Vec<String>> {
    let scratch = tempfile::tempdir().context("cannot make a temporary folder")?;
    let folder = scratch.path();
    let repository = location(&checkout.repository, settings);
    let depth = format!("--depth={count}");
    let branch = format!("--branch={}", reference(checkout));
    let clone = [
        "clone",
        "--quiet",
        "--bare",
        "--filter=tree:0",
        &depth,
        &branch,
        "--",
        &repository,
        ".",
    ];
    git(folder, &clone).await?;
    let limit = format!("--max-count={count}");
    let commits = git(
        folder,
        &["--git-dir=.", "rev-list", "--first-parent", &limit, "HEAD"],
    )
    .await?;
    Ok(commits.lines().map(String::from).collect())
}

/// The commit of the checkout that a folder is in, and whether it has edits.
pub async fn describe(folder: &Path) -> Option<String> {
    let commit = commit_of(folder, "HEAD").await.ok()?;
    let edits = if is_edited(folder).await.ok()? {
        ", modified"
    } else {
        ""
    };
    Some(format!("commit {commit:.12}{edits}"))
}

fn is_commit_id(name: &str) -> bool {
    name.len() == 40 && name.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// The commit that a name stands for in a checkout. A full id need not be there.
pub async fn resolve(folder: &Path, name: &str) -> Result<String> {
    if is_commit_id(name) {
        return Ok(name.to_lowercase());
    }
    commit_of(folder, name).await
}

async fn commit_of(folder: &Path, name: &str) -> Result<String> {
    let revision = format!("{name}^{{commit}}");
    git(
        folder,
        &["rev-parse", "--verify", "--end-of-options", &revision],
    )
    .await
}

async fn is_edited(folder: &Path) -> Result<bool> {
    let status = git(folder, &["status", "--porcelain", "--untracked-files=no"]).await?;
    Ok(!status.is_empty())
}

/// Makes or updates a checkout. One that is not ours, or that has edits, is used as it is.
pub async fn hold(checkout: &Checkout, settings: &Settings) -> Result<LockedCheckout> {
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

    let mark = files::read_text(&marker, files::MIB).ok();
    let may_move = match &mark {
        None => false,
        Some(mark) if mark.is_empty() => true,
        Some(mark) => {
            mark.starts_with(&commit_of(&folder, "HEAD").await?) && !is_edited(&folder).await?
        }
    };
    let commit = if may_move {
        let commit = update(checkout, &folder, settings).await?;
        files::write(&marker, format!("{commit} {}", reference(checkout)))?;
        commit
    } else {
        use_as_it_is(checkout, &folder, mark.as_deref()).await?
    };
    Ok(LockedCheckout {
        folder,
        commit,
        _lock,
    })
}

async fn update(checkout: &Checkout, folder: &Path, settings: &Settings) -> Result<String> {
    let repository = location(&checkout.repository, settings);
    let reference = reference(checkout);
    let fetching = async {
        git(folder, &["init", "--quiet"]).await?;
        git(
            folder,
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
        git(folder, &["checkout", "--quiet", "--detach", "FETCH_HEAD"]).await?;
        commit_of(folder, "HEAD").await
    };
    progress::step(&format!("Fetch {reference} of {}", checkout.name), fetching).await
}

/// Each state of the edits counts as a commit of its own, so that an image is built again.
async fn use_as_it_is(checkout: &Checkout, folder: &Path, mark: Option<&str>) -> Result<String> {
    let reference = reference(checkout);
    let commit = commit_of(folder, "HEAD").await?;
    let is_at_reference = match mark {
        Some(mark) => mark.ends_with(&format!(" {reference}")),
        None if checkout.reference.is_none() => true,
        None => commit_of(folder, reference)
            .await
            .is_ok_and(|named| named == commit),
    };
    let why = if mark.is_some() {
        "has edits"
    } else {
        "was not made by this tool"
    };
    if !is_at_reference {
        let error = failure!("{} {why}, and is not at `{reference}`", folder.display());
        return Err(error.hint("check that out yourself, or name another folder"));
    }
    events::note(format!(
        "{} {why}, so it is used as it is, at {commit:.12}",
        folder.display()
    ));

    // A diff would need the old contents, which a partial clone has to download.
    let edited = git(
        folder,
        &["diff", "--name-only", "--no-renames", "-z", "HEAD"],
    )
    .await?;
    let mut edits = String::new();
    for name in edited.split_terminator('\0') {
        let digest = std::fs::read(folder.join(name)).ok().map(files::sha256);
        edits += &format!("{name} {digest:?}\n");
    }
    if edits.is_empty() {
        return Ok(commit);
    }
    Ok(format!("{commit}+{}", files::short_digest(edits)))
}
