findings:
- scenario: caching
  check: sep-2549-resources-read-caching-hints
  name: ResourcesReadCachingHints
  status: FAILURE
  fault: "resources/read returned JSON-RPC error -32603: Internal server error"
  reason: The check reads the first resource listed. The gateway orders them by random ids, and cannot read a binary one.
  flaky: true
- scenario: input-required-result-basic-elicitation
  check: sep-2322-elicitation-incomplete
  name: InputRequiredResultElicitationIncomplete
  status: FAILURE
  fault: "Expected InputRequiredResult but got a complete result. Server should return resultType: \"input_required\" with inputRequests."
- scenario: input-required-result-basic-list-roots
  check: sep-2322-list-roots-incomplete
  name: InputRequiredResultListRootsIncomplete
  status: FAILURE
  fault: Expected InputRequiredResult with roots/list inputRequest
- scenario: input-required-result-basic-sampling
  check: sep-2322-sampling-incomplete
  name: InputRequiredResultSamplingIncomplete
  status: FAILURE
  fault: Expected InputRequiredResult with sampling inputRequest
- scenario: input-required-result-capability-check
  check: sep-2322-respect-client-capabilities
  name: RespectClientCapabilities
  status: FAILURE
  fault: Server returned complete result; expected InputRequiredResult with sampling-only inputRequests
- scenario: input-required-result-missing-input-response
  check: sep-2322-missing-response-rerequests
  name: InputRequiredResultMissingResponseRerequests
  status: WARNING
  fault: Expected InputRequiredResult re-requesting missing information, but got a complete result
- scenario: input-required-result-multi-round
  check: sep-2322-multi-round-r1
  name: InputRequiredResultMultiRoundR1
  status: FAILURE
  fault: Expected InputRequiredResult with inputRequests and requestState
- scenario: input-required-result-multiple-input-requests
  check: sep-2322-multiple-inputs-incomplete
  name: InputRequiredResultMultipleInputsIncomplete
  status: FAILURE
  fault: Expected InputRequiredResult
- scenario: input-required-result-non-tool-request
  check: sep-2322-non-tool-incomplete
  name: InputRequiredResultNonToolIncomplete
  status: FAILURE
  fault: "JSON-RPC error: Missing required client capability"
- scenario: input-required-result-request-state
  check: sep-2322-request-state-incomplete
  name: InputRequiredResultRequestStateIncomplete
  status: FAILURE
  fault: Expected InputRequiredResult
- scenario: input-required-result-result-type
  check: sep-2322-result-type-included
  name: ResultTypeIncluded
  status: FAILURE
  fault: Expected resultType "input_required", got "complete"
- scenario: input-required-result-tampered-state
  check: sep-2322-reject-tampered-state
  name: RejectTamperedState
  status: FAILURE
  fault: "Prerequisite failed: could not get initial InputRequiredResult with requestState"
- scenario: input-required-result-validate-input
  check: sep-2322-error-on-protocol-error
  name: ErrorOnProtocolError
  status: WARNING
  fault: Server accepted null inputResponses and returned complete result. Protocol errors SHOULD return a JSON-RPC error response.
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
- scenario: resources-templates-read
  check: resources-templates-read
  name: ResourcesTemplateRead
  status: FAILURE
  fault: "Failed: Unknown resource: test://template/123/data"
- scenario: sep-2164-resource-not-found
  check: sep-2164-data-uri
  name: ResourcesNotFoundDataUri
  status: WARNING
  fault: Error data.uri is undefined, expected "test://nonexistent-resource-for-conformance-testing". This is a SHOULD requirement.
- scenario: server-stateless
  check: sep-2575-http-server-error-jsonrpc-id
  name: HttpServerErrorJsonrpcId
  status: FAILURE
  fault: Expected error response id 301, got null
- scenario: server-stateless
  check: sep-2575-missing-capability-http-400
  name: MissingCapabilityHttp400
  status: FAILURE
  fault: "Not testable: server did not return MissingRequiredClientCapabilityError, so its HTTP status could not be validated"
- scenario: server-stateless
  check: sep-2575-server-rejects-undeclared-capability
  name: ServerRejectsUndeclaredCapability
  status: FAILURE
  fault: Server executed 'test_missing_capability' although the client did not declare the 'sampling' capability — it MUST reject with -32021
- scenario: server-stateless
  check: sep-2575-server-unsupported-version-error
  name: ServerUnsupportedVersionError
  status: FAILURE
  fault: "Returned supported versions data layout does not correlate to active server metrics: [\"2024-11-05\",\"2025-03-26\",\"2025-06-18\",\"2025-11-25\",\"2026-07-28\"]"
