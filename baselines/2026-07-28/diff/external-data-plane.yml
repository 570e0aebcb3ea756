findings:
- scenario: capabilities
  check: dropped /instructions
  name: ""
  status: FAILURE
  fault: dropped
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
  fault: "JSON-RPC error -32603: Routing problem... session id not created"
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
  check: changed outcome
  name: ""
  status: FAILURE
  fault: "JSON-RPC error -32603: Routing problem... session id not created"
- scenario: resources/list
  check: changed outcome
  name: ""
  status: FAILURE
  fault: "JSON-RPC error -32603: Routing problem... session id not created"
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
- scenario: resources/templates/list
  check: changed outcome
  name: ""
  status: FAILURE
  fault: "JSON-RPC error -32603: Routing problem... session id not created"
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
- scenario: tools/list
  check: changed outcome
  name: ""
  status: FAILURE
  fault: "JSON-RPC error -32603: Routing problem... session id not created"
passing:
  cf_integration_absent:
    same: [""]
  prompts/get cf_integration_absent:
    same: [""]
  prompts/get test_prompt_with_image:
    same: [""]
  prompts/get test_simple_prompt:
    same: [""]
  "resources/read test://absent":
    same: [""]
  "resources/read test://static-binary":
    same: [""]
  "resources/read test://static-text":
    same: [""]
  "resources/read test://template/1/data":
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
  tools/call test_tool_with_logging:
    same: [""]
  tools/call test_tool_with_progress:
    same: [""]
versions:
  control-plane: 1.0.7-20260921
  dataplane: sha256:722de0e1b41736b3b541cb87137644e2225cd2a1854dc202784fc85b661e1f94
  fixture: cf-integration 0.1.0
