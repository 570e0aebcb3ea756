findings:
- scenario: caching
  check: sep-2549-cache-scope-valid
  name: CacheScopeValid
  status: FAILURE
  fault: no endpoints returned cacheScope
- scenario: caching
  check: sep-2549-prompts-list-caching-hints
  name: PromptsListCachingHints
  status: FAILURE
  fault: "prompts/list returned JSON-RPC error -32600: Fan out not supported at the moment. Go to control plane"
- scenario: caching
  check: sep-2549-resources-list-caching-hints
  name: ResourcesListCachingHints
  status: FAILURE
  fault: "resources/list returned JSON-RPC error -32600: Fan out not supported at the moment. Go to control plane"
- scenario: caching
  check: sep-2549-resources-templates-list-caching-hints
  name: ResourcesTemplatesListCachingHints
  status: FAILURE
  fault: "resources/templates/list returned JSON-RPC error -32600: Fan out not supported at the moment. Go to control plane"
- scenario: caching
  check: sep-2549-tools-list-caching-hints
  name: ToolsListCachingHints
  status: FAILURE
  fault: "tools/list returned JSON-RPC error -32600: Fan out not supported at the moment. Go to control plane"
- scenario: caching
  check: sep-2549-ttl-non-negative
  name: TtlNonNegative
  status: FAILURE
  fault: no endpoints returned ttlMs
- scenario: completion-complete
  check: completion-complete
  name: CompletionComplete
  status: FAILURE
  fault: "Failed: Routing problem... backend unavailable"
- scenario: http-custom-header-server-validation
  check: sep-2243-server-custom-setup
  name: HttpCustomHeaderServerValidationSetup
  status: FAILURE
  fault: "tools/list discovery failed: HTTP 200, JSON-RPC error -32600: Fan out not supported at the moment. Go to control plane"
- scenario: http-custom-header-server-validation
  check: sep-2243-server-decode-base64
  name: NotObserved
  status: FAILURE
  fault: "Check was not observed: custom-header validation setup failed before this case ran."
- scenario: http-custom-header-server-validation
  check: sep-2243-server-reject-invalid-param-chars
  name: NotObserved
  status: FAILURE
  fault: "Check was not observed: custom-header validation setup failed before this case ran."
- scenario: http-custom-header-server-validation
  check: sep-2243-server-reject-param-mismatch
  name: NotObserved
  status: FAILURE
  fault: "Check was not observed: custom-header validation setup failed before this case ran."
- scenario: http-custom-header-server-validation
  check: sep-2243-server-validate-param-match
  name: NotObserved
  status: FAILURE
  fault: "Check was not observed: custom-header validation setup failed before this case ran."
- scenario: http-header-validation
  check: sep-2243-server-accepts-whitespace-header-value
  name: ServerAcceptsWhitespaceHeaderValue
  status: FAILURE
  fault: "Not testable: tools/list discovery failed, so the Mcp-Name header-validation cases could not be exercised"
- scenario: http-header-validation
  check: sep-2243-server-reject-invalid-headers
  name: ServerRejectsMismatchedNameHeader
  status: FAILURE
  fault: "Not testable: tools/list discovery failed, so the Mcp-Name header-validation cases could not be exercised"
- scenario: http-header-validation
  check: sep-2243-server-reject-invalid-headers
  name: ServerRejectsMissingNameHeader
  status: FAILURE
  fault: "Not testable: tools/list discovery failed, so the Mcp-Name header-validation cases could not be exercised"
- scenario: http-header-validation
  check: sep-2243-server-standard-setup
  name: HttpHeaderValidationSetup
  status: FAILURE
  fault: "tools/list discovery failed: HTTP 200, JSON-RPC error -32600: Fan out not supported at the moment. Go to control plane"
- scenario: input-required-result-basic-elicitation
  check: sep-2322-elicitation-incomplete
  name: InputRequiredResultElicitationIncomplete
  status: FAILURE
  fault: "JSON-RPC error: Routing problem... backend unavailable"
- scenario: input-required-result-basic-list-roots
  check: sep-2322-list-roots-incomplete
  name: InputRequiredResultListRootsIncomplete
  status: FAILURE
  fault: "JSON-RPC error: Routing problem... backend unavailable"
- scenario: input-required-result-basic-sampling
  check: sep-2322-sampling-incomplete
  name: InputRequiredResultSamplingIncomplete
  status: FAILURE
  fault: "JSON-RPC error: Routing problem... backend unavailable"
