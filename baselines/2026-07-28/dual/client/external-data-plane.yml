findings:
- scenario: http-custom-headers
  check: sep-2243-client-base64-unsafe
  name: ClientCustomHeader_ControlChar
  status: FAILURE
- scenario: http-custom-headers
  check: sep-2243-client-base64-unsafe
  name: ClientCustomHeader_CrLf
  status: FAILURE
- scenario: http-custom-headers
  check: sep-2243-client-base64-unsafe
  name: ClientCustomHeader_LeadingSpace
  status: FAILURE
- scenario: http-custom-headers
  check: sep-2243-client-base64-unsafe
  name: ClientCustomHeader_NonAscii
  status: FAILURE
- scenario: http-custom-headers
  check: sep-2243-client-base64-unsafe
  name: ClientCustomHeader_Tab
  status: FAILURE
- scenario: http-custom-headers
  check: sep-2243-client-base64-unsafe
  name: ClientCustomHeader_TrailingSpace
  status: FAILURE
- scenario: http-custom-headers
  check: sep-2243-client-base64-unsafe
  name: ClientCustomHeader_Whitespace
  status: FAILURE
- scenario: http-custom-headers
  check: sep-2243-client-encode-values
  name: ClientCustomHeader_Debug
  status: FAILURE
- scenario: http-custom-headers
  check: sep-2243-client-encode-values
  name: ClientCustomHeader_Priority
  status: FAILURE
- scenario: http-custom-headers
  check: sep-2243-client-encode-values
  name: ClientCustomHeader_Verbose
  status: FAILURE
- scenario: http-custom-headers
  check: sep-2243-client-mirrors-designated-params
  name: ClientCustomHeader_EmptyVal
  status: FAILURE
- scenario: http-custom-headers
  check: sep-2243-client-mirrors-designated-params
  name: ClientCustomHeader_InternalSpace
  status: FAILURE
- scenario: http-custom-headers
  check: sep-2243-client-mirrors-designated-params
  name: ClientCustomHeader_Method
  status: FAILURE
- scenario: http-custom-headers
  check: sep-2243-client-mirrors-designated-params
  name: ClientCustomHeader_Region
  status: FAILURE
- scenario: http-custom-headers
  check: sep-2243-client-supports-custom-headers
  name: ClientSupportsCustomHeaders
  status: FAILURE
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
  dataplane: sha256:ade4f96a281663ff447375b15958408073830bce34297b3f922b11e7bd3c3fa7
  fixture: cf-integration 0.1.0
  runner: "@modelcontextprotocol/conformance@0.2.0-alpha.11"
