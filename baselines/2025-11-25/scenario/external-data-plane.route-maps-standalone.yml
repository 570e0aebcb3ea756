findings:
- scenario: auth/challenges-a-request-without-a-token
  check: step-1
  name: ""
  status: WARNING
  fault: /headers/www-authenticate is nothing
- scenario: auth/keeps-a-session-to-its-user
  check: step-1
  name: ""
  status: FAILURE
  fault: /http_status is 200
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
- scenario: faults/reports-a-wrong-id
  check: step-2
  name: ""
  status: FAILURE
  fault: timed out
- scenario: http/grants-no-cors-to-strangers
  check: step-1
  name: ""
  status: WARNING
  fault: /headers/access-control-allow-origin is "<star>"
- scenario: lifecycle/demands-the-session-id
  check: step-1
  name: ""
  status: WARNING
  fault: /http_status is 422
- scenario: streams/elicitation-in-a-session
  check: step-1
  name: ""
  status: FAILURE
  fault: "a tool error: The client has not declared support for \"elicitation/create\"."
- scenario: streams/logs-arrive
  check: step-1
  name: ""
  status: FAILURE
  fault: "JSON-RPC error -32601: logging/setLevel"
- scenario: streams/roots-in-a-session
  check: step-1
  name: ""
  status: FAILURE
  fault: "a tool error: The client has not declared support for \"roots/list\"."
- scenario: streams/sampling-in-a-session
  check: step-1
  name: ""
  status: FAILURE
  fault: "a tool error: The client has not declared support for \"sampling/createMessage\"."
passing:
  access/malformed-token:
    steps: [""]
  access/no-token:
    steps: [""]
  auth/refuses-a-made-up-token:
    steps: [""]
  auth/refuses-a-tampered-token:
    steps: [""]
  auth/refuses-an-unsigned-token:
    steps: [""]
  catalogs/an-unknown-prompt-is-refused:
    steps: [""]
  catalogs/an-unknown-resource-is-refused:
    steps: [""]
  catalogs/an-unknown-tool-is-refused:
    steps: [""]
  catalogs/completes-an-argument:
    steps: [""]
  catalogs/structured-content-is-exact:
    steps: [""]
  catalogs/text-comes-back-whole:
    steps: [""]
  faults/a-cancellation-arrives:
    steps: [""]
  faults/a-frozen-backend-blocks-no-other:
    steps: [""]
  faults/a-frozen-call-blocks-no-other:
    steps: [""]
  faults/keeps-the-session-after-a-fault:
    steps: [""]
  faults/recovers-from-an-outage:
    steps: [""]
  faults/reports-a-backends-http-500:
    steps: [""]
  faults/reports-a-cut-stream:
    steps: [""]
  faults/reports-a-dropped-connection:
    steps: [""]
  faults/reports-garbage:
    steps: [""]
  faults/runs-a-tool-at-most-once:
    steps: [""]
  faults/survives-a-backends-restart:
    steps: [""]
  faults/waits-for-a-slow-backend:
    steps: [""]
  http/ignores-forged-forwarding-headers:
    steps: [""]
  http/refuses-a-foreign-host:
    steps: [""]
  http/refuses-a-foreign-origin:
    steps: [""]
  isolation/a-tools-result-stays-private:
    steps: [""]
  isolation/each-call-gets-its-own-progress:
    steps: [""]
  isolation/each-call-gets-its-own-reply:
    steps: [""]
  isolation/keeps-the-clients-credential:
    steps: [""]
  lifecycle/accepts-a-notification:
    steps: [""]
  lifecycle/agrees-on-a-known-version:
    steps: [""]
  lifecycle/answers-404-for-an-unknown-session:
    steps: [""]
  lifecycle/ends-a-session:
    steps: [""]
  lifecycle/offers-its-own-version-for-an-unknown-one:
    steps: [""]
  lifecycle/passes-a-cancellation-on:
    steps: [""]
  lifecycle/refuses-a-bad-version-header:
    steps: [""]
  lifecycle/refuses-malformed-json:
    steps: [""]
  lifecycle/survives-a-stray-cancellation:
    steps: [""]
  lifecycle/unknown-method-is-32601:
    steps: [""]
  requests/answers-a-bad-completion-request:
    steps: [""]
  requests/answers-a-bad-handshake:
    steps: [""]
  requests/answers-a-bad-log-level:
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
  routing/arguments-arrive-unchanged:
    steps: [""]
  routing/each-call-reaches-its-backend:
    steps: [""]
  routing/runs-only-the-virtual-servers-tools:
    steps: [""]
  routing/streams-are-not-held-back:
    steps: [""]
  streams/no-progress-unless-asked-for:
    steps: [""]
  streams/progress-arrives-in-order:
    steps: [""]
versions:
  dataplane: sha256:d4f653560153736075d581d5a72430ad4ff0a7ff4cf9294ac5ff61d8c42097a3
  fixture: cf-integration 0.1.0
  variant: route-maps-standalone
