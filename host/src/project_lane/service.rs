//! The service that a lane of the project file starts.

use serde_saphyr::Spanned;

use super::entry::{LaneEntry, Text};
use super::placeholders::{Placeholders, at_line_of};
use super::routes::checked_path;
use super::{GATEWAY, gateway_address};
use crate::error::{Result, usage};
use crate::lane::{
    Executable, Image, Launch, Origin, Piece, Program, Pull, PythonPackage, Ready, Service,
    Template,
};
use crate::servers::CommandLine;

const USUAL_PORT: u16 = 8080;
const SHELL_WORDS: [&str; 6] = ["&&", "||", "|", ">", "<", ";"];

pub fn of(entry: &LaneEntry, placeholders: &mut Placeholders, place: &str) -> Result<Service> {
    let (command, args) = match &entry.command {
        Some(line) => {
            let (command, args) = split(line, entry, placeholders).map_err(at_line_of(line))?;
            (Some(command), args)
        }
        None if entry.image.is_some() => (None, Vec::new()),
        None => return Err(usage!("{place} needs a `command` or an `image`")),
    };

    let mut env = Vec::new();
    for (name, value) in &entry.env {
        env.push((name.clone(), placeholders.in_value(value)?));
    }
    let mut files = Vec::new();
    for (name, content) in &entry.files {
        files.push((name.clone(), placeholders.in_file(content)?));
    }
    let named = env.iter().chain(&files).map(|(_, template)| template);
    let has_port = args
        .iter()
        .chain(named)
        .flatten()
        .any(|piece| matches!(piece, Piece::Port(_)));
    if !has_port && entry.image.is_none() {
        return Err(usage!(
            "{place} has no `{{port}}`, so the gateway would not know where to listen"
        )
        .hint("put it in `command`, `env` or `files`"));
    }

    Ok(Service {
        name: GATEWAY.into(),
        program: program(entry, command.as_deref())?,
        image: image(entry, command),
        args,
        env,
        files,
        ports: vec![gateway_address().port],
        after: vec![crate::stack::FIXTURE.into()],
        ready: match &entry.ready {
            Some(path) => Ready::Answers(checked_path(path)?),
            None => Ready::Listens,
        },
        asks_help: false,
        starts_in_project: true,
    })
}

/// The program, and its arguments. One that is the name of a file of the lane's becomes its path.
fn split(
    line: &Spanned<CommandLine>,
    entry: &LaneEntry,
    placeholders: &mut Placeholders,
) -> Result<(String, Vec<Template>)> {
    let words = match &line.value {
        CommandLine::Words(words) => words.clone(),
        CommandLine::Line(line) => shlex::split(line)
            .ok_or_else(|| usage!("the command has a quote that is not closed"))?,
    };
    let Some((command, arguments)) = words.split_first() else {
        return Err(usage!("the command is empty"));
    };
    if command.contains('=')
        || words
            .iter()
            .any(|word| SHELL_WORDS.contains(&word.as_str()))
    {
        return Err(usage!("no shell reads this command")
            .hint("set variables with `env`, and write `sh -c '…'` for the rest"));
    }

    let mut args = Vec::new();
    for word in arguments {
        if entry.files.contains_key(word) {
            args.push(vec![Piece::File(word.clone())]);
        } else {
            args.push(placeholders.in_word(word)?);
        }
    }
    if args
        .iter()
        .flatten()
        .any(|piece| matches!(piece, Piece::Secret(_)))
    {
        return Err(
            usage!("any user of this machine could read a secret in the command")
                .hint("give it in `env` or `files`"),
        );
    }
    Ok((command.clone(), args))
}

/// With an image, the command is one inside it, unless a package has it too.
fn program(entry: &LaneEntry, command: Option<&str>) -> Result<Option<Program>> {
    Ok(match (command, &entry.install, &entry.image) {
        (Some(command), Some(requirement), _) => {
            Some(Program::Python(package(requirement, command, entry)?))
        }
        (Some(command), None, None) => Some(Program::Executable(Executable {
            command: command.into(),
            conda_package: None,
            hint: "put it on PATH, or name its package with `install`".into(),
        })),
        _ => None,
    })
}

fn package(requirement: &Text, command: &str, entry: &LaneEntry) -> Result<PythonPackage> {
    let Some((package, version)) = requirement.value.split_once("==") else {
        let error =
            usage!("`install` takes a package with its version, such as `name[extra]==1.2.3`");
        return Err(at_line_of(requirement)(error));
    };
    let (name, extras) = package
        .trim()
        .trim_end_matches(']')
        .split_once('[')
        .unwrap_or((package.trim(), ""));
    Ok(PythonPackage {
        name: name.into(),
        extras: extras
            .split_terminator(',')
            .map(|extra| extra.trim().into())
            .collect(),
        source: version.trim().into(),
        constraints: entry.constraints.join("\n"),
        python: ">=3.11".into(),
        command: command.into(),
    })
}

fn image(entry: &LaneEntry, command: Option<String>) -> Option<Image> {
    Some(Image {
        reference: entry.image.clone()?,
        origin: Origin::Pulled(Pull::Missing),
        platform: None,
        launch: command.map_or(Launch::AsBuilt, Launch::Command),
        ports: vec![entry.port.unwrap_or(USUAL_PORT)],
        data_path: None,
        health: Vec::new(),
        resources: None,
        network_of: None,
    })
}
