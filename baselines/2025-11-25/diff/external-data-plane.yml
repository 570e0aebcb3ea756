findings:
- scenario: capabilities
  check: added /instructions
  name: ""
  status: FAILURE
  fault: it is "Rust MCP conformance test server"
- scenario: capabilities
  check: dropped /result/logging
  name: ""
  status: FAILURE
  fault: dropped
- scenario: capabilities
  check: dropped /result/prompts/listChanged
  name: ""
  status: FAILURE
  fault: dropped
- scenario: capabilities
  check: dropped /result/tools/listChanged
  name: ""
  status: FAILURE
  fault: dropped
- scenario: resources/read test://absent
  check: changed /error/code
  name: ""
  status: FAILURE
  fault: it is -32602
- scenario: resources/read test://static-binary
  check: added /result/cacheScope
  name: ""
  status: FAILURE
  fault: it is "private"
- scenario: resources/read test://static-binary
  check: added /result/ttlMs
  name: ""
  status: FAILURE
  fault: it is 0
- scenario: resources/read test://static-text
  check: added /result/cacheScope
  name: ""
  status: FAILURE
  fault: it is "private"
- scenario: resources/read test://static-text
  check: added /result/ttlMs
  name: ""
  status: FAILURE
  fault: it is 0
- scenario: resources/read test://template/1/data
  check: added /result/cacheScope
  name: ""
  status: FAILURE
  fault: it is "private"
- scenario: resources/read test://template/1/data
  check: added /result/ttlMs
  name: ""
  status: FAILURE
  fault: it is 0
- scenario: tools/call test_tool_with_logging
  check: lost /notifications
  name: ""
  status: FAILURE
  fault: 3 were sent, and 0 arrived
passing:
  cf_integration_absent:
    same: [""]
  prompts/get cf_integration_absent:
    same: [""]
  prompts/get test_prompt_with_image:
    same: [""]
  prompts/get test_simple_prompt:
    same: [""]
  prompts/list:
    same: [""]
  resources/list:
    same: [""]
  resources/templates/list:
    same: [""]
  tools/call cf_integration_absent:
    same: [""]
  tools/call echo:
    same: [""]
  tools/call get_system_time:
    same: [""]
  tools/call test_audio_content:
    same: [""]
  tools/call test_embedded_resource:
    same: [""]
  tools/call test_error_handling:
    same: [""]
  tools/call test_image_content:
    same: [""]
  tools/call test_multiple_content_types:
    same: [""]
  tools/call test_simple_text:
    same: [""]
  tools/call test_structured_output:
    same: [""]
  tools/call test_tool_with_progress:
    same: [""]
  tools/list:
    same: [""]
versions:
  control-plane: 1.0.7-20260921
  dataplane: sha256:53d9aac7a67bdd57ea81fa9aebd19aa70c574c3709522969038790507b624319
  fixture: cf-integration 0.1.0
