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
- scenario: auth/keeps-a-session-to-its-user
  check: step-1
  name: ""
  status: FAILURE
  fault: /http_status is 200
- scenario: auth/publishes-its-oauth-metadata
  check: step-2
  name: ""
  status: WARNING
  fault: /headers/www-authenticate is "Bearer"
- scenario: auth/publishes-its-oauth-metadata
  check: step-7
  name: ""
  status: WARNING
  fault: HTTP 404
- scenario: lifecycle/ends-a-session
  check: step-2
  name: ""
  status: FAILURE
  fault: /http_status is 200
- scenario: streams/elicitation-in-a-session
  check: step-1
  name: ""
  status: FAILURE
  fault: "a tool error: The client has not declared support for \"elicitation/create\"."
- scenario: streams/logs-arrive
  check: step-2
  name: ""
  status: FAILURE
  fault: /notifications is of length 0
- scenario: streams/no-progress-unless-asked-for
  check: step-1
  name: ""
  status: FAILURE
  fault: /notifications does not match $not {"$contains":{"method":"notifications/progress"}}
- scenario: streams/progress-arrives-in-order
  check: step-1
  name: ""
  status: FAILURE
  fault: /notifications/0/params/progressToken is 2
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
  access/revoked-token:
    steps: [""]
  auth/challenges-a-request-without-a-token:
    steps: [""]
  auth/refuses-a-made-up-token:
    steps: [""]
  auth/refuses-a-token-for-another-audience:
    steps: [""]
  catalogs/an-unknown-prompt-is-refused:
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
  lifecycle/accepts-a-notification:
    steps: [""]
  lifecycle/agrees-on-a-known-version:
    steps: [""]
  lifecycle/answers-404-for-an-unknown-session:
    steps: [""]
  lifecycle/demands-the-session-id:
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
versions:
  control-plane: "1.1.0"
  fixture: cf-integration 0.1.0
