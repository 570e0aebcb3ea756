# Each part of a request is left out, or given the wrong type. No tool, prompt or resource that exists is named.
# Some SDKs drop a broken envelope in silence, so after one the server need only live.
definitions:
  rule: &rule https://modelcontextprotocol.io/specification/${revision}/basic
  answered: &answered { expect: { status: answered } }
  alive: &alive { name: the server still answers, op: Ping, <<: *answered }
  id: &id cf-integration-broken
  absent: &absent cf_integration_absent
scenarios:
  - name: answers-a-bad-tool-call
    description: A call whose name or arguments are missing or of the wrong type gets an answer.
    rule: *rule
    requires: { capabilities: [tools] }
    steps:
      - { op: RawMessage, input: { body: { jsonrpc: "2.0", id: 1001, method: tools/call } }, <<: *answered }
      - { op: ToolsCall, input: { arguments: {} }, <<: *answered }
      - { op: ToolsCall, input: { name: 1, arguments: {} }, <<: *answered }
      - { op: ToolsCall, input: { name: [], arguments: {} }, <<: *answered }
      - { op: ToolsCall, input: { name: *absent }, <<: *answered }
      - { op: ToolsCall, input: { name: *absent, arguments: text }, <<: *answered }
      - { op: ToolsCall, input: { name: *absent, arguments: null }, <<: *answered }

  - name: answers-a-bad-cursor
    description: A list whose cursor is no text gets an answer.
    rule: *rule
    requires: { capabilities: [tools] }
    steps:
      - { op: ToolsList, input: { cursor: 1 }, <<: *answered }
      - { op: ToolsList, input: { cursor: {} }, <<: *answered }

  - name: answers-a-bad-prompt-request
    description: The same for a prompt's name and arguments.
    rule: *rule
    requires: { capabilities: [prompts] }
    steps:
      - { op: RawMessage, input: { body: { jsonrpc: "2.0", id: 1001, method: prompts/get } }, <<: *answered }
      - { op: PromptsGet, <<: *answered }
      - { op: PromptsGet, input: { name: 1 }, <<: *answered }
      - { op: PromptsGet, input: { name: *absent, arguments: text }, <<: *answered }
      - { op: PromptsGet, input: { name: *absent, arguments: { a: 1 } }, <<: *answered }

  - name: answers-a-bad-resource-request
    description: The same for a resource's URI.
    rule: *rule
    requires: { capabilities: [resources] }
    steps:
      - { op: RawMessage, input: { body: { jsonrpc: "2.0", id: 1001, method: resources/read } }, <<: *answered }
      - { op: ResourcesRead, <<: *answered }
      - { op: ResourcesRead, input: { uri: 1 }, <<: *answered }
      - { op: ResourcesRead, input: { uri: cf integration absent }, <<: *answered }

  - name: answers-a-bad-completion-request
    description: The same for what a completion refers to, and for its argument.
    rule: *rule
    requires: { capabilities: [completions] }
    steps:
      - { op: completion/complete, input: { argument: { name: a, value: b } }, <<: *answered }
      - { op: completion/complete, input: { ref: { type: ref/prompt, name: *absent } }, <<: *answered }
      - { op: completion/complete, input: { ref: text, argument: 1 }, <<: *answered }

  - name: answers-a-bad-log-level
    description: The same for a level of logging.
    rule: *rule
    requires: { era: legacy, capabilities: [logging] }
    steps:
      - { op: logging/setLevel, <<: *answered }
      - { op: logging/setLevel, input: { level: 1 }, <<: *answered }

  - name: survives-text-that-is-no-message
    description: The server goes on after text that is not JSON, or not an object.
    rule: *rule
    steps:
      - { op: RawMessage, input: { body: '{"jsonrpc":' } }
      - *alive
      - { op: RawMessage, input: { body: "null" } }
      - *alive
      - { op: RawMessage, input: { body: [] } }
      - *alive

  - name: survives-a-broken-envelope
    description: The server goes on after a request whose version, id or method is missing or of the wrong type.
    rule: *rule
    steps:
      - { op: RawMessage, input: { body: { id: *id, method: ping } } }
      - *alive
      - { op: RawMessage, input: { body: { jsonrpc: 2, id: *id, method: ping } } }
      - *alive
      - { op: RawMessage, input: { body: { jsonrpc: "2.0", method: ping } } }
      - *alive
      - { op: RawMessage, input: { body: { jsonrpc: "2.0", id: {}, method: ping } } }
      - *alive
      - { op: RawMessage, input: { body: { jsonrpc: "2.0", id: *id } } }
      - *alive
      - { op: RawMessage, input: { body: { jsonrpc: "2.0", id: *id, method: 1 } } }
      - *alive

  - name: survives-params-of-the-wrong-type
    description: The server goes on after `params` or `_meta` that is no object.
    rule: *rule
    steps:
      - { op: RawMessage, input: { body: { jsonrpc: "2.0", id: *id, method: tools/call, params: text } } }
      - *alive
      - { op: RawMessage, input: { body: { jsonrpc: "2.0", id: *id, method: tools/call, params: [] } } }
      - *alive
      - { op: RawMessage, input: { body: { jsonrpc: "2.0", id: *id, method: ping, params: { _meta: 1 } } } }
      - *alive

  - name: answers-a-bad-handshake
    description: An initialize without its parts, or with parts of the wrong type, gets an answer.
    rule: *rule
    requires: { era: legacy }
    steps:
      - { op: Initialize, <<: *answered }
      - { op: Initialize, input: { protocolVersion: 1, capabilities: text, clientInfo: [] }, <<: *answered }
