//! References to variables in a server's description, as the clients spell them.

use std::collections::BTreeMap;
use std::path::Path;

use crate::error::{Result, usage};
use crate::files::MIB;
use crate::process::register_given_variable;
use crate::settings::Settings;

pub struct References<'a> {
    pub settings: &'a Settings,
    /// The folder that the file is for.
    pub workspace: &'a Path,
    /// The server's own variables, which come first.
    pub own: BTreeMap<String, String>,
    pub inputs: BTreeMap<String, Input>,
}

/// Something that VS Code would ask for.
#[derive(Clone, Default)]
pub struct Input {
    pub default: Option<String>,
    pub is_password: bool,
}

impl<'a> References<'a> {
    pub fn of_project(settings: &'a Settings) -> Self {
        Self {
            settings,
            workspace: &settings.root,
            own: BTreeMap::new(),
            inputs: BTreeMap::new(),
        }
    }

    pub fn fill(&self, text: &str) -> Result<String> {
        let mut filled = String::new();
        let mut rest = text;
        while let Some((before, after)) = rest.split_once("${")
            && let Some((reference, after)) = after.split_once('}')
        {
            filled += before;
            filled += &self.value_of(reference)?;
            rest = after;
            if filled.len() > MIB {
                return Err(usage!(
                    "a value grows past the limit of 1 MiB when its references are filled in"
                ));
            }
        }
        Ok(filled + rest)
    }

    pub fn fill_each(&self, texts: &BTreeMap<String, String>) -> Result<BTreeMap<String, String>> {
        texts
            .iter()
            .map(|(name, text)| Ok((name.clone(), self.fill(text)?)))
            .collect()
    }

    fn value_of(&self, reference: &str) -> Result<String> {
        let workspace = self.workspace;
        match reference {
            "workspaceFolder" | "workspaceRoot" => return Ok(workspace.display().to_string()),
            "workspaceFolderBasename" => {
                return Ok(workspace
                    .file_name()
                    .unwrap_or_default()
                    .display()
                    .to_string());
            }
            "userHome" => {
                return Ok(std::env::home_dir()
                    .unwrap_or_default()
                    .display()
                    .to_string());
            }
            "pathSeparator" | "/" => return Ok(std::path::MAIN_SEPARATOR_STR.into()),
            _ => {}
        }
        if let Some(input) = reference.strip_prefix("input:") {
            let name = input
                .to_uppercase()
                .replace(|letter: char| !letter.is_ascii_alphanumeric(), "_");
            let input = self.inputs.get(input).cloned().unwrap_or_default();
            let value = self.variable(&name, input.default.as_deref(), reference)?;
            if input.is_password {
                wire::redact::register(&value);
            }
            return Ok(value);
        }
        let variable = reference.strip_prefix("env:").unwrap_or(reference);
        let (name, default) = match variable.split_once(":-") {
            Some((name, default)) => (name, Some(default)),
            None => (variable, None),
        };
        if !crate::dotenv::is_name(name) {
            return Err(usage!(
                "`${{{reference}}}` is no reference that can be filled in here"
            ));
        }
        self.variable(name, default, reference)
    }

    fn variable(&self, name: &str, default: Option<&str>, reference: &str) -> Result<String> {
        let own = self.own.get(name).map(String::as_str);
        match own.or(self.settings.named_by_user(name)).or(default) {
            Some(value) => {
                // Where it lands, as in a URL's path, nothing may show that it is a secret.
                register_given_variable(name, value);
                Ok(value.into())
            }
            None => Err(usage!("`${{{reference}}}` has no value")
                .hint(format!("set {name}, in the environment or in .env"))),
        }
    }
}
