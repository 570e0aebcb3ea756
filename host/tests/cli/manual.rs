//! The manual against the program.

use std::fs;

use crate::support::{Workspace, pages};

#[test]
fn even_a_command_that_is_not_run_has_options_that_exist() {
    let workspace = Workspace::new();
    let mut commands = 0;
    for (_, text) in pages() {
        for line in text.replace("\\\n", " ").lines() {
            let Some(command) = line
                .strip_prefix("cf-integration ")
                .filter(|_| !line.contains(" is a "))
            else {
                continue;
            };
            let command = command.split(['#', '>', '|']).next().unwrap();
            // Options are read from the left, so an unknown one is refused before help is given.
            workspace.run(&format!("{command} --help")).exits(0);
            commands += 1;
        }
    }
    assert!(commands > 30, "only {commands} were found");
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    let anchor = |heading: &str| -> String {
        let words = heading
            .trim_start_matches('#')
            .trim()
            .to_lowercase()
            .replace(' ', "-");
        words
            .chars()
            .filter(|letter| letter.is_alphanumeric() || *letter == '-')
            .collect()
    };
    for (page, text) in pages() {
        let links = text
            .split("](")
            .skip(1)
            .map(|rest| rest.split(')').next().unwrap());
        for link in links.filter(|link| !link.contains("://")) {
            let (file, section) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() {
                page.clone()
            } else {
                page.with_file_name(file)
            };
            assert!(target.exists(), "{}: {link}", page.display());
            if !section.is_empty() {
                let text = fs::read_to_string(target).unwrap();
                let mut headings = text.lines().filter(|line| line.starts_with('#'));
                assert!(
                    headings.any(|line| anchor(line) == section),
                    "{}: {link}",
                    page.display()
                );
            }
        }
    }
}
