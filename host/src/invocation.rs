//! The command line as the user typed it, for messages that offer a changed one.

use clap::ArgMatches;
use clap::parser::ValueSource;
use wire::redact;

/// They say what becomes of the results or which checks run, so a repeat does without them.
const NOT_REPEATED: [&str; 12] = [
    "bless", "exact", "filter", "format", "group", "html", "jobs", "junit", "scenario", "suite",
    "verbose", "watch",
];

const NAME_A_SERVER: [&str; 5] = ["client-config", "server", "server-command", "target", "url"];

#[derive(Clone, Default)]
pub struct Invocation {
    words: Vec<String>,
    /// The position after the last subcommand, where any of its options may stand.
    options_start: usize,
    arguments: Vec<Argument>,
}

/// One value of an option, whatever alias or form the user gave it in.
#[derive(Clone)]
struct Argument {
    /// The option's long name. A positional argument has none.
    option: Option<String>,
    /// A flag has none.
    value: Option<String>,
}

impl Invocation {
    pub fn new(root: &clap::Command, mut matches: &ArgMatches, words: Vec<String>) -> Self {
        let mut command = root;
        let mut options_start = 1;
        for (position, word) in words.iter().enumerate().skip(1) {
            if let Some(subcommand) = command.find_subcommand(word)
                && let Some(its_matches) = matches.subcommand_matches(subcommand.get_name())
            {
                command = subcommand;
                matches = its_matches;
                options_start = position + 1;
            }
        }
        Self {
            words,
            options_start,
            arguments: arguments(command, matches),
        }
    }

    /// The line with further options, quoted for a shell.
    pub fn with(&self, options: &[&str]) -> String {
        let (start, rest) = self
            .words
            .split_at(self.options_start.min(self.words.len()));
        let words = start
            .iter()
            .map(String::as_str)
            .chain(options.iter().copied())
            .chain(rest.iter().map(String::as_str));
        shell_line(words)
    }

    /// A line that runs `subcommand` on the same target, with `changes` in place of the user's
    /// values for those options. An option that is changed to nothing is left out.
    pub fn again(&self, subcommand: &str, changes: &[(&str, Option<&str>)]) -> String {
        let mut words = Vec::from_iter(self.words.first().cloned());
        words.extend(subcommand.split(' ').map(String::from));
        let is_kept = |option: &str| {
            !NOT_REPEATED.contains(&option)
                && !changes.iter().any(|(changed, _)| *changed == option)
        };
        for argument in &self.arguments {
            if argument.option.as_deref().is_none_or(is_kept) {
                words.extend(argument.words());
            }
        }
        for (option, value) in changes {
            if let Some(value) = value {
                words.extend([format!("--{option}"), value.to_string()]);
            }
        }
        shell_line(words.iter().map(String::as_str))
    }

    /// A line that runs `subcommand` with only the options that name the server.
    pub fn on_same_target(&self, subcommand: &str) -> String {
        self.keeping(&NAME_A_SERVER).again(subcommand, &[])
    }

    /// The same with only these options.
    pub fn keeping(&self, options: &[&str]) -> Self {
        let mut same = self.clone();
        same.arguments.retain(|argument| {
            argument
                .option
                .as_deref()
                .is_some_and(|option| options.contains(&option))
        });
        same
    }
}

impl Argument {
    fn words(&self) -> Vec<String> {
        let option = self.option.as_ref().map(|name| format!("--{name}"));
        match (option, &self.value) {
            (Some(option), Some(value)) if value.starts_with('-') => {
                vec![format!("{option}={value}")]
            }
            (option, value) => option.into_iter().chain(value.clone()).collect(),
        }
    }
}

fn arguments(command: &clap::Command, matches: &ArgMatches) -> Vec<Argument> {
    let mut arguments = Vec::new();
    for definition in command.get_arguments() {
        let id = definition.get_id().as_str();
        let is_given = matches.try_contains_id(id).unwrap_or(false)
            && matches.value_source(id) == Some(ValueSource::CommandLine);
        if !is_given {
            continue;
        }
        let option = definition.get_long().map(String::from);
        if !definition.get_action().takes_values() {
            arguments.push(Argument {
                option,
                value: None,
            });
            continue;
        }
        for value in matches.get_raw(id).into_iter().flatten() {
            let value = Some(value.to_string_lossy().into_owned());
            arguments.push(Argument {
                option: option.clone(),
                value,
            });
        }
    }
    arguments
}

/// Secrets are masked first, since quoting could disguise one.
pub fn shell_line<'a>(words: impl IntoIterator<Item = &'a str>) -> String {
    let masked = words
        .into_iter()
        .map(|word| redact::text(word).replace('\0', ""));
    let masked: Vec<_> = masked.collect();
    shlex::try_join(masked.iter().map(String::as_str)).expect("no NUL is left")
}
