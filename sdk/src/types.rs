use serde_json::Value;

pub use crate::bindings::lane::cf::integration::types::{
    Check, CheckId, Exchange, Problem, Status,
};

/// A value, or the reason why the plugin could not do its job.
pub type Result<T> = std::result::Result<T, Problem>;

/// The value of a setting that the manifest names.
pub fn setting<'a>(settings: &'a [(String, String)], name: &str) -> Option<&'a str> {
    let (_, value) = settings.iter().find(|(key, _)| key == name)?;
    Some(value)
}

impl Problem {
    /// A problem with its cause.
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), hint: None }
    }

    /// Adds the user's next step.
    pub fn hint(self, hint: impl Into<String>) -> Self {
        Self { hint: Some(hint.into()), ..self }
    }
}

impl From<serde_json::Error> for Problem {
    fn from(error: serde_json::Error) -> Self {
        Self::new(format!("unexpected JSON: {error}"))
    }
}

impl Exchange {
    /// The `result` of a response that came with HTTP 200 and holds no `error`.
    pub fn result(&self) -> Option<Value> {
        let mut response: Value = serde_json::from_str(self.response.as_ref()?).ok()?;
        let succeeded = self.http_status == 200 && response.get("error").is_none();
        response.get_mut("result").filter(|_| succeeded).map(Value::take)
    }
}
