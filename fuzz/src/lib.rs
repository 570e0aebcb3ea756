//! Feeds bytes to the parsers that this project has written itself. The first byte picks one.

// The audit is built as a component alone, so its reader is compiled in.
#[allow(dead_code, reason = "only the reading is fuzzed")]
#[path = "../../plugins/locust-audit/src/files.rs"]
mod files;
#[allow(dead_code, reason = "only the reading is fuzzed")]
#[path = "../../plugins/locust-audit/src/history.rs"]
mod history;
#[path = "../../plugins/locust-audit/src/table.rs"]
mod table;

use cf_integration::fuzz as host;
use cf_integration_sdk::audit::File;

const BASELINE: &str = "# head\nfindings:\n- scenario: a # why\n  check: b\n  name: ''\n  status: FAILURE\n  \
    reason: \"x: y\"\n  flaky: true\npassing:\n  c:\n    d: [E, F] # more\nversions:\n  g: 1.10\n";
const LOCUST: &str = "Type,Name,Request Count,Failure Count,Requests/s,50%,95%,99%,Max Response \
    Time\n\
    POST,tools/call,2,1,1.5,1,2,N/A,3\n,Aggregated,2,1,1.5,1,2,3,3\n\x0c\
    Timestamp,Type,Name,Total Request Count,Total Failure Count,50%,95%,99%\n\
    1,,Aggregated,0,0,1,1,1\n3,,Aggregated,2,1,1,1,1\n\x0cName,Error,Occurrences\na,\"b,c\",1\n\x0cMessage,Traceback\n";

const CLIENT_FILE: &str = r#"{"inputs": [{"id": "a", "default": "b"}], // c
"servers": {"d": {"command": "${userHome}/e", "args": ["${input:a}", 1], "env": {"F": "${G:-h}"}}}}"#;
const TOOL_SCHEMA: &str = r##"{"type": "object", "required": ["a"], "properties": {
"a": {"type": "string", "pattern": "^[a-c]{2,}-[0-9]+$", "maxLength": 9},
"b": {"type": "array", "minItems": 1, "uniqueItems": true, "items": {"$ref": "#"}},
"c": {"anyOf": [{"type": "number", "exclusiveMinimum": 1.5, "multipleOf": 3}, {"enum": [null, "d"]}]}}}"##;
const SERVER_OUTPUT: &str = r#"{"jsonrpc":"2.0","method":"a","params":{"progressToken":1,"_meta":{"io.modelcontextprotocol/subscriptionId":"1"}}}
{"jsonrpc":"2.0","id":"1","result":{}}
{"jsonrpc":"2.0","id":null,"error":{}}"#;

enum Parser {
    Text(fn(&str)),
    Bytes(fn(&[u8])),
}

/// Each with a sound input to start from.
const PARSERS: [(Parser, &str); 14] = [
    (
        Parser::Text(host::env_file),
        "# c\nexport A = 'b # c' # d\r\nB=\"e\"\n",
    ),
    (Parser::Text(host::baseline), BASELINE),
    (
        Parser::Text(host::comments),
        "# a\nserver:\n  - b # c\n  # d\n  - e:f\nplugins: {g: {h: [1, 'i']}}\n",
    ),
    (
        Parser::Text(host::scenario_file),
        include_str!("../../host/packs/streams.yml"),
    ),
    (
        Parser::Text(host::matcher),
        r#"[{"a":{"$any_order":[{"name":"b"},{"$pattern":"c+"}],"$length":2}},{"a":["c",{"name":"b"}]}]"#,
    ),
    (
        Parser::Bytes(host::event_stream),
        "id: 0\r\nretry: 9\ndata:\n\n: c\nevent: message\ndata: {\"jsonrpc\":\"2.0\",\ndata: \
         \"id\":1,\"result\":{}}\n\n",
    ),
    (
        Parser::Bytes(host::component),
        "\0asm\r\0\x01\0\0\x44\x17cf-integration-manifest{\"name\":\"a\",\"version\":\"1.0.0\",\"kind\":\"lane\"}",
    ),
    (Parser::Text(host::short_text), "1m30s\n ::a ##[b]"),
    (Parser::Text(locust_files), LOCUST),
    (Parser::Text(host::client_file), CLIENT_FILE),
    (Parser::Text(host::csv_data), "Id; Title\n1; a,b\n\n2; c\n"),
    (Parser::Text(host::tool_schema), TOOL_SCHEMA),
    (Parser::Text(host::variables), "a ${b} $${c} $d ${"),
    (Parser::Bytes(host::server_output), SERVER_OUTPUT),
];

pub fn seeds() -> Vec<Vec<u8>> {
    (0..)
        .zip(PARSERS)
        .map(|(number, (_, seed))| [&[number], seed.as_bytes()].concat())
        .collect()
}

pub fn feed(input: &[u8]) {
    let Some((number, bytes)) = input.split_first() else {
        return;
    };
    match (PARSERS.get(usize::from(*number)), str::from_utf8(bytes)) {
        (Some((Parser::Bytes(parse), _)), _) => parse(bytes),
        (Some((Parser::Text(parse), _)), Ok(text)) => parse(text),
        _ => {}
    }
}

/// The four CSV files, with a form feed between them.
fn locust_files(text: &str) {
    let names = ["stats", "stats_history", "failures", "exceptions"];
    let file = |(name, content): (&str, &str)| File {
        name: format!("locust_{name}.csv"),
        content: content.into(),
    };
    let files: Vec<_> = names
        .into_iter()
        .zip(text.split('\x0c'))
        .map(file)
        .collect();
    if let Ok(contents) = files::Contents::read(&files, None) {
        let total = contents.figures.total;
        assert!(total.failures <= total.requests && contents.good_tool_calls <= total.requests);
    }
}

#[cfg(test)]
mod tests {
    use rand::rngs::StdRng;
    use rand::{RngExt, SeedableRng};

    #[test]
    fn seeds_with_a_piece_moved_break_no_rule() {
        let mut random = StdRng::seed_from_u64(1);
        for seed in super::seeds() {
            for _ in 0..100 {
                let [from, to] = [(); 2].map(|()| random.random_range(1..seed.len()));
                let mut input = seed.clone();
                let length = random.random_range(0..4);
                let piece = &seed[from..seed.len().min(from + length)];
                input.splice(to..=to, piece.iter().copied());
                super::feed(&input);
            }
        }
    }
}
