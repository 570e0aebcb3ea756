findings:
- scenario: http-custom-headers
  check: sep-2243-client-base64-unsafe
  name: ClientCustomHeader_ControlChar
  status: FAILURE
  fault: Missing Mcp-Param-ControlChar header. Client MUST include headers for x-mcp-header parameters.
- scenario: http-custom-headers
  check: sep-2243-client-base64-unsafe
  name: ClientCustomHeader_CrLf
  status: FAILURE
  fault: Missing Mcp-Param-CrLf header. Client MUST include headers for x-mcp-header parameters.
- scenario: http-custom-headers
  check: sep-2243-client-base64-unsafe
  name: ClientCustomHeader_LeadingSpace
  status: FAILURE
  fault: Missing Mcp-Param-LeadingSpace header. Client MUST include headers for x-mcp-header parameters.
- scenario: http-custom-headers
  check: sep-2243-client-base64-unsafe
  name: ClientCustomHeader_NonAscii
  status: FAILURE
  fault: Missing Mcp-Param-NonAscii header. Client MUST include headers for x-mcp-header parameters.
- scenario: http-custom-headers
  check: sep-2243-client-base64-unsafe
  name: ClientCustomHeader_Tab
  status: FAILURE
  fault: Missing Mcp-Param-Tab header. Client MUST include headers for x-mcp-header parameters.
- scenario: http-custom-headers
  check: sep-2243-client-base64-unsafe
  name: ClientCustomHeader_TrailingSpace
  status: FAILURE
  fault: Missing Mcp-Param-TrailingSpace header. Client MUST include headers for x-mcp-header parameters.
- scenario: http-custom-headers
  check: sep-2243-client-base64-unsafe
  name: ClientCustomHeader_Whitespace
  status: FAILURE
  fault: Missing Mcp-Param-Whitespace header. Client MUST include headers for x-mcp-header parameters.
- scenario: http-custom-headers
  check: sep-2243-client-encode-values
  name: ClientCustomHeader_Debug
  status: FAILURE
  fault: Missing Mcp-Param-Debug header. Client MUST include headers for x-mcp-header parameters.
- scenario: http-custom-headers
  check: sep-2243-client-encode-values
  name: ClientCustomHeader_Priority
  status: FAILURE
  fault: Missing Mcp-Param-Priority header. Client MUST include headers for x-mcp-header parameters.
- scenario: http-custom-headers
  check: sep-2243-client-encode-values
  name: ClientCustomHeader_Verbose
  status: FAILURE
  fault: Missing Mcp-Param-Verbose header. Client MUST include headers for x-mcp-header parameters.
- scenario: http-custom-headers
  check: sep-2243-client-mirrors-designated-params
  name: ClientCustomHeader_EmptyVal
  status: FAILURE
  fault: Missing Mcp-Param-EmptyVal header. Client MUST include headers for x-mcp-header parameters.
- scenario: http-custom-headers
  check: sep-2243-client-mirrors-designated-params
  name: ClientCustomHeader_InternalSpace
  status: FAILURE
  fault: Missing Mcp-Param-InternalSpace header. Client MUST include headers for x-mcp-header parameters.
- scenario: http-custom-headers
  check: sep-2243-client-mirrors-designated-params
  name: ClientCustomHeader_Method
  status: FAILURE
  fault: Missing Mcp-Param-Method header. Client MUST include headers for x-mcp-header parameters.
- scenario: http-custom-headers
  check: sep-2243-client-mirrors-designated-params
  name: ClientCustomHeader_Region
  status: FAILURE
  fault: Missing Mcp-Param-Region header. Client MUST include headers for x-mcp-header parameters.
- scenario: http-custom-headers
  check: sep-2243-client-supports-custom-headers
  name: ClientSupportsCustomHeaders
  status: FAILURE
  fault: Client called test_custom_headers but sent no Mcp-Param-<star> headers.
passing:
  http-custom-headers:
    sep-2243-client-mirrors-designated-params: [ClientCustomHeaderNoMirrorNumber, ClientCustomHeaderNoMirrorUnannotated]
    sep-2243-client-omit-null: [ClientCustomHeaderOmitNull]
  http-standard-headers:
    sep-2243-client-includes-standard-headers: [ClientMcpMethodHeader_tools_call, ClientMcpNameHeader_tools_call]
  request-metadata:
    sep-2575-client-populates-meta: [ClientPopulatesMeta]
    sep-2575-client-retry-supported-version: [ClientRetrySupportedVersion]
    sep-2575-client-sends-client-info: [ClientSendsClientInfo]
    sep-2575-http-client-sends-version-header: [ClientSendsVersionHeader]
    sep-2575-http-version-header-matches-meta: [ClientVersionHeaderMatchesMeta]
  tools_call:
    tool-add-numbers: [ToolAddNumbers]
    wire-schema-valid: [WireSchemaValid]
versions:
  control-plane: 1.0.7-20260921
  dataplane: sha256:53d9aac7a67bdd57ea81fa9aebd19aa70c574c3709522969038790507b624319
  fixture: cf-integration 0.1.0
  runner: "@modelcontextprotocol/conformance@0.2.0-alpha.12"
