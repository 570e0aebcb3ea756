findings:
- scenario: capabilities
  check: added /result/resources/listChanged
  name: ""
  status: FAILURE
  fault: it is false
- scenario: capabilities
  check: changed /result/prompts/listChanged
  name: ""
  status: FAILURE
  fault: it is false
- scenario: capabilities
  check: changed /result/resources/subscribe
  name: ""
  status: FAILURE
  fault: it is false
- scenario: capabilities
  check: changed /result/tools/listChanged
  name: ""
  status: FAILURE
  fault: it is false
- scenario: capabilities
  check: dropped /instructions
  name: ""
  status: FAILURE
  fault: dropped
- scenario: cf_integration_absent
  check: added /error/data
  name: ""
  status: FAILURE
  fault: it is "cf_integration_absent"
- scenario: prompts/get test_every_field
  check: changed outcome
  name: ""
  status: FAILURE
  fault: "JSON-RPC error -32603: Internal server error"
- scenario: prompts/get test_prompt_with_image
  check: added /result/description
  name: ""
  status: FAILURE
  fault: it is "Holds an image"
- scenario: prompts/get test_simple_prompt
  check: added /result/description
  name: ""
  status: FAILURE
  fault: it is "Has no arguments"
- scenario: prompts/list
  check: added /test_input_required_result_prompt
  name: ""
  status: FAILURE
  fault: added
- scenario: prompts/list
  check: dropped /test_every_field/_meta
  name: ""
  status: FAILURE
  fault: dropped
- scenario: prompts/list
  check: dropped /test_every_field/arguments/0/title
  name: ""
  status: FAILURE
  fault: dropped
- scenario: prompts/list
  check: dropped /test_every_field/icons
  name: ""
  status: FAILURE
  fault: dropped
- scenario: prompts/list
  check: dropped /test_every_field/unknownField
  name: ""
  status: FAILURE
  fault: dropped
- scenario: resources/list
  check: dropped /test://every-field/_meta
  name: ""
  status: FAILURE
  fault: dropped
- scenario: resources/list
  check: dropped /test://every-field/annotations
  name: ""
  status: FAILURE
  fault: dropped
- scenario: resources/list
  check: dropped /test://every-field/icons
  name: ""
  status: FAILURE
  fault: dropped
- scenario: resources/list
  check: dropped /test://every-field/size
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
- scenario: resources/read test://absent
  check: dropped /error/data
  name: ""
  status: FAILURE
  fault: dropped
- scenario: resources/read test://every-field
  check: dropped /result/_meta
  name: ""
  status: FAILURE
  fault: dropped
- scenario: resources/read test://every-field
  check: dropped /result/contents/0/_meta
  name: ""
  status: FAILURE
  fault: dropped
- scenario: resources/read test://every-field
  check: dropped /result/contents/0/unknownField
  name: ""
  status: FAILURE
  fault: dropped
- scenario: resources/read test://every-field
  check: dropped /result/contents/1
  name: ""
  status: FAILURE
  fault: dropped
- scenario: resources/read test://every-field
  check: dropped /result/unknownField
  name: ""
  status: FAILURE
  fault: dropped
- scenario: resources/read test://static-binary
  check: changed outcome
  name: ""
  status: FAILURE
  fault: "JSON-RPC error -32603: Internal server error"
- scenario: resources/read test://template/1/data
  check: changed outcome
  name: ""
  status: FAILURE
  fault: "JSON-RPC error -32602: Unknown resource: test://template/1/data"
- scenario: resources/templates/list
  check: dropped /test://every-field/{id}/_meta
  name: ""
  status: FAILURE
  fault: dropped
- scenario: resources/templates/list
  check: dropped /test://every-field/{id}/annotations
  name: ""
  status: FAILURE
  fault: dropped
- scenario: resources/templates/list
  check: dropped /test://every-field/{id}/icons
  name: ""
  status: FAILURE
  fault: dropped
- scenario: resources/templates/list
  check: dropped /test://every-field/{id}/unknownField
  name: ""
  status: FAILURE
  fault: dropped
- scenario: tools/call cf_integration_absent
  check: changed outcome
  name: ""
  status: FAILURE
  fault: "a tool error: Unknown tool: cf_integration_absent"
- scenario: tools/call test_every_field
  check: dropped /result/_meta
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
  check: dropped /result/content/4/annotations
  name: ""
  status: FAILURE
  fault: dropped
- scenario: tools/call test_every_field
  check: dropped /result/content/4/icons
  name: ""
  status: FAILURE
  fault: dropped
- scenario: tools/call test_every_field
  check: dropped /result/content/4/title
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
- scenario: tools/call test_structured_output
  check: added /result/isError
  name: ""
  status: FAILURE
  fault: it is false
- scenario: tools/call test_structured_output
  check: dropped /result/_meta
  name: ""
  status: FAILURE
  fault: dropped
- scenario: tools/call test_tool_with_logging
  check: lost /notifications
  name: ""
  status: FAILURE
  fault: 3 were sent, and 0 arrived
- scenario: tools/call test_tool_with_progress
  check: added /notifications
  name: ""
  status: FAILURE
  fault: 3 were sent, and 6 arrived
- scenario: tools/list
  check: added /echo/annotations
  name: ""
  status: FAILURE
  fault: it is {}
