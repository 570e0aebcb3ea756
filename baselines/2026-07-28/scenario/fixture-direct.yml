findings: []
passing:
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
  requests/answers-a-bad-completion-request:
    steps: [""]
  requests/answers-a-bad-cursor:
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
  streams/input-without-a-session:
    steps: [""]
  streams/no-progress-unless-asked-for:
    steps: [""]
  streams/progress-arrives-in-order:
    steps: [""]
versions:
  fixture: cf-integration 0.1.0