passing:
  caching:
    sep-2549-cache-scope-valid: [CacheScopeValid]
    sep-2549-prompts-list-caching-hints: [PromptsListCachingHints]
    sep-2549-resources-list-caching-hints: [ResourcesListCachingHints]
    sep-2549-resources-templates-list-caching-hints: [ResourcesTemplatesListCachingHints]
    sep-2549-tools-list-caching-hints: [ToolsListCachingHints]
    sep-2549-ttl-non-negative: [TtlNonNegative]
    wire-schema-valid: [WireSchemaValid]
  completion-complete:
    completion-complete: [CompletionComplete]
    wire-schema-valid: [WireSchemaValid]
  dns-rebinding-protection:
    localhost-host-rebinding-rejected: [DNSRebindingRejected]
    localhost-host-valid-accepted: [LocalhostHostAccepted]
  http-custom-header-server-validation:
    sep-2243-server-decode-base64: [ServerAcceptsValidBase64]
    sep-2243-server-reject-invalid-param-chars: [ServerRejectsInvalidBase64Chars, ServerRejectsInvalidBase64Padding]
    sep-2243-server-reject-param-mismatch: [ServerRejectsInvalidBase64CharsErrorCode, ServerRejectsInvalidBase64PaddingErrorCode, ServerRejectsMissingCustomHeaderErrorCode]
    sep-2243-server-validate-param-match: [ServerLiteralMissingBase64Prefix, ServerLiteralMissingBase64Suffix, ServerRejectsMissingCustomHeader]
    wire-schema-valid: [WireSchemaValid]
  http-header-validation:
    sep-2243-header-name-case-insensitive: [ServerAcceptsLowercaseHeaderName, ServerAcceptsUppercaseHeaderName]
    sep-2243-server-accepts-whitespace-header-value: [ServerAcceptsWhitespaceHeaderValue]
    sep-2243-server-reject-error-code: [ServerRejectsCaseMismatchValueErrorCode, ServerRejectsMismatchedMethodHeaderErrorCode, ServerRejectsMismatchedNameHeaderErrorCode, ServerRejectsMissingMethodHeaderErrorCode, ServerRejectsMissingNameHeaderErrorCode]
    sep-2243-server-reject-invalid-headers: [ServerRejectsCaseMismatchValue, ServerRejectsMismatchedMethodHeader, ServerRejectsMismatchedNameHeader, ServerRejectsMissingMethodHeader, ServerRejectsMissingNameHeader]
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
    sep-2322-validate-input-responses: [ValidateInputResponses]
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
  resources-templates-read:
    wire-schema-valid: [WireSchemaValid]
  sep-2164-resource-not-found:
    sep-2164-error-code: [ResourcesNotFoundErrorCode]
    sep-2164-no-empty-contents: [ResourcesNotFoundNoEmptyContents]
    wire-schema-valid: [WireSchemaValid]
  server-sse-multiple-streams:
    server-accepts-multiple-post-streams: [ServerAcceptsMultiplePostStreams]
  server-stateless:
    sep-2575-discover-capabilities-match-handlers: [DiscoverCapabilitiesMatchHandlers]
    sep-2575-http-server-header-mismatch-400: [HttpServerHeaderMismatch400]
    sep-2575-http-server-meta-invalid-400: [HttpServerMetaInvalid400]
    sep-2575-http-server-method-not-found-404: [HttpServerMethodNotFound404]
    sep-2575-http-server-method-not-found-404-initialize: [HttpServerMethodNotFound404initialize]
    sep-2575-http-server-method-not-found-404-logging-setlevel: [HttpServerMethodNotFound404loggingsetLevel]
    sep-2575-http-server-method-not-found-404-ping: [HttpServerMethodNotFound404ping]
    sep-2575-http-server-method-not-found-404-resources-subscribe: [HttpServerMethodNotFound404resourcessubscribe]
    sep-2575-http-server-method-not-found-404-resources-unsubscribe: [HttpServerMethodNotFound404resourcesunsubscribe]
    sep-2575-http-server-no-independent-requests-on-stream: [HttpServerNoIndependentRequestsOnStream]
    sep-2575-http-server-unsupported-version-400: [HttpServerUnsupportedVersion400]
    sep-2575-request-meta-client-info-optional: [RequestMetaClientInfoOptional]
    sep-2575-request-meta-invalid-missing-client-capabilities: [RequestMetaInvalid]
    sep-2575-request-meta-invalid-missing-meta: [RequestMetaInvalid]
    sep-2575-request-meta-invalid-missing-protocol-version: [RequestMetaInvalid]
    sep-2575-server-declares-prompts-in-discover: [ServerDeclaresPromptsInDiscover]
    sep-2575-server-identifies-in-result-meta: [ServerIdentifiesInResultMeta]
    sep-2575-server-implements-discover: [ServerImplementsDiscover]
    sep-2575-server-no-log-without-loglevel: [ServerNoLogWithoutLogLevel]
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
    tools-list: [ToolsList]
    tools-list-deterministic-order: [ToolsListDeterministicOrder]
    tools-name-format: [ToolsNameFormat]
    wire-schema-valid: [WireSchemaValid]
versions:
  control-plane: "1.1.0"
  fixture: cf-integration 0.1.0
  runner: "@modelcontextprotocol/conformance@0.2.0-alpha.12"
