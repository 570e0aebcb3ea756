findings:
- scenario: capabilities
  check: changed /instructions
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
- scenario: prompts/get test_every_field
  check: dropped /result/messages/0/content/unknownField
  name: ""
  status: FAILURE
  fault: dropped
- scenario: prompts/get test_every_field
  check: dropped /result/messages/1/content/unknownField
  name: ""
  status: FAILURE
  fault: dropped
- scenario: prompts/get test_every_field
  check: dropped /result/messages/2/content/unknownField
  name: ""
  status: FAILURE
  fault: dropped
- scenario: prompts/get test_every_field
  check: dropped /result/messages/3/content/resource/unknownField
  name: ""
  status: FAILURE
  fault: dropped
- scenario: prompts/get test_every_field
  check: dropped /result/messages/3/content/unknownField
  name: ""
  status: FAILURE
  fault: dropped
- scenario: prompts/get test_every_field
  check: dropped /result/messages/4/content/unknownField
  name: ""
  status: FAILURE
  fault: dropped
- scenario: prompts/get test_every_field
  check: dropped /result/unknownField
  name: ""
  status: FAILURE
  fault: dropped
- scenario: prompts/list
  check: dropped /test_every_field/unknownField
  name: ""
  status: FAILURE
  fault: dropped
- scenario: resources/list
  check: dropped /test://every-field/unknownField
  name: ""
  status: FAILURE
  fault: dropped
- scenario: resources/read test://absent
  check: changed /error/code
  name: ""
  status: FAILURE
  fault: it is -32602
- scenario: resources/read test://every-field
  check: added /result/cacheScope
  name: ""
  status: FAILURE
  fault: it is "private"
- scenario: resources/read test://every-field
  check: added /result/ttlMs
  name: ""
  status: FAILURE
  fault: it is 0
- scenario: resources/read test://every-field
  check: dropped /result/contents/0/unknownField
  name: ""
  status: FAILURE
  fault: dropped
- scenario: resources/read test://every-field
  check: dropped /result/contents/1/unknownField
  name: ""
  status: FAILURE
  fault: dropped
- scenario: resources/read test://every-field
  check: dropped /result/unknownField
  name: ""
  status: FAILURE
  fault: dropped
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
- scenario: resources/templates/list
  check: dropped /test://every-field/{id}/unknownField
  name: ""
  status: FAILURE
  fault: dropped
- scenario: tools/call test_every_field
  check: dropped /result/content/0/unknownField
  name: ""
  status: FAILURE
  fault: dropped
- scenario: tools/call test_every_field
  check: dropped /result/content/1/unknownField
  name: ""
  status: FAILURE
  fault: dropped
- scenario: tools/call test_every_field
  check: dropped /result/content/2/unknownField
  name: ""
  status: FAILURE
  fault: dropped
- scenario: tools/call test_every_field
  check: dropped /result/content/3/resource/unknownField
  name: ""
  status: FAILURE
  fault: dropped
- scenario: tools/call test_every_field
  check: dropped /result/content/3/unknownField
  name: ""
  status: FAILURE
  fault: dropped
- scenario: tools/call test_every_field
  check: dropped /result/content/4/unknownField
  name: ""
  status: FAILURE
  fault: dropped
- scenario: tools/call test_every_field
  check: dropped /result/unknownField
  name: ""
  status: FAILURE
  fault: dropped
- scenario: tools/call test_tool_with_logging
  check: lost /notifications
  name: ""
  status: FAILURE
  fault: 3 were sent, and 0 arrived
- scenario: tools/list
  check: dropped /test_every_field/execution
  name: ""
  status: FAILURE
  fault: dropped
- scenario: tools/list
  check: dropped /test_every_field/unknownField
  name: ""
  status: FAILURE
  fault: dropped
passing:
  cf_integration_absent:
    same: [""]
  completion/complete:
    same: [""]
  prompts/get cf_integration_absent:
    same: [""]
  prompts/get test_prompt_with_image:
    same: [""]
  prompts/get test_simple_prompt:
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
versions:
  control-plane: 1.0.7-20260921
  dataplane: sha256:722de0e1b41736b3b541cb87137644e2225cd2a1854dc202784fc85b661e1f94
  fixture: cf-integration 0.1.0
