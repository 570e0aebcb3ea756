findings:
- scenario: access/token-for-another-server
  check: step-2
  name: ""
  status: FAILURE
  fault: a result
- scenario: access/token-without-the-execute-permission
  check: step-2
  name: ""
  status: FAILURE
  fault: "JSON-RPC error -32603: Internal server error"
- scenario: auth/publishes-its-oauth-metadata
  check: step-7
  name: ""
  status: WARNING
  fault: HTTP 404
- scenario: streams/input-without-a-session
  check: step-1
  name: ""
  status: FAILURE
  fault: "a tool error: MCP server error: Missing required client capability"
passing:
  access/malformed-token:
    steps: [""]
  access/no-token:
    steps: [""]
  access/revoked-token:
    steps: [""]
  auth/challenges-a-request-without-a-token:
    steps: [""]
  auth/refuses-a-made-up-token:
    steps: [""]
  auth/refuses-a-token-for-another-audience:
    steps: [""]
  catalogs/a-list-says-how-to-cache-it:
    steps: [""]
  catalogs/an-unknown-prompt-is-refused:
    steps: [""]
  catalogs/an-unknown-resource-is-32602:
    steps: [""]
  catalogs/an-unknown-resource-is-refused:
    steps: [""]
  catalogs/an-unknown-tool-is-refused:
    steps: [""]
  catalogs/completes-an-argument:
    steps: [""]
  catalogs/prompts-are-well-formed:
    steps: [""]
  catalogs/resources-are-well-formed:
    steps: [""]
  catalogs/structured-content-is-exact:
    steps: [""]
  catalogs/text-comes-back-whole:
    steps: [""]
  catalogs/tools-are-well-formed:
    steps: [""]
  http/grants-no-cors-to-strangers:
    steps: [""]
  http/ignores-forged-forwarding-headers:
    steps: [""]
  http/refuses-a-foreign-host:
    steps: [""]
  http/refuses-a-foreign-origin:
    steps: [""]
  lifecycle/lists-its-versions:
    steps: [""]
  lifecycle/passes-a-cancellation-on:
    steps: [""]
  lifecycle/refuses-a-header-that-contradicts-the-body:
    steps: [""]
  lifecycle/refuses-an-unknown-version:
    steps: [""]
  lifecycle/refuses-malformed-json:
    steps: [""]
  lifecycle/unknown-method-is-32601:
    steps: [""]
  lifecycle/unknown-method-is-404:
    steps: [""]
  streams/no-progress-unless-asked-for:
    steps: [""]
  streams/progress-arrives-in-order:
    steps: [""]
versions:
  control-plane: "1.1.0"
  fixture: cf-integration 0.1.0
