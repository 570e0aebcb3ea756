//! The shape of each method's result, and of the content in it.

use super::shape::Shape::{
    self, All, Amount, Base64, Boolean, ByType, Fraction, Integer, List, Name, Object, OneOf, Text,
    Uri, WhereSet,
};
use super::shape::{optional, required};
use crate::Revision;

const ANY_OBJECT: Shape = Object(&[]);
const ROLE: Shape = OneOf(&["user", "assistant"]);

/// What every result, block of content and item of a list may have.
const WITH_META: Shape = Object(&[optional("_meta", ANY_OBJECT)]);

pub const ERROR: Shape = Object(&[required("code", Integer), required("message", Text)]);

const CACHE_HINTS: Shape = Object(&[
    required("ttlMs", Amount),
    required("cacheScope", OneOf(&["public", "private"])),
]);

pub const INPUT_REQUIRED: Shape = Object(&[
    optional("inputRequests", ANY_OBJECT),
    optional("requestState", Text),
]);

const ANNOTATED: Shape = Object(&[optional(
    "annotations",
    Object(&[
        optional("audience", List(&ROLE)),
        optional("priority", Fraction),
        optional("lastModified", Text),
    ]),
)]);

const ICON: Shape = Object(&[
    required("src", Text),
    optional("mimeType", Text),
    optional("sizes", List(&Text)),
]);

const DESCRIBED: Shape = Object(&[
    optional("title", Text),
    optional("description", Text),
    optional("icons", List(&ICON)),
    optional("_meta", ANY_OBJECT),
]);

const RESOURCE: Shape = All(&[
    Object(&[
        required("uri", Uri),
        required("name", Text),
        optional("mimeType", Text),
        optional("size", Amount),
    ]),
    DESCRIBED,
    ANNOTATED,
]);

const TEMPLATE: Shape = All(&[
    Object(&[
        required("uriTemplate", Text),
        required("name", Text),
        optional("mimeType", Text),
    ]),
    DESCRIBED,
    ANNOTATED,
]);

const PROMPT_ARGUMENT: Shape = All(&[
    Object(&[required("name", Name), optional("required", Boolean)]),
    DESCRIBED,
]);

const PROMPT: Shape = All(&[
    Object(&[
        required("name", Name),
        optional("arguments", List(&PROMPT_ARGUMENT)),
    ]),
    DESCRIBED,
]);

const OBJECT_SCHEMA: Shape = Object(&[
    required("type", OneOf(&["object"])),
    optional("properties", ANY_OBJECT),
    optional("required", List(&Text)),
]);

const TOOL_ANNOTATIONS: Shape = Object(&[
    optional("title", Text),
    optional("readOnlyHint", Boolean),
    optional("destructiveHint", Boolean),
    optional("idempotentHint", Boolean),
    optional("openWorldHint", Boolean),
]);

const TOOL: Shape = All(&[
    Object(&[
        required("name", Name),
        required("inputSchema", OBJECT_SCHEMA),
        optional("outputSchema", ANY_OBJECT),
        optional("annotations", TOOL_ANNOTATIONS),
    ]),
    DESCRIBED,
]);

const CAPABILITY: Shape = Object(&[
    optional("listChanged", Boolean),
    optional("subscribe", Boolean),
]);

const GREETING: Shape = Object(&[
    required(
        "capabilities",
        Object(&[
            optional("tools", CAPABILITY),
            optional("prompts", CAPABILITY),
            optional("resources", CAPABILITY),
            optional("logging", ANY_OBJECT),
            optional("completions", ANY_OBJECT),
            optional("experimental", ANY_OBJECT),
        ]),
    ),
    optional("instructions", Text),
]);

const SERVER_INFO: Shape = All(&[
    Object(&[required("name", Text), required("version", Text)]),
    DESCRIBED,
]);

const INITIALIZE: Shape = All(&[
    Object(&[
        required("protocolVersion", Text),
        required("serverInfo", SERVER_INFO),
    ]),
    GREETING,
]);
const DISCOVER: Shape = All(&[
    Object(&[required("supportedVersions", List(&Text))]),
    GREETING,
]);

const TOOLS: Shape = Object(&[required("tools", List(&TOOL)), optional("nextCursor", Text)]);
const PROMPTS: Shape = Object(&[
    required("prompts", List(&PROMPT)),
    optional("nextCursor", Text),
]);
const RESOURCES: Shape = Object(&[
    required("resources", List(&RESOURCE)),
    optional("nextCursor", Text),
]);
const TEMPLATES: Shape = Object(&[
    required("resourceTemplates", List(&TEMPLATE)),
    optional("nextCursor", Text),
]);

const RESOURCE_CONTENTS: Shape = All(&[
    Object(&[required("uri", Uri), optional("mimeType", Text)]),
    WhereSet {
        field: "blob",
        then: &Object(&[required("blob", Base64)]),
        otherwise: &Object(&[required("text", Text)]),
    },
    WITH_META,
]);

