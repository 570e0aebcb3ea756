//! The lists that a server gives in pages.

use serde_json::Value;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct List<'a> {
    pub method: &'a str,
    /// The field of the result that has the items.
    pub key: &'a str,
}

impl<'a> List<'a> {
    pub const TOOLS: List<'static> = List {
        method: "tools/list",
        key: "tools",
    };
    pub const PROMPTS: List<'static> = List {
        method: "prompts/list",
        key: "prompts",
    };
    pub const RESOURCES: List<'static> = List {
        method: "resources/list",
        key: "resources",
    };
    pub const TEMPLATES: List<'static> = List {
        method: "resources/templates/list",
        key: "resourceTemplates",
    };
    pub const ALL: [List<'static>; 4] =
        [List::TOOLS, List::PROMPTS, List::RESOURCES, List::TEMPLATES];

    /// For the lists of the specification, and for others that are named as those are.
    pub fn of(method: &'a str) -> Option<Self> {
        if method == Self::TEMPLATES.method {
            return Some(Self::TEMPLATES);
        }
        let key = method.strip_suffix("/list")?.rsplit('/').next()?;
        Some(Self { method, key })
    }

    /// The field by which a client asks for one item, which no two items may share.
    pub fn identifying_field(self) -> Option<&'static str> {
        match self {
            Self::TOOLS | Self::PROMPTS => Some("name"),
            Self::RESOURCES => Some("uri"),
            Self::TEMPLATES => Some("uriTemplate"),
            _ => None,
        }
    }

    pub fn name_of(self, item: &Value) -> Option<&str> {
        item[self.identifying_field()?].as_str()
    }
}
