//! Signs that a server has mishandled a call, whatever the call was meant to give.

use std::sync::LazyLock;

use regex::{Regex, RegexSet};
use serde_json::Value;
use wire::{Exchange, Outcome, RpcError, redact};

const STACK_TRACES: [&str; 8] = [
    r"Traceback \(most recent call last\)",
    r#"File "[^"\n]+", line [0-9]+, in "#,
    // JavaScript
    r"\n[ \t]+at [^\n]+\.[cm]?[jt]sx?:[0-9]+:[0-9]+",
    // Java, Kotlin and .NET
    r"[ \t]at [^ \n]+\([^ \n]+\.(java|kt|scala):[0-9]+\)| in [^\n]+\.cs:line [0-9]+",
    r"goroutine [0-9]+ \[",
    r"panicked at [^\n]+\.rs:[0-9]+|stack backtrace:",
    r"\.rb:[0-9]+:in ",
    r"#[0-9]+ [^\n]+\.php\([0-9]+\)",
];

/// What runtimes say of a programming error. SDKs pass it on as a tool's own error.
const EXCEPTIONS: [&str; 8] = [
    // JavaScript
    r"Cannot (read|set) properties of (undefined|null)",
    r"[^ \n]+ is not (a function|iterable)",
    // Python
    r"'[A-Za-z_]+' object (has no attribute|is not (subscriptable|iterable|callable))",
    r"(list|string|tuple) index out of range",
    r"unsupported operand type\(s\)",
    // Go, Java and .NET
    r"nil pointer dereference",
    r"NullPointerException",
    r"Object reference not set to an instance",
];

/// How the official SDKs report a result that breaks the tool's own outputSchema.
const BAD_OUTPUT: &str = "Output validation error";

/// The first group of each is the password: in a URL, and in a connection string.
const PASSWORDS: [&str; 2] = [
    r#"://[^ \n:/@"']*:([^ \n/@"']+)@"#,
    r#"(?i-u:password|passwd|pwd)=([^ \n;&,"']+)"#,
];

/// What messages about the form of a URL put in its place.
const PLACEHOLDERS: [&str; 9] = [
    "hidden", "masked", "none", "null", "pass", "passwd", "password", "redacted", "secret",
];

static STACK_TRACE: LazyLock<RegexSet> =
    LazyLock::new(|| RegexSet::new(STACK_TRACES).expect("the patterns are valid"));
static EXCEPTION: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(&EXCEPTIONS.join("|")).expect("the patterns are valid"));
static PASSWORD: LazyLock<[Regex; 2]> =
    LazyLock::new(|| PASSWORDS.map(|pattern| Regex::new(pattern).expect("the pattern is valid")));

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Crash,
    ConnectionClosed,
    Hang,
    InternalError,
    BadResult,
    NotCallable,
    StackTrace,
    Password,
    Noise,
    OtherCaller,
    Exception,
    SlowWithLargeNumber,
    AcceptsInvalid,
}

#[derive(Clone, Debug)]
pub struct Symptom {
    pub kind: Kind,
    /// What came, in words that suit a baseline. It is empty where the kind says all.
    pub label: String,
}

impl Kind {
    pub const ALL: [Self; 13] = [
        Self::Crash,
        Self::ConnectionClosed,
        Self::Hang,
        Self::InternalError,
        Self::BadResult,
        Self::NotCallable,
        Self::StackTrace,
        Self::Password,
        Self::Noise,
        Self::OtherCaller,
        Self::Exception,
        Self::SlowWithLargeNumber,
        Self::AcceptsInvalid,
    ];

    /// In the names of rows.
    pub fn name(self) -> &'static str {
        match self {
            Self::Crash => "crash",
            Self::ConnectionClosed => "connection-closed",
            Self::Hang => "hang",
            Self::InternalError => "internal-error",
            Self::BadResult => "bad-result",
            Self::NotCallable => "not-callable",
            Self::StackTrace => "stack-trace",
            Self::Password => "password",
            Self::Noise => "noise-on-stdout",
            Self::OtherCaller => "answer-of-another-caller",
            Self::Exception => "uncaught-exception",
            Self::SlowWithLargeNumber => "slow-with-a-large-number",
            Self::AcceptsInvalid => "accepts-invalid-input",
        }
    }

    pub fn description(self) -> &'static str {
        match self {
            Self::Crash => "the server crashes",
            Self::ConnectionClosed => "the server closes the connection without an answer",
            Self::Hang => "the call hangs",
            Self::InternalError => "the server has an internal error",
            Self::BadResult => "the reply is not sound",
            Self::NotCallable => {
                "the tool is listed, but each valid call gets \"method not found\""
            }
            Self::StackTrace => "the error shows a stack trace",
            Self::Password => "the error shows a password",
            Self::Noise => "the call writes text to stdout that is no message",
            Self::OtherCaller => "a caller gets the answer of another",
            Self::Exception => "the tool's error reads like an exception that it did not catch",
            Self::SlowWithLargeNumber => {
                "no answer comes with a large number, which may be a duration"
            }
            Self::AcceptsInvalid => "the tool accepts arguments that its schema forbids",
        }
    }

    pub fn is_advice(self) -> bool {
        matches!(
            self,
            Self::Exception | Self::SlowWithLargeNumber | Self::AcceptsInvalid
        )
    }
}

impl Symptom {
    pub fn new(kind: Kind) -> Self {
        Self {
            kind,
            label: String::new(),
        }
    }

