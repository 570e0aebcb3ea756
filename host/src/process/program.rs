//! The command that starts a server of the user's.

use std::path::Path;

use tokio::process::Command;

use super::secrets;
use crate::error::{Result, usage};
use crate::servers::{CommandLine, Program};

/// Checks what can be before it is started, and notes the secrets that it will be given.
pub fn admit(program: &Program) -> Result<()> {
    if program.command.is_empty() {
        return Err(usage!("the server's command is empty"));
    }
    if let Some(folder) = program.cwd.as_ref().filter(|folder| !folder.is_dir()) {
        return Err(usage!(
            "the server's `cwd`, {}, is not a folder",
            folder.display()
        ));
    }
    secrets::register_environment();
    for (name, value) in &program.env {
        secrets::register_given_variable(name, value);
    }
    match &program.command {
        CommandLine::Line(line) => secrets::register_secrets_in(line),
        CommandLine::Words(words) => secrets::register_arguments(words),
    }
    Ok(())
}

pub fn command_for(program: &Program) -> Command {
    let folder = program.cwd.as_deref().unwrap_or(Path::new("."));
    let mut command = match &program.command {
        CommandLine::Line(line) => super::shell(line),
        CommandLine::Words(words) => {
            // Windows finds `npx.cmd` for `npx` only so. One that is not found fails to start.
            let search_path = program
                .env
                .get("PATH")
                .map(Into::into)
                .or(std::env::var_os("PATH"));
            let found = which::which_in(&words[0], search_path, folder);
            let mut command = Command::new(found.unwrap_or(words[0].clone().into()));
            command.args(&words[1..]);
            command
        }
    };
    command.current_dir(folder).envs(&program.env);
    command
}
