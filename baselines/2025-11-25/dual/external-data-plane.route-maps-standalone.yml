findings:
- scenario: elicitation-sep1034-defaults
  check: elicitation-sep1034-general
  name: ElicitationSEP1034General
  status: FAILURE
  fault: Server did not request elicitation from client
- scenario: elicitation-sep1330-enums
  check: elicitation-sep1330-general
  name: ElicitationSEP1330General
  status: FAILURE
  fault: Server did not request elicitation from client
- scenario: json-schema-2020-12
  check: json-schema-2020-12-error
  name: JsonSchema2020_12Error
  status: FAILURE
  fault: "Failed: Fan out not supported at the moment. Go to control plane"
- scenario: logging-set-level
  check: logging-set-level
  name: LoggingSetLevel
  status: FAILURE
  fault: "Failed: logging/setLevel"
- scenario: prompts-list
  check: prompts-list
  name: PromptsList
  status: FAILURE
  fault: "Failed: Fan out not supported at the moment. Go to control plane"
- scenario: resources-list
  check: resources-list
  name: ResourcesList
  status: FAILURE
  fault: "Failed: Fan out not supported at the moment. Go to control plane"
- scenario: resources-subscribe
  check: resources-subscribe
  name: ResourcesSubscribe
  status: FAILURE
  fault: "Failed: Fan out not supported at the moment. Go to control plane"
- scenario: resources-templates-read
  check: resources-templates-read
  name: ResourcesTemplateRead
  status: FAILURE
  fault: "Failed: Routing problem... resource not found"
- scenario: resources-unsubscribe
  check: resources-unsubscribe
  name: ResourcesUnsubscribe
  status: FAILURE
  fault: "Failed: Fan out not supported at the moment. Go to control plane"
- scenario: tools-call-elicitation
  check: tools-call-elicitation
  name: ToolsCallElicitation
  status: FAILURE
  fault: Server did not request elicitation from client
- scenario: tools-call-sampling
  check: tools-call-sampling
  name: ToolsCallSampling
  status: FAILURE
  fault: Server did not request sampling from client
- scenario: tools-call-with-logging
  check: tools-call-with-logging
  name: ToolsCallWithLogging
  status: FAILURE
  fault: "Failed: MCP error -32601: logging/setLevel"
- scenario: tools-list
  check: tools-list
  name: ToolsList
  status: FAILURE
  fault: "Failed: Fan out not supported at the moment. Go to control plane"
passing:
  completion-complete:
    completion-complete: [CompletionComplete]
    wire-schema-valid: [WireSchemaValid]
  dns-rebinding-protection:
    localhost-host-rebinding-rejected: [DNSRebindingRejected]
    localhost-host-valid-accepted: [LocalhostHostAccepted]
  elicitation-sep1034-defaults:
    wire-schema-valid: [WireSchemaValid]
  elicitation-sep1330-enums:
    wire-schema-valid: [WireSchemaValid]
  json-schema-2020-12:
    wire-schema-valid: [WireSchemaValid]
  logging-set-level:
    wire-schema-valid: [WireSchemaValid]
  ping:
    ping: [Ping]
    wire-schema-valid: [WireSchemaValid]
  prompts-get-embedded-resource:
    prompts-get-embedded-resource: [PromptsGetEmbeddedResource]
    wire-schema-valid: [WireSchemaValid]
  prompts-get-simple:
    prompts-get-simple: [PromptsGetSimple]
    wire-schema-valid: [WireSchemaValid]
  prompts-get-with-args:
    prompts-get-with-args: [PromptsGetWithArgs]
    wire-schema-valid: [WireSchemaValid]
  prompts-get-with-image:
    prompts-get-with-image: [PromptsGetWithImage]
    wire-schema-valid: [WireSchemaValid]
  prompts-list:
    wire-schema-valid: [WireSchemaValid]
  resources-list:
    wire-schema-valid: [WireSchemaValid]
  resources-read-binary:
    resources-read-binary: [ResourcesReadBinary]
    wire-schema-valid: [WireSchemaValid]
  resources-read-text:
    resources-read-text: [ResourcesReadText]
    wire-schema-valid: [WireSchemaValid]
  resources-subscribe:
    wire-schema-valid: [WireSchemaValid]
  resources-templates-read:
    wire-schema-valid: [WireSchemaValid]
  resources-unsubscribe:
    wire-schema-valid: [WireSchemaValid]
  server-initialize:
    server-initialize: [ServerInitialize]
    server-session-id-visible-ascii: [ServerSessionIdVisibleAscii]
    wire-schema-valid: [WireSchemaValid]
  server-session-lifecycle:
    server-session-delete-accepted: [SessionDeleteAccepted]
    server-session-initialized-accepted: [SessionInitializedAccepted]
    server-session-terminated-returns-404: [SessionTerminatedReturns404]
  server-sse-multiple-streams:
    server-accepts-multiple-post-streams: [ServerAcceptsMultiplePostStreams]
    server-sse-streams-functional: [ServerSSEStreamsFunctional]
  server-sse-polling:
    server-sse-priming-event: [ServerSendsPrimingEvent]
    server-sse-retry-field: [ServerSendsRetryField]
  tools-call-audio:
    tools-call-audio: [ToolsCallAudio]
    wire-schema-valid: [WireSchemaValid]
  tools-call-elicitation:
    wire-schema-valid: [WireSchemaValid]
  tools-call-embedded-resource:
    tools-call-embedded-resource: [ToolsCallEmbeddedResource]
    wire-schema-valid: [WireSchemaValid]
  tools-call-error:
    tools-call-error: [ToolsCallError]
    wire-schema-valid: [WireSchemaValid]
  tools-call-image:
    tools-call-image: [ToolsCallImage]
    wire-schema-valid: [WireSchemaValid]
  tools-call-mixed-content:
    tools-call-mixed-content: [ToolsCallMixedContent]
    wire-schema-valid: [WireSchemaValid]
  tools-call-sampling:
    wire-schema-valid: [WireSchemaValid]
  tools-call-simple-text:
    tools-call-simple-text: [ToolsCallSimpleText]
    wire-schema-valid: [WireSchemaValid]
  tools-call-with-logging:
    wire-schema-valid: [WireSchemaValid]
  tools-call-with-progress:
    tools-call-with-progress: [ToolsCallWithProgress]
    wire-schema-valid: [WireSchemaValid]
  tools-list:
    wire-schema-valid: [WireSchemaValid]
versions:
  dataplane: sha256:d4f653560153736075d581d5a72430ad4ff0a7ff4cf9294ac5ff61d8c42097a3
  fixture: cf-integration 0.1.0
  runner: "@modelcontextprotocol/conformance@0.2.0-alpha.12"
  variant: route-maps-standalone
