findings: []
passing:
  http-custom-headers:
    sep-2243-client-base64-unsafe: [ClientCustomHeader_ControlChar, ClientCustomHeader_CrLf, ClientCustomHeader_LeadingSpace, ClientCustomHeader_NonAscii, ClientCustomHeader_Tab, ClientCustomHeader_TrailingSpace, ClientCustomHeader_Whitespace]
    sep-2243-client-encode-values: [ClientCustomHeader_Debug, ClientCustomHeader_Priority, ClientCustomHeader_Verbose]
    sep-2243-client-mirrors-designated-params: [ClientCustomHeaderNoMirrorNumber, ClientCustomHeaderNoMirrorUnannotated, ClientCustomHeader_EmptyVal, ClientCustomHeader_InternalSpace, ClientCustomHeader_Method, ClientCustomHeader_Region]
    sep-2243-client-omit-null: [ClientCustomHeaderOmitNull]
    sep-2243-client-supports-custom-headers: [ClientSupportsCustomHeaders]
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
  control-plane: "1.1.0"
  dataplane: sha256:d4f653560153736075d581d5a72430ad4ff0a7ff4cf9294ac5ff61d8c42097a3
  fixture: cf-integration 0.1.0
  runner: "@modelcontextprotocol/conformance@0.2.0-alpha.12"
  variant: route-maps
