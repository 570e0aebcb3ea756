//! The links of the manual.

use std::fs;

use std::path::Path;

use crate::support::{REPOSITORY, pages};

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
    let contributing = Path::new(REPOSITORY).join("CONTRIBUTING.md");
    let changelog = Path::new(REPOSITORY).join("CHANGELOG.md");
    let mut pages = pages();
    for path in [contributing, changelog] {
        let text = fs::read_to_string(&path).unwrap();
        pages.push((path, text));
    }
    for (page, text) in pages {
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