- scenario: input-required-result-capability-check
  check: sep-2322-respect-client-capabilities
  name: RespectClientCapabilities
  status: FAILURE
  fault: "JSON-RPC error: Routing problem... backend unavailable"
- scenario: input-required-result-ignore-extra-params
  check: sep-2322-ignore-unexpected-params
  name: IgnoreUnexpectedParams
  status: WARNING
  fault: "Server returned JSON-RPC error when extra params were included: Routing problem... backend unavailable. Servers SHOULD ignore unrecognized information."
- scenario: input-required-result-missing-input-response
  check: sep-2322-missing-response-rerequests
  name: InputRequiredResultMissingResponseRerequests
  status: WARNING
  fault: Server returned JSON-RPC error instead of re-requesting via InputRequiredResult. SEP-2322 recommends servers re-request missing information.
- scenario: input-required-result-multi-round
  check: sep-2322-multi-round-r1
  name: InputRequiredResultMultiRoundR1
  status: FAILURE
  fault: Expected InputRequiredResult with inputRequests and requestState
- scenario: input-required-result-multiple-input-requests
  check: sep-2322-multiple-inputs-incomplete
  name: InputRequiredResultMultipleInputsIncomplete
  status: FAILURE
  fault: "JSON-RPC error: Routing problem... backend unavailable"
- scenario: input-required-result-non-tool-request
  check: sep-2322-non-tool-incomplete
  name: InputRequiredResultNonToolIncomplete
  status: FAILURE
  fault: "JSON-RPC error: Routing problem... backend unavailable"
- scenario: input-required-result-request-state
  check: sep-2322-request-state-incomplete
  name: InputRequiredResultRequestStateIncomplete
  status: FAILURE
  fault: "JSON-RPC error: Routing problem... backend unavailable"
- scenario: input-required-result-result-type
  check: sep-2322-result-type-included
  name: ResultTypeIncluded
  status: FAILURE
  fault: "JSON-RPC error: Routing problem... backend unavailable"
- scenario: input-required-result-tampered-state
  check: sep-2322-reject-tampered-state
  name: RejectTamperedState
  status: FAILURE
  fault: "Prerequisite failed: could not get initial InputRequiredResult with requestState"
- scenario: json-schema-2020-12
  check: json-schema-2020-12-error
  name: JsonSchema2020_12Error
  status: FAILURE
  fault: "Failed: Fan out not supported at the moment. Go to control plane"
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
- scenario: resources-templates-read
  check: resources-templates-read
  name: ResourcesTemplateRead
  status: FAILURE
  fault: "Failed: Routing problem... resource not found"
- scenario: sep-2164-resource-not-found
  check: sep-2164-data-uri
  name: ResourcesNotFoundDataUri
  status: WARNING
  fault: Error data.uri is undefined, expected "test://nonexistent-resource-for-conformance-testing". This is a SHOULD requirement.
- scenario: server-stateless
  check: sep-2575-discover-capabilities-match-handlers
  name: DiscoverCapabilitiesMatchHandlers
  status: FAILURE
  fault: Did not advertise tools capability but tools/list did not yield -32601
- scenario: server-stateless
  check: sep-2575-http-server-no-independent-requests-on-stream
  name: HttpServerNoIndependentRequestsOnStream
  status: FAILURE
  fault: "Not testable: server does not list the diagnostic tool 'test_streaming_elicitation' in tools/list, so the response stream could not be exercised"
- scenario: server-stateless
  check: sep-2575-missing-capability-http-400
  name: MissingCapabilityHttp400
  status: FAILURE
  fault: "Not testable: server does not list the diagnostic tool 'test_missing_capability' in tools/list, so the -32021 HTTP status could not be validated"
- scenario: server-stateless
  check: sep-2575-server-declares-prompts-in-discover
  name: ServerDeclaresPromptsInDiscover
  status: FAILURE
  fault: Server handles prompts but did not declare prompts capability in discover result
- scenario: server-stateless
  check: sep-2575-server-no-log-without-loglevel
  name: ServerNoLogWithoutLogLevel
  status: FAILURE
  fault: "Not testable: server does not list the diagnostic tool 'test_logging_tool' in tools/list, so the no-log-without-logLevel requirement could not be exercised"
