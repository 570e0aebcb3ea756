definitions:
  sampled: &sampled { role: assistant, model: scripted, content: { type: text, text: "${unique}" } }
  accepted: &accepted { action: accept, content: { name: "${unique}", username: "${unique}", email: a@example.com } }
  repeated: &repeated { content: [{ text: { $contains: "${unique}" } }] }

scenarios:
  - name: progress-arrives-in-order
    description: Each progress notification arrives, on the caller's token, before the result.
    rule: https://modelcontextprotocol.io/specification/${revision}/schema#progressnotification
    requires: { tools: [test_tool_with_progress] }
    steps:
      - op: ToolsCall
        input: { name: test_tool_with_progress, arguments: { pause_ms: 20 } }
        progress: true
        expect:
          notifications:
            - { method: notifications/progress, params: { progressToken: cf-integration, progress: 0 } }
            - { params: { progressToken: cf-integration, progress: 50 } }
            - { params: { progressToken: cf-integration, progress: 100 } }

  - name: no-progress-unless-asked-for
    description: A call without a progress token gets no progress.
    rule: https://modelcontextprotocol.io/specification/${revision}/schema#progressnotification
    requires: { tools: [test_tool_with_progress] }
    steps:
      - op: ToolsCall
        input: { name: test_tool_with_progress, arguments: {} }
        expect: { notifications: { $not: { $contains: { method: notifications/progress } } } }

  - name: logs-arrive
    description: A tool's log messages arrive during its call.
    rule: https://modelcontextprotocol.io/specification/${revision}/server/utilities/logging
    requires: { era: legacy, capabilities: [logging], tools: [test_tool_with_logging] }
    steps:
      - op: logging/setLevel
        input: { level: debug }
      - op: ToolsCall
        input: { name: test_tool_with_logging, arguments: { pause_ms: 20 } }
        expect: { notifications: { $length: 3, $each: { method: notifications/message } } }

  - name: sampling-in-a-session
    description: The server's sampling request reaches the client, and the answer reaches the tool.
    rule: https://modelcontextprotocol.io/specification/${revision}/client/sampling
    requires: { era: legacy, tools: [test_sampling] }
    steps:
      - op: ToolsCall
        input: { name: test_sampling, arguments: { prompt: Say something. } }
        answers: { sampling: *sampled }
        expect: { requests: [{ method: sampling/createMessage }], result: *repeated }

  - name: elicitation-in-a-session
    description: The same for elicitation.
    rule: https://modelcontextprotocol.io/specification/${revision}/client/elicitation
    requires: { era: legacy, since: 2025-06-18, tools: [test_elicitation] }
    steps:
      - op: ToolsCall
        input: { name: test_elicitation, arguments: { message: Who are you? } }
        answers: { elicitation: *accepted }
        expect: { requests: [{ method: elicitation/create }], result: *repeated }

  - name: roots-in-a-session
    description: The same for roots.
    rule: https://modelcontextprotocol.io/specification/${revision}/client/roots
    requires: { era: legacy, tools: [test_roots] }
    steps:
      - op: ToolsCall
        input: { name: test_roots, arguments: {} }
        answers: { roots: { roots: [{ uri: "file:///${unique}" }] } }
        expect: { requests: [{ method: roots/list }], result: *repeated }

  - name: input-without-a-session
    description: A stateless call asks for sampling, elicitation and roots, and ends once it has them.
    rule: https://modelcontextprotocol.io/specification/${revision}/basic/patterns/mrtr
    requires: { era: modern, tools: [test_input_required_result_multiple_inputs] }
    steps:
      - op: ToolsCall
        input: { name: test_input_required_result_multiple_inputs, arguments: {} }
        answers: { sampling: *sampled, elicitation: *accepted, roots: { roots: [] } }
        expect:
          requests:
            $any_order: [{ method: sampling/createMessage }, { method: elicitation/create }, { method: roots/list }]
          result: { resultType: complete }
