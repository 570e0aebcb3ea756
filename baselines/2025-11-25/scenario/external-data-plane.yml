findings:
- scenario: access/revoked-token
  check: step-2
  name: ""
  status: FAILURE
- scenario: access/token-for-another-server
  check: step-2
  name: ""
  status: FAILURE
- scenario: access/token-without-the-execute-permission
  check: step-2
  name: ""
  status: FAILURE
- scenario: auth/challenges-a-request-without-a-token
  check: step-1
  name: ""
  status: FAILURE
- scenario: auth/keeps-a-session-to-its-user
  check: step-1
  name: ""
  status: FAILURE
- scenario: auth/publishes-its-oauth-metadata
  check: step-7
  name: ""
  status: FAILURE
- scenario: lifecycle/demands-the-session-id
  check: step-1
  name: ""
  status: FAILURE
- scenario: streams/elicitation-in-a-session
  check: step-1
  name: ""
  status: FAILURE
- scenario: streams/roots-in-a-session
  check: step-1
  name: ""
  status: FAILURE
- scenario: streams/sampling-in-a-session
  check: step-1
  name: ""
  status: FAILURE
passing:
  access/malformed-token:
    steps: [""]
  access/no-token:
    steps: [""]
  auth/refuses-a-made-up-token:
    steps: [""]
  auth/refuses-a-token-for-another-audience:
    steps: [""]
  catalogs/a-bad-cursor-is-refused:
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
  dataplane: sha256:ade4f96a281663ff447375b15958408073830bce34297b3f922b11e7bd3c3fa7
  fixture: cf-integration 0.1.0
