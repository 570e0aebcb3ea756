findings: []
passing:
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
  requests/answers-a-bad-cursor:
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
  streams/elicitation-in-a-session:
    steps: [""]
  streams/logs-arrive:
    steps: [""]
  streams/no-progress-unless-asked-for:
    steps: [""]
  streams/progress-arrives-in-order:
    steps: [""]
  streams/roots-in-a-session:
    steps: [""]
  streams/sampling-in-a-session:
    steps: [""]
versions:
  fixture: cf-integration 0.1.0
