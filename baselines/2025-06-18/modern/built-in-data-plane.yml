findings:
- scenario: prompts-get-embedded-resource
  check: prompts-get-embedded-resource
  name: PromptsGetEmbeddedResource
  status: FAILURE
- scenario: prompts-get-simple
  check: prompts-get-simple
  name: PromptsGetSimple
  status: FAILURE
- scenario: prompts-get-with-args
  check: prompts-get-with-args
  name: PromptsGetWithArgs
  status: FAILURE
- scenario: prompts-get-with-image
  check: prompts-get-with-image
  name: PromptsGetWithImage
  status: FAILURE
- scenario: resources-read-binary
  check: resources-read-binary
  name: ResourcesReadBinary
  status: FAILURE
- scenario: resources-read-text
  check: resources-read-text
  name: ResourcesReadText
  status: FAILURE
- scenario: resources-subscribe
  check: resources-subscribe
  name: ResourcesSubscribe
  status: FAILURE
- scenario: resources-templates-read
  check: resources-templates-read
  name: ResourcesTemplateRead
  status: FAILURE
- scenario: resources-unsubscribe
  check: resources-unsubscribe
  name: ResourcesUnsubscribe
  status: FAILURE
- scenario: server-session-lifecycle
  check: server-session-terminated-returns-404
  name: SessionTerminatedReturns404
  status: FAILURE
- scenario: tools-call-audio
  check: tools-call-audio
  name: ToolsCallAudio
  status: FAILURE
- scenario: tools-call-elicitation
  check: tools-call-elicitation
  name: ToolsCallElicitation
  status: FAILURE
- scenario: tools-call-embedded-resource
  check: tools-call-embedded-resource
  name: ToolsCallEmbeddedResource
  status: FAILURE
- scenario: tools-call-image
  check: tools-call-image
  name: ToolsCallImage
  status: FAILURE
- scenario: tools-call-mixed-content
  check: tools-call-mixed-content
  name: ToolsCallMixedContent
  status: FAILURE
- scenario: tools-call-sampling
  check: tools-call-sampling
  name: ToolsCallSampling
  status: FAILURE
- scenario: tools-call-with-logging
  check: tools-call-with-logging
  name: ToolsCallWithLogging
  status: FAILURE
- scenario: tools-call-with-progress
  check: tools-call-with-progress
  name: ToolsCallWithProgress
  status: FAILURE
passing:
  completion-complete:
    completion-complete: [CompletionComplete]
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
