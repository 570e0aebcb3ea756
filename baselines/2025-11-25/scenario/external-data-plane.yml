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
  streams/no-progress-unless-asked-for:
    steps: [""]
  streams/progress-arrives-in-order:
    steps: [""]
versions:
  control-plane: 1.0.7-20260921
  dataplane: sha256:53d9aac7a67bdd57ea81fa9aebd19aa70c574c3709522969038790507b624319
  fixture: cf-integration 0.1.0
