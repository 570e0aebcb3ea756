findings:
- scenario: completion-complete
  check: completion-complete
  name: CompletionComplete
  status: FAILURE
  fault: "Failed: Routing problem... backend unavailable"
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
- scenario: prompts-get-embedded-resource
  check: prompts-get-embedded-resource
  name: PromptsGetEmbeddedResource
  status: FAILURE
  fault: "Failed: Routing problem... backend unavailable"
- scenario: prompts-get-simple
  check: prompts-get-simple
  name: PromptsGetSimple
  status: FAILURE
  fault: "Failed: Routing problem... backend unavailable"
- scenario: prompts-get-with-args
  check: prompts-get-with-args
  name: PromptsGetWithArgs
  status: FAILURE
  fault: "Failed: Routing problem... backend unavailable"
- scenario: prompts-get-with-image
  check: prompts-get-with-image
  name: PromptsGetWithImage
  status: FAILURE
  fault: "Failed: Routing problem... backend unavailable"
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
- scenario: resources-read-binary
  check: resources-read-binary
  name: ResourcesReadBinary
  status: FAILURE
  fault: "Failed: Routing problem... backend unavailable"
- scenario: resources-read-text
  check: resources-read-text
  name: ResourcesReadText
  status: FAILURE
  fault: "Failed: Routing problem... backend unavailable"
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
- scenario: server-sse-polling
  check: server-sse-disconnect-resume
  name: ServerDisconnectResume
  status: WARNING
  fault: Server did not send tool response after client reconnected with Last-Event-ID
- scenario: tools-call-audio
  check: tools-call-audio
  name: ToolsCallAudio
  status: FAILURE
  fault: "Failed: Routing problem... backend unavailable"
- scenario: tools-call-embedded-resource
  check: tools-call-embedded-resource
  name: ToolsCallEmbeddedResource
  status: FAILURE
  fault: "Failed: Routing problem... backend unavailable"
- scenario: tools-call-error
  check: tools-call-error
  name: ToolsCallError
  status: FAILURE
  fault: "Failed: Routing problem... backend unavailable"
- scenario: tools-call-image
  check: tools-call-image
  name: ToolsCallImage
  status: FAILURE
  fault: "Failed: Routing problem... backend unavailable"
- scenario: tools-call-mixed-content
  check: tools-call-mixed-content
  name: ToolsCallMixedContent
  status: FAILURE
  fault: "Failed: Routing problem... backend unavailable"
- scenario: tools-call-simple-text
  check: tools-call-simple-text
  name: ToolsCallSimpleText
  status: FAILURE
  fault: "Failed: Routing problem... backend unavailable"
- scenario: tools-call-with-logging
  check: tools-call-with-logging
  name: ToolsCallWithLogging
  status: FAILURE
  fault: "Failed: MCP error -32601: logging/setLevel"
- scenario: tools-call-with-progress
  check: tools-call-with-progress
  name: ToolsCallWithProgress
  status: FAILURE
  fault: "Failed: Routing problem... backend unavailable"
- scenario: tools-list
  check: tools-list
  name: ToolsList
  status: FAILURE
  fault: "Failed: Fan out not supported at the moment. Go to control plane"
passing:
  completion-complete:
    wire-schema-valid: [WireSchemaValid]
  dns-rebinding-protection:
    localhost-host-rebinding-rejected: [DNSRebindingRejected]
    localhost-host-valid-accepted: [LocalhostHostAccepted]
  json-schema-2020-12:
    wire-schema-valid: [WireSchemaValid]
  logging-set-level:
    wire-schema-valid: [WireSchemaValid]
  ping:
    ping: [Ping]
    wire-schema-valid: [WireSchemaValid]
  prompts-get-embedded-resource:
    wire-schema-valid: [WireSchemaValid]
  prompts-get-simple:
    wire-schema-valid: [WireSchemaValid]
  prompts-get-with-args:
    wire-schema-valid: [WireSchemaValid]
  prompts-get-with-image:
    wire-schema-valid: [WireSchemaValid]
  prompts-list:
    wire-schema-valid: [WireSchemaValid]
  resources-list:
    wire-schema-valid: [WireSchemaValid]
  resources-read-binary:
    wire-schema-valid: [WireSchemaValid]
  resources-read-text:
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
    wire-schema-valid: [WireSchemaValid]
  tools-call-embedded-resource:
    wire-schema-valid: [WireSchemaValid]
  tools-call-error:
    wire-schema-valid: [WireSchemaValid]
  tools-call-image:
    wire-schema-valid: [WireSchemaValid]
  tools-call-mixed-content:
    wire-schema-valid: [WireSchemaValid]
  tools-call-simple-text:
    wire-schema-valid: [WireSchemaValid]
  tools-call-with-logging:
    wire-schema-valid: [WireSchemaValid]
  tools-call-with-progress:
    wire-schema-valid: [WireSchemaValid]
  tools-list:
    wire-schema-valid: [WireSchemaValid]
versions:
  control-plane: "1.1.0"
  dataplane: sha256:d4f653560153736075d581d5a72430ad4ff0a7ff4cf9294ac5ff61d8c42097a3
  fixture: cf-integration 0.1.0
  runner: "@modelcontextprotocol/conformance@0.2.0-alpha.12"
  variant: route-maps