    pub fn in_words(&self) -> String {
        if self.label.is_empty() {
            return self.kind.description().into();
        }
        format!("{}: {}", self.kind.description(), self.label)
    }
}

/// A password that is found is masked from then on. One that is in `sent` is the caller's own.
pub fn in_reply(exchange: &Exchange, sent: &Value) -> Vec<Symptom> {
    let mut symptoms = Vec::new();
    let error = error_text(exchange);
    if !error.is_empty() {
        let mut passwords = passwords_in(&error);
        passwords.retain(|password| !sent.to_string().contains(password));
        passwords
            .iter()
            .for_each(|password| redact::register_suspect(password));
        if !passwords.is_empty() {
            symptoms.push(Symptom::new(Kind::Password));
        }
        if STACK_TRACE.is_match(&error) {
            symptoms.push(Symptom::new(Kind::StackTrace));
        }
    }

    let kind = match &exchange.outcome {
        _ if exchange.reply.status.is_server_error() => Kind::InternalError,
        Ok(Outcome::Error(error))
            if error.code == RpcError::INTERNAL_ERROR && !asked_us(exchange) =>
        {
            Kind::InternalError
        }
        Ok(Outcome::ToolError(_)) if error.contains(BAD_OUTPUT) => Kind::BadResult,
        // A tool that runs code may rightly say such things, so this is only advice.
        Ok(Outcome::ToolError(_)) if symptoms.is_empty() && EXCEPTION.is_match(&error) => {
            Kind::Exception
        }
        Ok(_) => return symptoms,
        Err(_) => Kind::BadResult,
    };
    let label = exchange.label();
    symptoms.push(Symptom { kind, label });
    symptoms
}

/// A tool that wanted sampling or input may fail for want of our answer.
fn asked_us(exchange: &Exchange) -> bool {
    let mut messages = exchange.reply.server_messages();
    messages.any(|message| message.get("id").is_some())
}

/// It is empty for a result, which may rightly be a log file or a page about passwords.
fn error_text(exchange: &Exchange) -> String {
    let mut text = String::new();
    match &exchange.outcome {
        Ok(Outcome::ToolError(result)) => add_strings(result, &mut text),
        Ok(Outcome::Error(error)) => {
            text += &error.message;
            error
                .data
                .iter()
                .for_each(|data| add_strings(data, &mut text));
        }
        Ok(Outcome::HttpError(_)) => text += &String::from_utf8_lossy(exchange.reply.last()),
        _ => {}
    }
    // An error is often JSON inside a string.
    text.replace("\\n", "\n").replace("\\\"", "\"")
}

fn add_strings(value: &Value, text: &mut String) {
    match value {
        Value::String(own) => text.extend(["\n", own]),
        Value::Array(items) => items.iter().for_each(|item| add_strings(item, text)),
        Value::Object(fields) => fields.values().for_each(|field| add_strings(field, text)),
        _ => {}
    }
}

fn passwords_in(text: &str) -> Vec<&str> {
    let found = PASSWORD
        .iter()
        .flat_map(|pattern| pattern.captures_iter(text));
    let passwords = found
        .filter_map(|groups| groups.get(1))
        .map(|group| group.as_str());
    passwords
        .filter(|password| !is_placeholder(password))
        .collect()
}

fn is_placeholder(password: &str) -> bool {
    let word = password.trim_end_matches([')', '.', '`']).to_lowercase();
    word.starts_with(['<', '[', '{', '$', '%'])
        || word
            .chars()
            .all(|letter| matches!(letter, '*' | 'x' | '.' | '…'))
        || PLACEHOLDERS.contains(&word.as_str())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_traces_of_common_languages_are_told_from_plain_errors() {
        let traces = [
            "Traceback (most recent call last):",
            "  File \"/app/server.py\", line 12, in call",
            "TypeError: no\n    at run (file:///app/index.mjs:10:5)",
            "\tat com.example.Tool.call(Tool.java:41)",
            "   at Tool.Call() in C:\\app\\Tool.cs:line 41",
            "goroutine 7 [running]:",
            "thread 'main' panicked at src/main.rs:2:5:",
            "tool.rb:3:in 'call'",
            "#0 /app/tool.php(12): call()",
        ];
        for trace in traces {
            assert!(STACK_TRACE.is_match(trace), "{trace}");
        }
        for plain in [
            "syntax error at line 3",
            "no meeting\n  at 10:30:00",
            "File \"a\" is missing",
        ] {
            assert!(!STACK_TRACE.is_match(plain), "{plain}");
        }
    }

    #[test]
    fn an_exception_is_told_from_a_tools_own_words() {
        for thrown in [
            "Cannot read properties of undefined (reading 'toUpperCase')",
            "books.hass is not a function",
            "Error executing tool a: 'NoneType' object has no attribute 'b'",
        ] {
            assert!(EXCEPTION.is_match(thrown), "{thrown}");
        }
        for own in [
            "the page is out of range",
            "`a` is not a number",
            "no such object",
        ] {
            assert!(!EXCEPTION.is_match(own), "{own}");
        }
    }

    #[test]
    fn a_password_is_told_from_a_placeholder() {
        assert_eq!(
            passwords_in("no route to redis://:hunter22@db:6379"),
            ["hunter22"]
        );
        assert_eq!(passwords_in("Server=db;Password=hunter22;"), ["hunter22"]);
        let harmless = "use db://user:password@host or db://me:***@host, not http://host:80/a@b; password=<yours>";
        assert!(passwords_in(harmless).is_empty());
    }
}
