//! The page of commands and options, from the definitions that `--help` prints.

use std::path::Path;

use clap::error::ErrorKind;
use clap::{Arg, Command, CommandFactory};
use walkdir::WalkDir;

use super::{NOTICE, assert_is_current, table_head, table_row};
use crate::commands::Cli;

const PROGRAM: &str = "cf-integration";

/// Each command that the help shows and that has work of its own, by its words.
fn commands() -> Vec<(String, Command)> {
    let mut root = Cli::command();
    root.build();
    let mut found = Vec::new();
    for command in shown_subcommands(&root) {
        let name = command.get_name();
        if !command.has_subcommands() {
            found.push((name.to_owned(), command.clone()));
        }
        for inner in shown_subcommands(command) {
            found.push((format!("{name} {}", inner.get_name()), inner.clone()));
        }
    }
    found
}

fn shown_subcommands(command: &Command) -> impl Iterator<Item = &Command> {
    command
        .get_subcommands()
        .filter(|inner| !inner.is_hide_set() && inner.get_name() != "help")
}

fn examples(command: &Command) -> Vec<String> {
    let help = command.get_after_help().map(ToString::to_string);
    let help = help.unwrap_or_default();
    let lines = help.lines().map(str::trim);
    lines
        .filter(|line| line.starts_with(PROGRAM))
        .map(String::from)
        .collect()
}

fn name(argument: &Arg) -> String {
    let mut name = format!("`{argument}`");
    if let Some(letter) = argument.get_short() {
        name += &format!(", `-{letter}`");
    }
    for alias in argument.get_visible_aliases().unwrap_or_default() {
        name += &format!(", `--{alias}`");
    }
    name
}

fn meaning(argument: &Arg) -> String {
    let help = argument.get_help().map(ToString::to_string);
    let mut meaning = help.unwrap_or_default();
    if !argument.get_action().takes_values() {
        return meaning;
    }
    let mut values = Vec::new();
    for value in argument.get_possible_values() {
        if !value.is_hide_set() {
            values.push(format!("`{}`", value.get_name()));
        }
    }
    if !values.is_empty() {
        meaning += &format!(" [one of: {}]", values.join(", "));
    }
    if let [default] = argument.get_default_values() {
        meaning += &format!(" [default: {}]", default.display());
    }
    meaning
}

/// The options under one heading of a command's help.
struct Group {
    heading: Option<String>,
    rows: String,
}

fn groups(command: &Command) -> Vec<Group> {
    let mut groups = Vec::<Group>::new();
    for argument in command.get_arguments() {
        if argument.is_hide_set() || argument.is_global_set() || argument.get_id() == "help" {
            continue;
        }
        let heading = argument.get_help_heading().map(String::from);
        let row = table_row(&[&name(argument), &meaning(argument)]);
        match groups.iter_mut().find(|group| group.heading == heading) {
            Some(group) => group.rows += &row,
            None => groups.push(Group { heading, rows: row }),
        }
    }
    groups
}

fn opening() -> String {
    let mut root = Cli::command();
    root.build();
    let overview = root.get_after_help().unwrap();
    let mut text = format!(
        "{NOTICE}\n\n# Commands and options\n\n```sh\n{PROGRAM} --help\n```\n\n\
         ```text\n…\n{overview}\n```\n\n## Options of every command\n\n"
    );
    text += &table_head(&["Option", "Meaning"]);
    for argument in root.get_arguments() {
        if argument.is_global_set() && !argument.is_hide_set() {
            text += &table_row(&[&name(argument), &meaning(argument)]);
        }
    }
    text
}

#[test]
fn the_page_is_current() {
    let mut page = opening();
    // A group that several commands share stands under the first of them.
    let mut shown = Vec::<(String, String)>::new();
    for (words, command) in commands() {
        page += &format!("\n## {words}\n\n{}.\n\n", command.get_about().unwrap());
        page += &format!("```text\n{}\n```\n", examples(&command).join("\n"));
        for group in groups(&command) {
            let heading = group.heading.as_deref().unwrap_or("Options");
            let earlier = shown.iter().find(|(_, rows)| *rows == group.rows);
            if let Some((first, _)) = earlier {
                let anchor = first.replace(' ', "-");
                page += &format!("\n{heading}: as for [`{first}`](#{anchor}).\n");
                continue;
            }
            page += &format!("\n{}{}", table_head(&[heading, "Meaning"]), group.rows);
            shown.push((words.clone(), group.rows));
        }
    }
    assert_is_current("commands.md", &page);
}

#[test]
fn each_command_has_an_example_that_parses_and_each_option_is_explained() {
    for (words, command) in commands() {
        let examples = examples(&command);
        assert!(!examples.is_empty(), "{words}");
        for example in examples {
            assert!(example.starts_with(&format!("{PROGRAM} {words}")));
            let parsed = Cli::command().try_get_matches_from(shlex::split(&example).unwrap());
            assert!(parsed.is_ok(), "{example}");
        }
        let arguments = command.get_arguments();
        let unexplained: Vec<_> = arguments
            .filter(|argument| !argument.is_hide_set() && argument.get_help().is_none())
            .map(name)
            .collect();
        assert!(unexplained.is_empty(), "{words}: {unexplained:?}");
    }
}

#[test]
fn even_a_command_of_the_manual_that_is_not_run_has_options_that_exist() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let mut pages = vec![root.join("README.md")];
    for entry in WalkDir::new(root.join("docs")) {
        pages.push(entry.unwrap().into_path());
    }
    pages.retain(|path| path.extension().is_some_and(|ending| ending == "md"));

    let mut commands = 0;
    for page in pages {
        let text = std::fs::read_to_string(page).unwrap().replace("\\\n", " ");
        for line in text.lines() {
            if !line.starts_with("cf-integration ") || line.contains(" is a ") {
                continue;
            }
            let Some(mut words) = shlex::split(line) else {
                continue;
            };
            let is_for_the_shell = |word: &String| word.starts_with(['>', '|', '&', '<']);
            let end = words.iter().position(is_for_the_shell);
            words.truncate(end.unwrap_or(words.len()));
            if let Err(error) = Cli::command().try_get_matches_from(words) {
                let is_unknown = matches!(
                    error.kind(),
                    ErrorKind::UnknownArgument
                        | ErrorKind::InvalidSubcommand
                        | ErrorKind::InvalidValue
                );
                assert!(!is_unknown, "{line}: {error}");
            }
            commands += 1;
        }
    }
    assert!(commands > 30, "only {commands} were found");
}
