//! Where the lane's programs and the data plane's image come from.

use cf_integration_sdk::Result;
use cf_integration_sdk::lane::{
    Build, Context, Executable, Image, Launch, Origin, Program, Rebuild,
};
use contextforge::{checkout, invalid, pull_policy};

const PUBLISHED: &str = "ghcr.io/contextforge-org/contextforge-data-plane";
const BUILT: &str = "contextforge-org/contextforge-data-plane:local";
const REPOSITORY: &str = "https://github.com/contextforge-org/contextforge-data-plane";

/// A program that has the same package name in Debian and conda-forge.
pub fn packaged(command: &str, package: &str) -> Program {
    Program::Executable(Executable {
        command: command.into(),
        conda_package: Some(package.into()),
        hint: format!("install it, for instance with `apt install {package}`"),
    })
}

pub fn data_plane(context: &Context) -> Result<Image> {
    let rebuild = match context
        .setting("CF_COMPOSE_BUILD")
        .map(str::to_lowercase)
        .as_deref()
    {
        None | Some("auto") => Rebuild::WhenCommitChanges,
        Some("true" | "1") => Rebuild::Always,
        Some("false" | "0") => Rebuild::Never,
        Some(other) => return Err(invalid("CF_COMPOSE_BUILD", other, "auto, true or false")),
    };
    let from = checkout(context, "DATAPLANE", REPOSITORY);
    let pull = pull_policy(context, "DATAPLANE")?;
    let (reference, origin, usual_platform) = if from.reference.is_some() {
        let build = Build {
            from,
            dockerfile: "docker/Dockerfile".into(),
            rebuild,
        };
        (
            context
                .setting("CF_DATAPLANE_LOCAL_IMAGE")
                .unwrap_or(BUILT)
                .into(),
            Origin::Built(build),
            None,
        )
    } else {
        let version = context.setting("CF_DATAPLANE_VERSION").unwrap_or("latest");
        // The published image exists for this platform only.
        let platform = context
            .setting("CF_DATAPLANE_IMAGE")
            .is_none()
            .then_some("linux/amd64");
        (
            format!("{PUBLISHED}:{version}"),
            Origin::Pulled(pull),
            platform,
        )
    };
    let platform = context
        .setting("CF_DATAPLANE_PLATFORM")
        .filter(|platform| *platform != "auto")
        .or(usual_platform);
    let reference = context.setting("CF_DATAPLANE_IMAGE").unwrap_or(&reference);
    Ok(Image {
        origin,
        launch: Launch::EntryPoint,
        platform: platform.map(String::from),
        ..Image::new(reference, 4445)
    })
}
