findings:
- scenario: logging-set-level
  check: logging-set-level
  name: LoggingSetLevel
  status: FAILURE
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
- scenario: resources-templates-read
  check: resources-templates-read
  name: ResourcesTemplateRead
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
- scenario: tools-call-error
  check: tools-call-error
  name: ToolsCallError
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
- scenario: tools-call-simple-text
  check: tools-call-simple-text
  name: ToolsCallSimpleText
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
    resources-subscribe: [ResourcesSubscribe]
    wire-schema-valid: [WireSchemaValid]
  resources-templates-read:
    wire-schema-valid: [WireSchemaValid]
  resources-unsubscribe:
    resources-unsubscribe: [ResourcesUnsubscribe]
    wire-schema-valid: [WireSchemaValid]
  server-initialize:
    server-initialize: [ServerInitialize]
    server-session-id-visible-ascii: [ServerSessionIdVisibleAscii]
    wire-schema-valid: [WireSchemaValid]
  server-session-lifecycle:
    server-session-delete-accepted: [SessionDeleteAccepted]
    server-session-initialized-accepted: [SessionInitializedAccepted]
    server-session-terminated-returns-404: [SessionTerminatedReturns404]
  tools-call-audio:
    wire-schema-valid: [WireSchemaValid]
  tools-call-elicitation:
    wire-schema-valid: [WireSchemaValid]
  tools-call-embedded-resource:
    wire-schema-valid: [WireSchemaValid]
  tools-call-error:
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
  dataplane: sha256:ade4f96a281663ff447375b15958408073830bce34297b3f922b11e7bd3c3fa7
  fixture: cf-integration 0.1.0
  runner: "@modelcontextprotocol/conformance@0.2.0-alpha.11"
