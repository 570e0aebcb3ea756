findings:
- scenario: prompts-get-embedded-resource
  check: prompts-get-embedded-resource
  name: PromptsGetEmbeddedResource
  status: FAILURE
  fault: "Failed: Internal server error"
- scenario: resources-read-binary
  check: resources-read-binary
  name: ResourcesReadBinary
  status: FAILURE
  fault: "Failed: Internal server error"
- scenario: resources-subscribe
  check: resources-subscribe
  name: ResourcesSubscribe
  status: FAILURE
  fault: "Failed: Method not found"
- scenario: resources-templates-read
  check: resources-templates-read
  name: ResourcesTemplateRead
  status: FAILURE
  fault: "Failed: Unknown resource: test://template/123/data"
- scenario: resources-unsubscribe
  check: resources-unsubscribe
  name: ResourcesUnsubscribe
  status: FAILURE
  fault: "Failed: Method not found"
- scenario: server-session-lifecycle
  check: server-session-terminated-returns-404
  name: SessionTerminatedReturns404
  status: FAILURE
  fault: Expected 404 on terminated session ID, got 200
- scenario: server-sse-polling
  check: server-sse-retry-field
  name: ServerSendsRetryField
  status: WARNING
  fault: Server did not send retry field. This is recommended for controlling client reconnection timing.
- scenario: tools-call-with-logging
  check: tools-call-with-logging
  name: ToolsCallWithLogging
  status: FAILURE
  fault: No log notifications received
passing:
  completion-complete:
    completion-complete: [CompletionComplete]
    wire-schema-valid: [WireSchemaValid]
  dns-rebinding-protection:
    localhost-host-rebinding-rejected: [DNSRebindingRejected]
    localhost-host-valid-accepted: [LocalhostHostAccepted]
  json-schema-2020-12:
    json-schema-2020-12-$defs: [JsonSchema2020_12$Defs]
    json-schema-2020-12-$schema: [JsonSchema2020_12$Schema]
    json-schema-2020-12-additionalProperties: [JsonSchema2020_12AdditionalProperties]
    json-schema-2020-12-tool-found: [JsonSchema2020_12ToolFound]
    sep-2106-anchor-keyword-preserved: [JsonSchema2020_12AnchorKeyword]
    sep-2106-composition-keywords-preserved: [JsonSchema2020_12CompositionKeywords]
    sep-2106-conditional-keywords-preserved: [JsonSchema2020_12ConditionalKeywords]
    wire-schema-valid: [WireSchemaValid]
  logging-set-level:
    logging-set-level: [LoggingSetLevel]
    wire-schema-valid: [WireSchemaValid]
  ping:
    ping: [Ping]
    wire-schema-valid: [WireSchemaValid]
  prompts-get-embedded-resource:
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
    prompts-list: [PromptsList]
    wire-schema-valid: [WireSchemaValid]
  resources-list:
    resources-list: [ResourcesList]
    wire-schema-valid: [WireSchemaValid]
  resources-read-binary:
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
  server-sse-multiple-streams:
    server-accepts-multiple-post-streams: [ServerAcceptsMultiplePostStreams]
    server-sse-streams-functional: [ServerSSEStreamsFunctional]
  server-sse-polling:
    server-sse-priming-event: [ServerSendsPrimingEvent]
  tools-call-audio:
    tools-call-audio: [ToolsCallAudio]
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
  tools-call-simple-text:
    tools-call-simple-text: [ToolsCallSimpleText]
    wire-schema-valid: [WireSchemaValid]
  tools-call-with-logging:
    wire-schema-valid: [WireSchemaValid]
  tools-call-with-progress:
    tools-call-with-progress: [ToolsCallWithProgress]
    wire-schema-valid: [WireSchemaValid]
  tools-list:
    tools-list: [ToolsList]
    tools-name-format: [ToolsNameFormat]
    wire-schema-valid: [WireSchemaValid]
versions:
  control-plane: "1.1.0"
  fixture: cf-integration 0.1.0
  runner: "@modelcontextprotocol/conformance@0.2.0-alpha.12"