- scenario: tools/list
  check: added /get_system_time/annotations
  name: ""
  status: FAILURE
  fault: it is {}
- scenario: tools/list
  check: added /json_schema_2020_12_tool/annotations
  name: ""
  status: FAILURE
  fault: it is {}
- scenario: tools/list
  check: added /test_audio_content/annotations
  name: ""
  status: FAILURE
  fault: it is {}
- scenario: tools/list
  check: added /test_elicitation/annotations
  name: ""
  status: FAILURE
  fault: it is {}
- scenario: tools/list
  check: added /test_elicitation_sep1034_defaults/annotations
  name: ""
  status: FAILURE
  fault: it is {}
- scenario: tools/list
  check: added /test_elicitation_sep1330_enums/annotations
  name: ""
  status: FAILURE
  fault: it is {}
- scenario: tools/list
  check: added /test_embedded_resource/annotations
  name: ""
  status: FAILURE
  fault: it is {}
- scenario: tools/list
  check: added /test_error_handling/annotations
  name: ""
  status: FAILURE
  fault: it is {}
- scenario: tools/list
  check: added /test_fresh_result/annotations
  name: ""
  status: FAILURE
  fault: it is {}
- scenario: tools/list
  check: added /test_header_parameter/annotations
  name: ""
  status: FAILURE
  fault: it is {}
- scenario: tools/list
  check: added /test_image_content/annotations
  name: ""
  status: FAILURE
  fault: it is {}
- scenario: tools/list
  check: added /test_input_required_result_capabilities/annotations
  name: ""
  status: FAILURE
  fault: it is {}
- scenario: tools/list
  check: added /test_input_required_result_elicitation/annotations
  name: ""
  status: FAILURE
  fault: it is {}
- scenario: tools/list
  check: added /test_input_required_result_list_roots/annotations
  name: ""
  status: FAILURE
  fault: it is {}
- scenario: tools/list
  check: added /test_input_required_result_multi_round/annotations
  name: ""
  status: FAILURE
  fault: it is {}
- scenario: tools/list
  check: added /test_input_required_result_multiple_inputs/annotations
  name: ""
  status: FAILURE
  fault: it is {}
- scenario: tools/list
  check: added /test_input_required_result_request_state/annotations
  name: ""
  status: FAILURE
  fault: it is {}
- scenario: tools/list
  check: added /test_input_required_result_sampling/annotations
  name: ""
  status: FAILURE
  fault: it is {}
- scenario: tools/list
  check: added /test_input_required_result_tampered_state/annotations
  name: ""
  status: FAILURE
  fault: it is {}
- scenario: tools/list
  check: added /test_logging_tool/annotations
  name: ""
  status: FAILURE
  fault: it is {}
- scenario: tools/list
  check: added /test_missing_capability/annotations
  name: ""
  status: FAILURE
  fault: it is {}
- scenario: tools/list
  check: added /test_multiple_content_types/annotations
  name: ""
  status: FAILURE
  fault: it is {}
- scenario: tools/list
  check: added /test_reconnection/annotations
  name: ""
  status: FAILURE
  fault: it is {}
- scenario: tools/list
  check: added /test_roots/annotations
  name: ""
  status: FAILURE
  fault: it is {}
- scenario: tools/list
  check: added /test_sampling/annotations
  name: ""
  status: FAILURE
  fault: it is {}
- scenario: tools/list
  check: added /test_simple_text/annotations
  name: ""
  status: FAILURE
  fault: it is {}
- scenario: tools/list
  check: added /test_streaming_elicitation/annotations
  name: ""
  status: FAILURE
  fault: it is {}
- scenario: tools/list
  check: added /test_tool_with_logging/annotations
  name: ""
  status: FAILURE
  fault: it is {}
- scenario: tools/list
  check: added /test_tool_with_progress/annotations
  name: ""
  status: FAILURE
  fault: it is {}
- scenario: tools/list
  check: added /test_trigger_prompt_change/annotations
  name: ""
  status: FAILURE
  fault: it is {}
- scenario: tools/list
  check: added /test_trigger_tool_change/annotations
  name: ""
  status: FAILURE
  fault: it is {}
- scenario: tools/list
  check: added /test_wait/annotations
  name: ""
  status: FAILURE
  fault: it is {}
- scenario: tools/list
  check: added /test_was_cancelled/annotations
  name: ""
  status: FAILURE
  fault: it is {}
- scenario: tools/list
  check: dropped /test_every_field/_meta
  name: ""
  status: FAILURE
  fault: dropped
- scenario: tools/list
  check: dropped /test_every_field/execution
  name: ""
  status: FAILURE
  fault: dropped
- scenario: tools/list
  check: dropped /test_every_field/icons
  name: ""
  status: FAILURE
  fault: dropped
- scenario: tools/list
  check: dropped /test_every_field/unknownField
  name: ""
  status: FAILURE
  fault: dropped
- scenario: tools/list
  check: dropped /test_structured_output/_meta
  name: ""
  status: FAILURE
  fault: dropped
passing:
  completion/complete:
    same: [""]
  prompts/get cf_integration_absent:
    same: [""]
  "resources/read test://static-text":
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
versions:
  control-plane: "1.1.0"
  fixture: cf-integration 0.1.0
