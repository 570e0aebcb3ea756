findings:
- scenario: capabilities
  check: dropped /result/completions
  name: ""
  status: FAILURE
- scenario: capabilities
  check: dropped /result/logging
  name: ""
  status: FAILURE
- scenario: capabilities
  check: dropped /result/prompts
  name: ""
  status: FAILURE
- scenario: capabilities
  check: dropped /result/resources
  name: ""
  status: FAILURE
- scenario: capabilities
  check: dropped /result/tools
  name: ""
  status: FAILURE
- scenario: prompts/list
  check: changed outcome
  name: ""
  status: FAILURE
- scenario: resources/list
  check: changed outcome
  name: ""
  status: FAILURE
- scenario: resources/templates/list
  check: changed outcome
  name: ""
  status: FAILURE
- scenario: tools/list
  check: changed outcome
  name: ""
  status: FAILURE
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
  dataplane: sha256:ade4f96a281663ff447375b15958408073830bce34297b3f922b11e7bd3c3fa7
  fixture: cf-integration 0.1.0
