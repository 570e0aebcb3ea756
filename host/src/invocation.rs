//! The command line as the user typed it, for messages that offer a changed one.

#[derive(Clone, Default)]
pub struct Invocation {
    words: Vec<String>,
    /// The position after the last subcommand, where any of its options may stand.
    options_start: usize,
}

impl Invocation {
    pub fn new(root: &clap::Command, words: Vec<String>) -> Self {
        let mut command = root;
        let mut options_start = 1;
        for (position, word) in words.iter().enumerate().skip(1) {
            if let Some(subcommand) = command.find_subcommand(word) {
                command = subcommand;
                options_start = position + 1;
            }
        }
        Self {
            words,
            options_start,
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
        shlex::try_join(words).expect("arguments hold no NUL")
    }
}
