findings: []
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
    prompts-list: [PromptsList]
    wire-schema-valid: [WireSchemaValid]
  resources-list:
    resources-list: [ResourcesList]
    wire-schema-valid: [WireSchemaValid]
  resources-read-binary:
    resources-read-binary: [ResourcesReadBinary]
    wire-schema-valid: [WireSchemaValid]
  resources-read-text:
    resources-read-text: [ResourcesReadText]
    wire-schema-valid: [WireSchemaValid]
  resources-subscribe:
    resources-subscribe: [ResourcesSubscribe]
    wire-schema-valid: [WireSchemaValid]
  resources-templates-read:
    resources-templates-read: [ResourcesTemplateRead]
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
    tools-call-audio: [ToolsCallAudio]
    wire-schema-valid: [WireSchemaValid]
  tools-call-elicitation:
    tools-call-elicitation: [ToolsCallElicitation]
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
    tools-call-sampling: [ToolsCallSampling]
    wire-schema-valid: [WireSchemaValid]
  tools-call-simple-text:
    tools-call-simple-text: [ToolsCallSimpleText]
    wire-schema-valid: [WireSchemaValid]
  tools-call-with-logging:
    tools-call-with-logging: [ToolsCallWithLogging]
    wire-schema-valid: [WireSchemaValid]
  tools-call-with-progress:
    tools-call-with-progress: [ToolsCallWithProgress]
    wire-schema-valid: [WireSchemaValid]
  tools-list:
    tools-list: [ToolsList]
    wire-schema-valid: [WireSchemaValid]
versions:
  fixture: cf-integration 0.1.0
  runner: "@modelcontextprotocol/conformance@0.2.0-alpha.12"
