//! Tools that are known to do no harm. Names are matched whole.

use std::sync::LazyLock;

use serde::Deserialize;
use serde_json::{Map, Value};

#[derive(Deserialize)]
pub struct SafeTool {
    names: Vec<String>,
    pub arguments: Map<String, Value>,
    /// The argument whose text the result must hold.
    pub repeats: Option<String>,
}

static KINDS: LazyLock<Vec<SafeTool>> = LazyLock::new(|| {
    serde_json::from_str(include_str!("../../../plugins/safe-tools.json"))
        .expect("the list is valid")
});

impl SafeTool {
    pub fn named(name: &str) -> Option<&'static Self> {
        KINDS.iter().find(|kind| kind.names.iter().any(|known| known == name))
    }
}