const MEDIA: Shape = Object(&[required("data", Base64), required("mimeType", Text)]);

const CONTENT: Shape = All(&[
    ByType(&[
        ("text", Object(&[required("text", Text)])),
        ("image", MEDIA),
        ("audio", MEDIA),
        (
            "resource",
            Object(&[required("resource", RESOURCE_CONTENTS)]),
        ),
        ("resource_link", RESOURCE),
    ]),
    ANNOTATED,
    WITH_META,
]);

const TOOL_RESULT: Shape = Object(&[
    required("content", List(&CONTENT)),
    optional("isError", Boolean),
]);
const READ_RESULT: Shape = Object(&[required("contents", List(&RESOURCE_CONTENTS))]);
const PROMPT_MESSAGE: Shape = Object(&[required("role", ROLE), required("content", CONTENT)]);
const PROMPT_RESULT: Shape = Object(&[
    required("messages", List(&PROMPT_MESSAGE)),
    optional("description", Text),
]);
const COMPLETION: Shape = Object(&[required(
    "completion",
    Object(&[
        required("values", List(&Text)),
        optional("total", Amount),
        optional("hasMore", Boolean),
    ]),
)]);

/// Before 2026-07-28, structured output is always an object.
const TOOLS_WITH_OBJECT_OUTPUT: Shape = Object(&[required(
    "tools",
    List(&Object(&[optional("outputSchema", OBJECT_SCHEMA)])),
)]);
const OBJECT_OUTPUT: Shape = Object(&[optional("structuredContent", ANY_OBJECT)]);

/// A client of an older revision cannot read the kinds of content that came later.
const MARCH_2025_CONTENT: Shape = Object(&[required(
    "type",
    OneOf(&["text", "image", "audio", "resource"]),
)]);
const FIRST_CONTENT: Shape = Object(&[required("type", OneOf(&["text", "image", "resource"]))]);
const MARCH_2025_CALL: Shape = Object(&[required("content", List(&MARCH_2025_CONTENT))]);
const FIRST_CALL: Shape = Object(&[required("content", List(&FIRST_CONTENT))]);
const MARCH_2025_PROMPT: Shape = Object(&[required(
    "messages",
    List(&Object(&[required("content", MARCH_2025_CONTENT)])),
)]);
const FIRST_PROMPT: Shape = Object(&[required(
    "messages",
    List(&Object(&[required("content", FIRST_CONTENT)])),
)]);

/// What holds for a result of any kind.
pub fn common(method: &str, revision: &Revision) -> [&'static Shape; 2] {
    const NOT_NEEDED: Shape = Object(&[optional("resultType", OneOf(&["complete"]))]);
    const COMPLETE: Shape = Object(&[required("resultType", OneOf(&["complete"]))]);
    const EITHER: Shape = Object(&[required(
        "resultType",
        OneOf(&["complete", "input_required"]),
    )]);
    let result_type = match method {
        _ if !revision.is_stateless() => &NOT_NEEDED,
        "tools/call" | "prompts/get" | "resources/read" => &EITHER,
        _ => &COMPLETE,
    };
    [&WITH_META, result_type]
}

/// What holds for a complete result.
pub fn complete(method: &str, revision: &Revision) -> [&'static Shape; 2] {
    let in_revision = match (method, revision.is_stateless()) {
        ("tools/call", _) if revision.is_before(Revision::MARCH_2025) => &FIRST_CALL,
        ("prompts/get", _) if revision.is_before(Revision::MARCH_2025) => &FIRST_PROMPT,
        ("tools/call", _) if revision.is_before(Revision::JUNE_2025) => &MARCH_2025_CALL,
        ("prompts/get", _) if revision.is_before(Revision::JUNE_2025) => &MARCH_2025_PROMPT,
        _ if revision.is_before(Revision::JUNE_2025) => &ANY_OBJECT,
        ("tools/list", false) => &TOOLS_WITH_OBJECT_OUTPUT,
        ("tools/call", false) => &OBJECT_OUTPUT,
        (
            "server/discover"
            | "tools/list"
            | "prompts/list"
            | "resources/list"
            | "resources/templates/list"
            | "resources/read",
            true,
        ) => &CACHE_HINTS,
        _ => &ANY_OBJECT,
    };
    [of(method), in_revision]
}

/// A method that the specification does not have may give any object.
fn of(method: &str) -> &'static Shape {
    match method {
        "initialize" => &INITIALIZE,
        "server/discover" => &DISCOVER,
        "tools/list" => &TOOLS,
        "prompts/list" => &PROMPTS,
        "resources/list" => &RESOURCES,
        "resources/templates/list" => &TEMPLATES,
        "tools/call" => &TOOL_RESULT,
        "resources/read" => &READ_RESULT,
        "prompts/get" => &PROMPT_RESULT,
        "completion/complete" => &COMPLETION,
        _ => &ANY_OBJECT,
    }
}
