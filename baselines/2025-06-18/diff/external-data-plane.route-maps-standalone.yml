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
  check: changed outcome
  name: ""
  status: FAILURE
  fault: "JSON-RPC error -32602: Routing problem... resource not found"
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
  dataplane: sha256:d4f653560153736075d581d5a72430ad4ff0a7ff4cf9294ac5ff61d8c42097a3
  fixture: cf-integration 0.1.0
  variant: route-maps-standalone
