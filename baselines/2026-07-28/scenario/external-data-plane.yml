findings:
- scenario: access/revoked-token
  check: step-2
  name: ""
  status: FAILURE
  fault: /http_status is 200
- scenario: access/token-for-another-server
  check: step-2
  name: ""
  status: FAILURE
  fault: a result
- scenario: access/token-without-the-execute-permission
  check: step-2
  name: ""
  status: FAILURE
  fault: a result
- scenario: auth/challenges-a-request-without-a-token
  check: step-1
  name: ""
  status: WARNING
  fault: /headers/www-authenticate is nothing
- scenario: auth/publishes-its-oauth-metadata
  check: step-7
  name: ""
  status: WARNING
  fault: HTTP 404
- scenario: catalogs/a-bad-cursor-is-refused
  check: step-1
  name: ""
  status: WARNING
  fault: "JSON-RPC error -32603: Routing problem... session id not created"
- scenario: catalogs/a-list-says-how-to-cache-it
  check: step-1
  name: ""
  status: FAILURE
  fault: "JSON-RPC error -32603: Routing problem... session id not created"
- scenario: catalogs/completes-an-argument
  check: step-1
  name: ""
  status: FAILURE
  fault: "JSON-RPC error -32603: Routing problem... session id not created"
- scenario: catalogs/prompts-are-well-formed
  check: step-1
  name: ""
  status: FAILURE
  fault: "JSON-RPC error -32603: Routing problem... session id not created"
- scenario: catalogs/resources-are-well-formed
  check: step-1
  name: ""
  status: FAILURE
  fault: "JSON-RPC error -32603: Routing problem... session id not created"
- scenario: catalogs/tools-are-well-formed
  check: step-1
  name: ""
  status: FAILURE
  fault: "JSON-RPC error -32603: Routing problem... session id not created"
- scenario: streams/input-without-a-session
  check: step-1
  name: ""
  status: FAILURE
  fault: "HTTP 400 with JSON-RPC error -32021: Missing required client capability"
passing:
  access/malformed-token:
    steps: [""]
  access/no-token:
    steps: [""]
  auth/refuses-a-made-up-token:
    steps: [""]
  auth/refuses-a-token-for-another-audience:
    steps: [""]
  catalogs/an-unknown-prompt-is-refused:
    steps: [""]
  catalogs/an-unknown-resource-is-32602:
    steps: [""]
  catalogs/an-unknown-resource-is-refused:
    steps: [""]
  catalogs/an-unknown-tool-is-refused:
    steps: [""]
  catalogs/structured-content-is-exact:
    steps: [""]
  catalogs/text-comes-back-whole:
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
  control-plane: 1.0.7-20260921
  dataplane: sha256:53d9aac7a67bdd57ea81fa9aebd19aa70c574c3709522969038790507b624319
  fixture: cf-integration 0.1.0
