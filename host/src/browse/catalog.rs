//! What a target offers.

use serde_json::Value;
use wire::{Fault, List, Outcome, RpcError, Session, survey};

use crate::error::{Error, Exit, Result, usage};

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum Kind {
    Tool,
    Prompt,
    Resource,
    #[value(skip)]
    Template,
}

impl Kind {
    pub const ALL: [Self; 4] = [Self::Tool, Self::Prompt, Self::Resource, Self::Template];

    pub fn list(self) -> List<'static> {
        match self {
            Self::Tool => List::TOOLS,
            Self::Prompt => List::PROMPTS,
            Self::Resource => List::RESOURCES,
            Self::Template => List::TEMPLATES,
        }
    }

    pub fn noun(self) -> &'static str {
        match self {
            Self::Tool => "tool",
            Self::Prompt => "prompt",
            Self::Resource => "resource",
            Self::Template => "template",
        }
    }

    fn capability(self) -> &'static str {
        match self {
            Self::Tool => "/tools",
            Self::Prompt => "/prompts",
            Self::Resource | Self::Template => "/resources",
        }
    }
}

/// The lists that have been read so far.
pub struct Catalog {
    pub greeting: Value,
    lists: Vec<(Kind, Vec<Value>)>,
    /// What is wrong with the lists. They have whatever items could be read.
    pub problems: Vec<Problem>,
    /// A gateway may refuse them by design.
    refused_methods: Vec<String>,
}

/// What is wrong with one list.
pub struct Problem {
    pub kind: Kind,
    pub summary: String,
    /// The same, for a baseline.
    pub label: String,
    /// It has a flaw, but no item is missing.
    pub is_whole: bool,
}

impl From<&Problem> for Error {
    fn from(problem: &Problem) -> Self {
        let message = format!("{} failed: {}", problem.kind.list().method, problem.summary);
        Self::new(Exit::Failed, message)
    }
}

impl Catalog {
    pub fn new(greeting: Value, refused_methods: Vec<String>) -> Self {
        Self {
            greeting,
            lists: Vec::new(),
            problems: Vec::new(),
            refused_methods,
        }
    }

    pub async fn read_all(&mut self, session: &mut Session) -> Result<()> {
        for kind in Kind::ALL {
            self.read(session, kind).await?;
        }
        Ok(())
    }

    pub async fn read(&mut self, session: &mut Session, kind: Kind) -> Result<(), Fault> {
        let list = kind.list();
        let is_declared = survey::declares(&self.greeting, kind.capability());
        // Some gateways declare nothing, whatever they have.
        let declares_any = Kind::ALL
            .iter()
            .any(|kind| survey::declares(&self.greeting, kind.capability()));
        if self
            .refused_methods
            .iter()
            .any(|method| method == list.method)
            || (declares_any && !is_declared)
        {
            return Ok(());
        }
        let listing = session.list(list).await?;
        let has_none = match &listing.exchange.outcome {
            Ok(Outcome::Error(_) | Outcome::HttpError(_)) if !is_declared => true,
            // Templates have no capability of their own.
            Ok(Outcome::Error(error)) => {
                kind == Kind::Template && error.code != RpcError::INTERNAL_ERROR
            }
            Ok(Outcome::HttpError(status)) => kind == Kind::Template && status.is_client_error(),
            _ => false,
        };
        if !listing.is_sound() && !has_none {
            let page = listing.exchange.reply.result().unwrap_or_default();
            self.problems.push(Problem {
                kind,
                summary: listing.exchange.summary(),
                label: listing.exchange.label(),
                is_whole: page[list.key].is_array() && !listing.has_loop,
            });
        }
        self.lists.push((kind, listing.items));
        Ok(())
    }

    pub fn items(&self, kind: Kind) -> &[Value] {
        let list = self.lists.iter().find(|(own, _)| *own == kind);
        list.map_or(&[], |(_, items)| items)
    }

    pub fn into_items(self) -> impl Iterator<Item = (Kind, Value)> {
        let lists = self.lists.into_iter();
        lists.flat_map(|(kind, items)| items.into_iter().map(move |item| (kind, item)))
    }

    /// A resource goes by its URI, and by its name too.
    fn find(&self, kind: Kind, name: &str) -> Option<&Value> {
        let items = self.items(kind);
        let exact = items
            .iter()
            .find(|item| kind.list().name_of(item) == Some(name));
        exact.or_else(|| items.iter().find(|item| item["name"] == name))
    }

    /// Reads the lists in turn, until one has the name.
    pub async fn search(
        &mut self,
        session: &mut Session,
        kinds: &[Kind],
        name: &str,
    ) -> Result<Option<(Kind, Value)>> {
        for &kind in kinds {
            self.read(session, kind).await?;
            if let Some(item) = self.find(kind, name) {
                return Ok(Some((kind, item.clone())));
            }
        }
        Ok(None)
    }

    /// The error for a name that no list has. A list that failed might have had it.
    pub fn unknown(&self, name: &str) -> Error {
        if let Some(problem) = self.problems.first() {
            return Error::from(problem).within(format!("`{name}` cannot be looked up"));
        }
        let mut names = Vec::new();
        for (kind, items) in &self.lists {
            names.extend(items.iter().filter_map(|item| kind.list().name_of(item)));
        }
        usage!("the target lists nothing called `{name}`")
            .hint("`call --kind tool` calls a tool that is not listed")
            .suggest(name, names)
    }
}
