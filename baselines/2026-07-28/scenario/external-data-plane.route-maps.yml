findings:
- scenario: access/malformed-token
  check: step-1
  name: ""
  status: FAILURE
  fault: "JSON-RPC error -32603: Routing problem... backend unavailable"
- scenario: access/no-token
  check: step-1
  name: ""
  status: FAILURE
  fault: "JSON-RPC error -32603: Routing problem... backend unavailable"
- scenario: access/revoked-token
  check: step-1
  name: ""
  status: FAILURE
  fault: "JSON-RPC error -32603: Routing problem... backend unavailable"
- scenario: access/token-for-another-server
  check: step-1
  name: ""
  status: FAILURE
  fault: "JSON-RPC error -32603: Routing problem... backend unavailable"
- scenario: access/token-without-the-execute-permission
  check: step-1
  name: ""
  status: FAILURE
  fault: "JSON-RPC error -32603: Routing problem... backend unavailable"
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
- scenario: auth/refuses-a-token-for-another-audience
  check: step-1
  name: ""
  status: FAILURE
  fault: /http_status is 400
- scenario: catalogs/completes-an-argument
  check: step-1
  name: ""
  status: FAILURE
  fault: "JSON-RPC error -32603: Routing problem... backend unavailable"
- scenario: catalogs/structured-content-is-exact
  check: step-1
  name: ""
  status: FAILURE
  fault: "JSON-RPC error -32603: Routing problem... backend unavailable"
- scenario: catalogs/text-comes-back-whole
  check: step-1
  name: ""
  status: FAILURE
  fault: "JSON-RPC error -32603: Routing problem... backend unavailable"
- scenario: faults/a-cancellation-arrives
  check: step-3
  name: ""
  status: FAILURE
  fault: /result/requests does not match $contains {"method":"tools/call"}
- scenario: faults/a-frozen-call-blocks-no-other
  check: step-3
  name: ""
  status: FAILURE
  fault: /result/requests does not match $contains {"method":"tools/call"}
- scenario: faults/keeps-the-session-after-a-fault
  check: step-3
  name: ""
  status: FAILURE
  fault: /result/requests does not match $contains {"method":"tools/call"}
- scenario: faults/recovers-from-an-outage
  check: step-6
  name: ""
  status: FAILURE
  fault: "JSON-RPC error -32603: Routing problem... backend unavailable"
- scenario: faults/reports-a-backends-http-500
  check: step-3
  name: ""
  status: FAILURE
  fault: /result/requests does not match $contains {"method":"tools/call"}
- scenario: faults/reports-a-cut-stream
  check: step-3
  name: ""
  status: FAILURE
  fault: /result/requests does not match $contains {"method":"tools/call"}
- scenario: faults/reports-a-dropped-connection
  check: step-3
  name: ""
  status: FAILURE
  fault: /result/requests does not match $contains {"method":"tools/call"}
- scenario: faults/reports-a-wrong-id
  check: step-3
  name: ""
  status: FAILURE
  fault: /result/requests does not match $contains {"method":"tools/call"}
- scenario: faults/reports-garbage
  check: step-3
  name: ""
  status: FAILURE
  fault: /result/requests does not match $contains {"method":"tools/call"}
- scenario: faults/runs-a-tool-at-most-once
  check: step-3
  name: ""
  status: FAILURE
  fault: /result/requests does not match $contains {"method":"tools/call"}
- scenario: faults/waits-for-a-slow-backend
  check: step-2
  name: ""
  status: FAILURE
  fault: "JSON-RPC error -32603: Routing problem... backend unavailable"
- scenario: http/grants-no-cors-to-strangers
  check: step-1
  name: ""
  status: WARNING
  fault: /headers/access-control-allow-origin is "<star>"
- scenario: isolation/a-private-resource-stays-private
  check: step-1
  name: ""
  status: FAILURE
  fault: "JSON-RPC error -32603: Routing problem... backend unavailable"
- scenario: isolation/a-tools-result-stays-private
  check: step-1
  name: ""
  status: FAILURE
  fault: "JSON-RPC error -32603: Routing problem... backend unavailable"
- scenario: isolation/each-call-gets-its-own-progress
  check: step-1
  name: ""
  status: FAILURE
  fault: "JSON-RPC error -32603: Routing problem... backend unavailable"
- scenario: isolation/each-call-gets-its-own-reply
  check: step-2
  name: ""
  status: FAILURE
  fault: "JSON-RPC error -32603: Routing problem... backend unavailable"
- scenario: isolation/keeps-the-clients-credential
  check: step-1
  name: ""
  status: FAILURE
  fault: "JSON-RPC error -32603: Routing problem... backend unavailable"
- scenario: lifecycle/passes-a-cancellation-on
  check: step-1
  name: ""
  status: FAILURE
  fault: "JSON-RPC error -32603: Routing problem... backend unavailable"
- scenario: routing/arguments-arrive-unchanged
  check: step-1
  name: ""
  status: FAILURE
  fault: "JSON-RPC error -32603: Routing problem... backend unavailable"
- scenario: routing/streams-are-not-held-back
  check: step-2
  name: ""
  status: WARNING
  fault: "JSON-RPC error -32603: Routing problem... backend unavailable"
- scenario: streams/input-without-a-session
  check: step-1
  name: ""
  status: FAILURE
  fault: "JSON-RPC error -32603: Routing problem... backend unavailable"
- scenario: streams/no-progress-unless-asked-for
  check: step-1
  name: ""
  status: FAILURE
  fault: "JSON-RPC error -32603: Routing problem... backend unavailable"
- scenario: streams/progress-arrives-in-order
  check: step-1
  name: ""
  status: FAILURE
  fault: "JSON-RPC error -32603: Routing problem... backend unavailable"
passing:
  auth/refuses-a-made-up-token:
    steps: [""]
  auth/refuses-a-tampered-token:
    steps: [""]
  auth/refuses-an-unsigned-token:
    steps: [""]
  catalogs/an-unknown-prompt-is-refused:
    steps: [""]
  catalogs/an-unknown-resource-is-32602:
    steps: [""]
  catalogs/an-unknown-resource-is-refused:
    steps: [""]
  catalogs/an-unknown-tool-is-refused:
    steps: [""]
  faults/a-frozen-backend-blocks-no-other:
    steps: [""]
  http/ignores-forged-forwarding-headers:
    steps: [""]
  http/refuses-a-foreign-host:
    steps: [""]
  http/refuses-a-foreign-origin:
    steps: [""]
  lifecycle/lists-its-versions:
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
  requests/answers-a-bad-completion-request:
    steps: [""]
  requests/answers-a-bad-prompt-request:
    steps: [""]
  requests/answers-a-bad-resource-request:
    steps: [""]
  requests/answers-a-bad-tool-call:
    steps: [""]
  requests/survives-a-broken-envelope:
    steps: [""]
  requests/survives-params-of-the-wrong-type:
    steps: [""]
  requests/survives-text-that-is-no-message:
    steps: [""]
  routing/each-call-reaches-its-backend:
    steps: [""]
  routing/runs-only-the-virtual-servers-tools:
    steps: [""]
versions:
  control-plane: "1.1.0"
  dataplane: sha256:d4f653560153736075d581d5a72430ad4ff0a7ff4cf9294ac5ff61d8c42097a3
  fixture: cf-integration 0.1.0
  variant: route-maps
