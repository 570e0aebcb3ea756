findings:
- scenario: capabilities
  check: changed /instructions
  name: ""
  status: FAILURE
  fault: it is "contextforge-dataplane-gateway"
- scenario: capabilities
  check: dropped /result/completions
  name: ""
  status: FAILURE
  fault: dropped
- scenario: capabilities
  check: dropped /result/logging
  name: ""
  status: FAILURE
  fault: dropped
- scenario: capabilities
  check: dropped /result/prompts
  name: ""
  status: FAILURE
  fault: dropped
- scenario: capabilities
  check: dropped /result/resources
  name: ""
  status: FAILURE
  fault: dropped
- scenario: capabilities
  check: dropped /result/tools
  name: ""
  status: FAILURE
  fault: dropped
- scenario: completion/complete
  check: changed outcome
  name: ""
  status: FAILURE
  fault: "JSON-RPC error -32603: Routing problem... backend unavailable"
- scenario: prompts/get test_every_field
  check: changed outcome
  name: ""
  status: FAILURE
  fault: "JSON-RPC error -32603: Routing problem... backend unavailable"
- scenario: prompts/get test_prompt_with_image
  check: changed outcome
  name: ""
  status: FAILURE
  fault: "JSON-RPC error -32603: Routing problem... backend unavailable"
- scenario: prompts/get test_simple_prompt
  check: changed outcome
  name: ""
  status: FAILURE
  fault: "JSON-RPC error -32603: Routing problem... backend unavailable"
- scenario: resources/read test://absent
  check: changed /error/code
  name: ""
  status: FAILURE
  fault: it is -32602
- scenario: resources/read test://absent
  check: dropped /error/data
  name: ""
  status: FAILURE
  fault: dropped
- scenario: resources/read test://every-field
  check: changed outcome
  name: ""
  status: FAILURE
  fault: "JSON-RPC error -32603: Routing problem... backend unavailable"
- scenario: resources/read test://static-binary
  check: changed outcome
  name: ""
  status: FAILURE
  fault: "JSON-RPC error -32603: Routing problem... backend unavailable"
- scenario: resources/read test://static-text
  check: changed outcome
  name: ""
  status: FAILURE
  fault: "JSON-RPC error -32603: Routing problem... backend unavailable"
- scenario: resources/read test://template/1/data
  check: changed outcome
  name: ""
  status: FAILURE
  fault: "JSON-RPC error -32602: Routing problem... resource not found"
- scenario: tools/call echo
  check: changed outcome
  name: ""
  status: FAILURE
  fault: "JSON-RPC error -32603: Routing problem... backend unavailable"
- scenario: tools/call get_system_time
  check: changed outcome
  name: ""
  status: FAILURE
  fault: "JSON-RPC error -32603: Routing problem... backend unavailable"
- scenario: tools/call test_audio_content
  check: changed outcome
  name: ""
  status: FAILURE
  fault: "JSON-RPC error -32603: Routing problem... backend unavailable"
- scenario: tools/call test_embedded_resource
  check: changed outcome
  name: ""
  status: FAILURE
  fault: "JSON-RPC error -32603: Routing problem... backend unavailable"
- scenario: tools/call test_error_handling
  check: changed outcome
  name: ""
  status: FAILURE
  fault: "JSON-RPC error -32603: Routing problem... backend unavailable"
- scenario: tools/call test_every_field
  check: changed outcome
  name: ""
  status: FAILURE
  fault: "JSON-RPC error -32603: Routing problem... backend unavailable"
- scenario: tools/call test_image_content
  check: changed outcome
  name: ""
  status: FAILURE
  fault: "JSON-RPC error -32603: Routing problem... backend unavailable"
- scenario: tools/call test_multiple_content_types
  check: changed outcome
  name: ""
  status: FAILURE
  fault: "JSON-RPC error -32603: Routing problem... backend unavailable"
- scenario: tools/call test_simple_text
  check: changed outcome
  name: ""
  status: FAILURE
  fault: "JSON-RPC error -32603: Routing problem... backend unavailable"
- scenario: tools/call test_structured_output
  check: changed outcome
  name: ""
  status: FAILURE
  fault: "JSON-RPC error -32603: Routing problem... backend unavailable"
- scenario: tools/call test_tool_with_logging
  check: changed outcome
  name: ""
  status: FAILURE
  fault: "JSON-RPC error -32603: Routing problem... backend unavailable"
- scenario: tools/call test_tool_with_progress
  check: changed outcome
  name: ""
  status: FAILURE
  fault: "JSON-RPC error -32603: Routing problem... backend unavailable"
passing:
  cf_integration_absent:
    same: [""]
  prompts/get cf_integration_absent:
    same: [""]
  tools/call cf_integration_absent:
    same: [""]
versions:
  control-plane: "1.1.0"
  dataplane: sha256:d4f653560153736075d581d5a72430ad4ff0a7ff4cf9294ac5ff61d8c42097a3
  fixture: cf-integration 0.1.0
  variant: route-maps