- scenario: server-stateless
  check: sep-2575-server-rejects-undeclared-capability
  name: ServerRejectsUndeclaredCapability
  status: FAILURE
  fault: "Not testable: server does not list the diagnostic tool 'test_missing_capability' in tools/list and the probe call did not exercise it (required for the undeclared-capability rejection)"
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
  caching:
    wire-schema-valid: [WireSchemaValid]
  completion-complete:
    wire-schema-valid: [WireSchemaValid]
  dns-rebinding-protection:
    localhost-host-rebinding-rejected: [DNSRebindingRejected]
    localhost-host-valid-accepted: [LocalhostHostAccepted]
  http-custom-header-server-validation:
    wire-schema-valid: [WireSchemaValid]
  http-header-validation:
    wire-schema-valid: [WireSchemaValid]
  input-required-result-basic-elicitation:
    wire-schema-valid: [WireSchemaValid]
  input-required-result-basic-list-roots:
    wire-schema-valid: [WireSchemaValid]
  input-required-result-basic-sampling:
    wire-schema-valid: [WireSchemaValid]
  input-required-result-capability-check:
    wire-schema-valid: [WireSchemaValid]
  input-required-result-ignore-extra-params:
    wire-schema-valid: [WireSchemaValid]
  input-required-result-missing-input-response:
    wire-schema-valid: [WireSchemaValid]
  input-required-result-multi-round:
    wire-schema-valid: [WireSchemaValid]
  input-required-result-multiple-input-requests:
    wire-schema-valid: [WireSchemaValid]
  input-required-result-non-tool-request:
    wire-schema-valid: [WireSchemaValid]
  input-required-result-request-state:
    wire-schema-valid: [WireSchemaValid]
  input-required-result-result-type:
    wire-schema-valid: [WireSchemaValid]
  input-required-result-tampered-state:
    wire-schema-valid: [WireSchemaValid]
  input-required-result-unsupported-methods:
    sep-2322-not-on-unsupported-requests: [NotOnUnsupportedRequests]
    wire-schema-valid: [WireSchemaValid]
  input-required-result-validate-input:
    sep-2322-error-on-protocol-error: [ErrorOnProtocolError]
    sep-2322-validate-input-responses: [ValidateInputResponses]
    wire-schema-valid: [WireSchemaValid]
  json-schema-2020-12:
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
  resources-templates-read:
    wire-schema-valid: [WireSchemaValid]
  sep-2164-resource-not-found:
    sep-2164-error-code: [ResourcesNotFoundErrorCode]
    sep-2164-no-empty-contents: [ResourcesNotFoundNoEmptyContents]
    wire-schema-valid: [WireSchemaValid]
  server-sse-multiple-streams:
    server-accepts-multiple-post-streams: [ServerAcceptsMultiplePostStreams]
    server-sse-streams-functional: [ServerSSEStreamsFunctional]
  server-stateless:
    sep-2575-http-server-error-jsonrpc-id: [HttpServerErrorJsonrpcId]
    sep-2575-http-server-header-mismatch-400: [HttpServerHeaderMismatch400]
    sep-2575-http-server-meta-invalid-400: [HttpServerMetaInvalid400]
    sep-2575-http-server-method-not-found-404: [HttpServerMethodNotFound404]
    sep-2575-http-server-method-not-found-404-initialize: [HttpServerMethodNotFound404initialize]
    sep-2575-http-server-method-not-found-404-logging-setlevel: [HttpServerMethodNotFound404loggingsetLevel]
    sep-2575-http-server-method-not-found-404-ping: [HttpServerMethodNotFound404ping]
    sep-2575-http-server-method-not-found-404-resources-subscribe: [HttpServerMethodNotFound404resourcessubscribe]
    sep-2575-http-server-method-not-found-404-resources-unsubscribe: [HttpServerMethodNotFound404resourcesunsubscribe]
    sep-2575-http-server-unsupported-version-400: [HttpServerUnsupportedVersion400]
    sep-2575-request-meta-client-info-optional: [RequestMetaClientInfoOptional]
    sep-2575-request-meta-invalid-missing-client-capabilities: [RequestMetaInvalid]
    sep-2575-request-meta-invalid-missing-meta: [RequestMetaInvalid]
    sep-2575-request-meta-invalid-missing-protocol-version: [RequestMetaInvalid]
    sep-2575-server-identifies-in-result-meta: [ServerIdentifiesInResultMeta]
    sep-2575-server-implements-discover: [ServerImplementsDiscover]
    sep-2575-server-unsupported-version-error: [ServerUnsupportedVersionError]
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
