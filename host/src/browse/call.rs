//! One request by hand, with what the server says meanwhile.

use serde_json::{Map, Value, json};
use wire::{Event, Outcome, Session, policy, redact, survey};

use super::show::show_result;
use super::{Catalog, Kind};
use crate::error::{Error, Exit, Result, usage};
use crate::output::text::{self, printable};
use crate::output::{Format, json, progress};

const MESSAGE_LIMIT: usize = 2000;

pub struct Call<'a> {
    pub name: &'a str,
    /// With it, the name need not be listed.
    pub kind: Option<Kind>,
    pub arguments: Option<Map<String, Value>>,
    pub format: Format,
}

/// Prints the result. An error of the server's has exit code 1.
pub async fn call(session: &mut Session, mut catalog: Catalog, call: Call<'_>) -> Result<()> {
    let (kind, name) = resolve(session, &mut catalog, &call).await?;
    let (method, mut params) = request(kind, &name, call.arguments)?;
    params["_meta"] = json!({ "progressToken": "cf-integration" });
    session.follow(show_event);
    if survey::declares(&catalog.greeting, "/logging") {
        ask_for_logs(session, &mut params).await;
    }

    let failed = |message: String| Error::new(Exit::Failed, message);
    let exchange = match session.request(method, params).await {
        Ok(exchange) => exchange,
        Err(fault) => {
            let finding =
                policy::as_finding(fault, &session.endpoint, &session.conversation.revision)
                    .await?;
            let error = failed(finding.to_string());
            return Err(Error {
                hint: finding.hint,
                ..error
            });
        }
    };
    let result = exchange.reply.result();
    match (call.format, &result, &exchange.outcome) {
        (Format::Json, Some(result), _) => text::print(&json::safe(result))?,
        (Format::Json, None, Ok(Outcome::Error(error))) => {
            let error = json!({ "code": error.code, "message": error.message, "data": error.data });
            text::print(&json::safe(&json!({ "error": error })))?;
        }
        (Format::Human, Some(result), _) => text::print(&show_result(result))?,
        _ => {}
    }
    match &exchange.outcome {
        Ok(Outcome::Success(_)) => Ok(()),
        Ok(Outcome::ToolError(_)) => Err(failed(format!("the tool `{name}` reported an error"))),
        Ok(Outcome::InputRequired(_)) => Err(failed("the server asks for input".into())
            .hint("a scenario with `answers` can give it")),
        Ok(_) | Err(_) => Err(failed(format!("{method} failed: {}", exchange.summary()))),
    }
}

/// The kind, and the name by which it is asked for.
async fn resolve(
    session: &mut Session,
    catalog: &mut Catalog,
    call: &Call<'_>,
) -> Result<(Kind, String)> {
    // What a template stands for is in no list.
    let is_uri = call.name.contains("://");
    if is_uri && call.kind.is_none_or(|kind| kind == Kind::Resource) {
        return Ok((Kind::Resource, call.name.into()));
    }
    let kinds = call
        .kind
        .map_or(vec![Kind::Tool, Kind::Prompt, Kind::Resource], |kind| {
            vec![kind]
        });
    match (catalog.search(session, &kinds, call.name).await?, call.kind) {
        (Some((kind, item)), _) => {
            Ok((kind, kind.list().name_of(&item).unwrap_or(call.name).into()))
        }
        (None, Some(kind)) => Ok((kind, call.name.into())),
        (None, None) => Err(catalog.unknown(call.name)),
    }
}

fn request(
    kind: Kind,
    name: &str,
    arguments: Option<Map<String, Value>>,
) -> Result<(&'static str, Value)> {
    let method = match kind {
        Kind::Tool => "tools/call",
        Kind::Prompt => "prompts/get",
        Kind::Resource | Kind::Template if arguments.is_some() => {
            return Err(usage!("a resource takes no --args").hint("put the values into its URI"));
        }
        Kind::Resource | Kind::Template => return Ok(("resources/read", json!({ "uri": name }))),
    };
    Ok((
        method,
        json!({ "name": name, "arguments": arguments.unwrap_or_default() }),
    ))
}

async fn ask_for_logs(session: &mut Session, params: &mut Value) {
    if session.conversation.revision.is_stateless() {
        params["_meta"]["io.modelcontextprotocol/logLevel"] = "debug".into();
    } else {
        // No level is set, since on some gateways that is everyone's. All logs come without one.
        session.listen().await;
    }
}

fn show_event(event: &Event) {
    let message: Value = event.data.parse().unwrap_or_default();
    let params = &message["params"];
    let words = |value: &Value| {
        value
            .as_str()
            .map_or_else(|| value.to_string(), String::from)
    };
    let line = match message["method"].as_str() {
        Some("notifications/progress") => {
            let total = params
                .get("total")
                .map(|total| format!(" of {total}"))
                .unwrap_or_default();
            let text = params["message"].as_str().unwrap_or_default();
            format!("progress: {}{total} {text}", params["progress"])
        }
        Some("notifications/message") => format!(
            "log {}: {}",
            words(&params["level"]),
            words(&params["data"])
        ),
        Some(method) if message.get("id").is_some() => format!("the server asks for {method}"),
        Some(method) => method.into(),
        None => return,
    };
    progress::line(format_args!(
        "{}",
        printable(&redact::excerpt(line.trim_end(), MESSAGE_LIMIT))
    ));
}
