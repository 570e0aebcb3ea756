use std::path::PathBuf;

use super::help::examples;
use crate::artifact::Artifact;
use crate::error::{Result, failure, usage};
use crate::output::progress;
use crate::workspace::Workspace;
use crate::{artifact, checkout, process};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Build a local image from a program that a GitHub Actions run has uploaded
    #[command(after_help = examples![
        "ci prepare-image --artifact linux --binary gateway --image gateway:test",
    ])]
    PrepareImage(Box<PrepareImage>),
    #[command(hide = true, alias = "select-release")]
    PrepareRelease {
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        rest: Vec<String>,
    },
}

#[derive(clap::Args)]
pub struct PrepareImage {
    /// The name of the artifact
    #[arg(long, value_name = "NAME")]
    artifact: String,
    /// The program's path in the artifact
    #[arg(long, value_name = "PATH")]
    binary: PathBuf,
    /// The tag of the new image
    #[arg(long, value_name = "TAG")]
    image: String,
    /// The repository whose run has the artifact [setting: GITHUB_REPOSITORY]
    #[arg(long, value_name = "OWNER/NAME")]
    repository: Option<String>,
    /// The commit that the artifact was built from
    #[arg(long, value_name = "COMMIT", default_value = "HEAD")]
    revision: String,
    /// The file that describes the image
    #[arg(long, value_name = "FILE", default_value = "docker/Dockerfile")]
    dockerfile: PathBuf,
    /// The stage to build. It gets the artifact as the build context `prebuilt`
    #[arg(long, value_name = "STAGE", default_value = "conformance-prebuilt")]
    target: String,
    /// Where the artifact is kept during the build [default: ci/prebuilt in the state folder]
    #[arg(long, value_name = "DIR")]
    download_dir: Option<PathBuf>,
}

pub async fn run(command: Command, workspace: &Workspace) -> Result<()> {
    match command {
        Command::PrepareImage(args) => prepare_image(&args, workspace).await,
        Command::PrepareRelease { .. } => Err(usage!("this tool has no release commands")),
    }
}

async fn prepare_image(args: &PrepareImage, workspace: &Workspace) -> Result<()> {
    let settings = &workspace.settings;
    let named = args.repository.as_deref();
    let Some(repository) = named.or(settings.get("GITHUB_REPOSITORY")) else {
        return Err(usage!("give --repository, or set GITHUB_REPOSITORY"));
    };
    let commit = checkout::resolve(&settings.root, &args.revision).await?;
    let artifact = Artifact::find(repository, &args.artifact, &commit).await?;
    let usual_folder = settings.state_dir().join("ci/prebuilt");
    let downloading = artifact.download(args.download_dir.as_ref().unwrap_or(&usual_folder));
    let folder = progress::step(&format!("Download {}", args.artifact), downloading).await?;

    let program = folder.path().join(&args.binary);
    if !artifact::holds_file(folder.path(), &program) {
        return Err(failure!(
            "the artifact {} has no file {}",
            args.artifact,
            args.binary.display()
        ));
    }
    artifact::make_executable(&program)?;
    let mut build = process::inheriting("docker");
    build
        .args(["buildx", "build", "--load", "--target", &args.target])
        .args(["--tag", &args.image, "--build-context"])
        .arg(format!("prebuilt={}", folder.path().display()))
        .arg("--file")
        .arg(&args.dockerfile)
        .arg(&settings.root);
    let building = process::output_of("docker buildx", &mut build, artifact::STEP_LIMIT);
    progress::step(&format!("Build {}", args.image), building).await?;
    Ok(())
}
