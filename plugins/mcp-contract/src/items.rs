//! What a caller of one tool, prompt or resource has lost.

use cf_integration_sdk::Value;
use cf_integration_sdk::contract::ItemKind;

use crate::loss::Side;
use crate::schemas;

pub fn losses(kind: ItemKind, old: &Value, new: &Value) -> Vec<String> {
    match kind {
        ItemKind::Tool => of_tool(old, new),
        ItemKind::Prompt => of_prompt(old, new),
        ItemKind::Resource | ItemKind::Template => of_resource(old, new),
    }
}

fn of_tool(old: &Value, new: &Value) -> Vec<String> {
    let mut losses = schemas::losses(Side::Input, &old["inputSchema"], &new["inputSchema"]);
    match (&old["outputSchema"], &new["outputSchema"]) {
        (Value::Null, _) => {}
        (_, Value::Null) => {
            losses.push("its output is no longer promised: it has no outputSchema".into())
        }
        (old, new) => losses.extend(schemas::losses(Side::Output, old, new)),
    }

    let kept = promises(new);
    if let Some(promise) = promises(old).iter().find(|promise| !kept.contains(promise)) {
        losses.push(format!("it is no longer {promise}"));
    }
    let needs_task = |tool: &Value| tool["execution"]["taskSupport"] == "required";
    if needs_task(new) && !needs_task(old) {
        losses.push("it can now be called only as a task".into());
    }
    losses
}

/// What lets a client call it without asking, or call it again. The strongest comes first.
fn promises(tool: &Value) -> Vec<&'static str> {
    let hints = &tool["annotations"];
    let is_read_only = hints["readOnlyHint"] == true;
    let mut promises = Vec::new();
    if is_read_only {
        promises.push("read-only");
    }
    if is_read_only || hints["destructiveHint"] == false {
        promises.push("non-destructive");
    }
    if is_read_only || hints["idempotentHint"] == true {
        promises.push("idempotent");
    }
    promises
}

fn of_prompt(old: &Value, new: &Value) -> Vec<String> {
    let mut losses = Vec::new();
    for argument in arguments(old) {
        if namesake(new, argument).is_none() {
            losses.push(format!("the argument {} is removed", argument["name"]));
        }
    }
    let is_required = |argument: &Value| argument["required"] == true;
    for argument in arguments(new) {
        if is_required(argument) && !namesake(old, argument).is_some_and(is_required) {
            losses.push(format!("the argument {} is now required", argument["name"]));
        }
    }
    losses
}

fn arguments(prompt: &Value) -> &[Value] {
    prompt["arguments"].as_array().map_or(&[], Vec::as_slice)
}

fn namesake<'a>(prompt: &'a Value, argument: &Value) -> Option<&'a Value> {
    arguments(prompt)
        .iter()
        .find(|own| own["name"] == argument["name"])
}

fn of_resource(old: &Value, new: &Value) -> Vec<String> {
    let promised = &old["mimeType"];
    if promised.is_null() || *promised == new["mimeType"] {
        return Vec::new();
    }
    vec![format!("its mimeType is no longer {promised}")]
}
