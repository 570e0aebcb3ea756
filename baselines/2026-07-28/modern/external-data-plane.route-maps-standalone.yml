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
  fault: "JSON-RPC error: Missing required client capability"
- scenario: input-required-result-basic-list-roots
  check: sep-2322-list-roots-incomplete
  name: InputRequiredResultListRootsIncomplete
  status: FAILURE
  fault: "JSON-RPC error: Missing required client capability"
- scenario: input-required-result-basic-sampling
  check: sep-2322-sampling-incomplete
  name: InputRequiredResultSamplingIncomplete
  status: FAILURE
  fault: "JSON-RPC error: Missing required client capability"
- scenario: input-required-result-capability-check
  check: sep-2322-respect-client-capabilities
  name: RespectClientCapabilities
  status: FAILURE
  fault: Server returned complete result; expected InputRequiredResult with sampling-only inputRequests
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
  fault: "JSON-RPC error: Missing required client capability"
- scenario: input-required-result-non-tool-request
  check: sep-2322-non-tool-incomplete
  name: InputRequiredResultNonToolIncomplete
  status: FAILURE
  fault: "JSON-RPC error: Missing required client capability"
- scenario: input-required-result-request-state
  check: sep-2322-request-state-incomplete
  name: InputRequiredResultRequestStateIncomplete
  status: FAILURE
  fault: "JSON-RPC error: Missing required client capability"
- scenario: input-required-result-result-type
  check: sep-2322-result-type-included
  name: ResultTypeIncluded
  status: FAILURE
  fault: "JSON-RPC error: Missing required client capability"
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
  check: sep-2575-server-declares-prompts-in-discover
  name: ServerDeclaresPromptsInDiscover
  status: FAILURE
  fault: Server handles prompts but did not declare prompts capability in discover result
- scenario: tools-list
  check: tools-list
  name: ToolsList
  status: FAILURE
  fault: "Failed: Fan out not supported at the moment. Go to control plane"
passing:
  caching:
    wire-schema-valid: [WireSchemaValid]
  completion-complete:
    completion-complete: [CompletionComplete]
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
    sep-2322-ignore-unexpected-params: [IgnoreUnexpectedParams]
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
    sep-2575-missing-capability-http-400: [MissingCapabilityHttp400]
    sep-2575-request-meta-client-info-optional: [RequestMetaClientInfoOptional]
    sep-2575-request-meta-invalid-missing-client-capabilities: [RequestMetaInvalid]
    sep-2575-request-meta-invalid-missing-meta: [RequestMetaInvalid]
    sep-2575-request-meta-invalid-missing-protocol-version: [RequestMetaInvalid]
    sep-2575-server-identifies-in-result-meta: [ServerIdentifiesInResultMeta]
    sep-2575-server-implements-discover: [ServerImplementsDiscover]
    sep-2575-server-no-log-without-loglevel: [ServerNoLogWithoutLogLevel]
    sep-2575-server-rejects-undeclared-capability: [ServerRejectsUndeclaredCapability]
    sep-2575-server-unsupported-version-error: [ServerUnsupportedVersionError]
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
