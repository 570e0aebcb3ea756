findings:
- scenario: dns-rebinding-protection
  check: localhost-host-rebinding-rejected
  name: DNSRebindingRejected
  status: FAILURE
  fault: Expected HTTP 4xx for invalid Host/Origin headers, got 200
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
- scenario: prompts-get-embedded-resource
  check: prompts-get-embedded-resource
  name: PromptsGetEmbeddedResource
  status: FAILURE
  fault: "Failed: 15 validation errors for ServerResult EmptyResult Input should be a valid dictionary or instance of EmptyResult [type=model_type, input_value=[], input_type=list] For further information visit https://errors.pydantic.dev/2.14/v/mode… 1c1ea707"
- scenario: prompts-get-simple
  check: prompts-get-simple
  name: PromptsGetSimple
  status: FAILURE
  fault: "Failed: 15 validation errors for ServerResult EmptyResult Input should be a valid dictionary or instance of EmptyResult [type=model_type, input_value=[], input_type=list] For further information visit https://errors.pydantic.dev/2.14/v/mode… 1c1ea707"
- scenario: prompts-get-with-args
  check: prompts-get-with-args
  name: PromptsGetWithArgs
  status: FAILURE
  fault: "Failed: 15 validation errors for ServerResult EmptyResult Input should be a valid dictionary or instance of EmptyResult [type=model_type, input_value=[], input_type=list] For further information visit https://errors.pydantic.dev/2.14/v/mode… 1c1ea707"
- scenario: prompts-get-with-image
  check: prompts-get-with-image
  name: PromptsGetWithImage
  status: FAILURE
  fault: "Failed: 15 validation errors for ServerResult EmptyResult Input should be a valid dictionary or instance of EmptyResult [type=model_type, input_value=[], input_type=list] For further information visit https://errors.pydantic.dev/2.14/v/mode… 1c1ea707"
- scenario: resources-read-binary
  check: resources-read-binary
  name: ResourcesReadBinary
  status: FAILURE
  fault: Content missing blob field
- scenario: resources-read-text
  check: resources-read-text
  name: ResourcesReadText
  status: FAILURE
  fault: Content missing text field
- scenario: resources-subscribe
  check: resources-subscribe
  name: ResourcesSubscribe
  status: FAILURE
  fault: "Failed: Method not found"
- scenario: resources-templates-read
  check: resources-templates-read
  name: ResourcesTemplateRead
  status: FAILURE
  fault: "Failed: Resource template not found for 'test://template/123/data'"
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
  check: incoming-sse-event
  name: IncomingSseEvent
  status: FAILURE
  fault: Tool call failed
- scenario: server-sse-polling
  check: server-sse-retry-field
  name: ServerSendsRetryField
  status: WARNING
  fault: Server did not send retry field. This is recommended for controlling client reconnection timing.
- scenario: tools-call-audio
  check: tools-call-audio
  name: ToolsCallAudio
  status: FAILURE
  fault: No audio content found
- scenario: tools-call-elicitation
  check: tools-call-elicitation
  name: ToolsCallElicitation
  status: FAILURE
  fault: Server did not request elicitation from client
- scenario: tools-call-embedded-resource
  check: tools-call-embedded-resource
  name: ToolsCallEmbeddedResource
  status: FAILURE
  fault: No resource content found
- scenario: tools-call-image
  check: tools-call-image
  name: ToolsCallImage
  status: FAILURE
  fault: No image content found
- scenario: tools-call-mixed-content
  check: tools-call-mixed-content
  name: ToolsCallMixedContent
  status: FAILURE
  fault: Expected multiple content items; Missing image content; Missing resource content
- scenario: tools-call-sampling
  check: tools-call-sampling
  name: ToolsCallSampling
  status: FAILURE
  fault: Server did not request sampling from client
- scenario: tools-call-simple-text
  check: tools-call-simple-text
  name: ToolsCallSimpleText
  status: FAILURE
  fault: "`test_simple_text` gave a tool error: [{\"type\":\"text\",\"text\":\"Tool invocation failed: Failed to create upstream MCP session for http://<address>/mcp: [http_error] HTTPStatusError: Client error '400 Bad Request' for url 'http://<address>/mcp… 441e8ff2"
- scenario: tools-call-with-logging
  check: tools-call-with-logging
  name: ToolsCallWithLogging
  status: FAILURE
  fault: No log notifications received
- scenario: tools-call-with-progress
  check: tools-call-with-progress
  name: ToolsCallWithProgress
  status: FAILURE
  fault: No progress notifications received
passing:
  completion-complete:
    completion-complete: [CompletionComplete]
    wire-schema-valid: [WireSchemaValid]
  dns-rebinding-protection:
    localhost-host-valid-accepted: [LocalhostHostAccepted]
  elicitation-sep1034-defaults:
    wire-schema-valid: [WireSchemaValid]
  elicitation-sep1330-enums:
    wire-schema-valid: [WireSchemaValid]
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
    wire-schema-valid: [WireSchemaValid]
  prompts-get-with-args:
    wire-schema-valid: [WireSchemaValid]
  prompts-get-with-image:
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
    wire-schema-valid: [WireSchemaValid]
  tools-call-elicitation:
    wire-schema-valid: [WireSchemaValid]
  tools-call-embedded-resource:
    wire-schema-valid: [WireSchemaValid]
  tools-call-error:
    tools-call-error: [ToolsCallError]
    wire-schema-valid: [WireSchemaValid]
  tools-call-image:
    wire-schema-valid: [WireSchemaValid]
  tools-call-mixed-content:
    wire-schema-valid: [WireSchemaValid]
  tools-call-sampling:
    wire-schema-valid: [WireSchemaValid]
  tools-call-simple-text:
    wire-schema-valid: [WireSchemaValid]
  tools-call-with-logging:
    wire-schema-valid: [WireSchemaValid]
  tools-call-with-progress:
    wire-schema-valid: [WireSchemaValid]
  tools-list:
    tools-list: [ToolsList]
    tools-name-format: [ToolsNameFormat]
    wire-schema-valid: [WireSchemaValid]
versions:
  control-plane: 1.0.7-20260921
  fixture: cf-integration 0.1.0
  runner: "@modelcontextprotocol/conformance@0.2.0-alpha.11"
