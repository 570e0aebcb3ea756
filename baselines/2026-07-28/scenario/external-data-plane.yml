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
- scenario: auth/publishes-its-oauth-metadata
  check: step-7
  name: ""
  status: FAILURE
- scenario: streams/input-without-a-session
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
  dataplane: sha256:ade4f96a281663ff447375b15958408073830bce34297b3f922b11e7bd3c3fa7
  fixture: cf-integration 0.1.0
