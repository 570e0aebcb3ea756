# Does each call go where it should, and does the catalog tell the truth?
definitions:
  usual: &usual
    rule: https://modelcontextprotocol.io/specification/${revision}/server/tools
    requires: { gateway: true }
    defaults: { timeout_ms: 5000 }
  needs-lists: &needs-lists { gateway: true, capabilities: [tools] }
  add-a-tool: &add-a-tool { op: Order, input: { fault: add-tool } }
  lists-it: &lists-it
    op: ToolsList
    all_pages: true
    retry_for_ms: 2000
    expect: { result: { tools: { $contains: { name: "test_added_${unique}" } } } }
  payload: &payload
    text: "a \"b\"\r\n\tZürich 😀 \\ <c> &amp; "
    numbers: [0, -1, 0.1, 9007199254740993]
    empty: ["", [], {}, null, false]
    Nested.Key: { "a b": [{ c: "1" }] }
scenarios:
  - name: arguments-arrive-unchanged
    description: The tool gets exactly what the client sent.
    <<: *usual
    steps:
      - op: ToolsCall
        input: { name: test_fresh_result, arguments: &arguments { marker: "${unique}", payload: *payload } }
      - { op: Ledger, expect: { result: { executions: [{ arguments: { $exact: *arguments } }] } } }

  - name: each-call-reaches-its-backend
    description: Of two tools with one name, each is run by its own backend, once.
    <<: *usual
    layout: two-backends
    steps:
      - { op: ToolsCall, input: { name: "${first_prefix}echo", arguments: { message: "first ${unique}" } } }
      - { op: ToolsCall, input: { name: "${second_prefix}echo", arguments: { message: "second ${unique}" } } }
      - op: Ledger
        expect:
          result:
            executions:
              $length: 2
              $any_order:
                - { backend: first, arguments: { message: "first ${unique}" } }
                - { backend: second, arguments: { message: "second ${unique}" } }

  - name: lists-only-the-virtual-servers-tools
    description: A virtual server that holds only `echo` lists no other tool.
    <<: *usual
    requires: *needs-lists
    layout: some-tools
    steps:
      - { op: ToolsList, all_pages: true, expect: { result: { tools: { $length: 1, $each: { name: echo } } } } }

  - name: runs-only-the-virtual-servers-tools
    description: A virtual server that holds only `echo` runs no other tool.
    <<: *usual
    layout: some-tools
    steps:
      - { op: ToolsCall, input: { name: echo, arguments: { message: hello } } }
      - { op: ToolsCall, input: { name: test_fresh_result, arguments: { marker: "${unique}" } }, expect: { status: any } }
      - { op: Ledger, expect: { result: { executions: [] } } }

  - name: names-stay-stable
    description: Adding a second backend does not rename a tool that only the first one has.
    <<: *usual
    advice: true
    requires: *needs-lists
    layout: two-backends
    steps:
      - op: ToolsList
        all_pages: true
        expect: { result: { tools: { $contains: { name: "${prefix}test_simple_text" } } } }

  - name: a-changed-catalog-shows
    description: A tool that the backend adds is soon listed.
    <<: *usual
    advice: true
    requires: *needs-lists
    steps: [{ op: ToolsList }, *add-a-tool, *lists-it]

  - name: an-announced-change-shows
    description: When the client is told that the tools have changed, its next list has the change.
    <<: *usual
    requires: { <<: *needs-lists, era: legacy }
    steps:
      - { op: ToolsList, capture: { before: /result } }
      - *add-a-tool
      - op: ToolsCall
        input: { name: echo, arguments: { message: "${unique}" } }
        # This has the session's own stream read too.
        answers: { roots: { roots: [] } }
        capture: { told: /notifications }
      - <<: *lists-it
        name: if the client is told of the change
        retry_for_ms: 0
        when: { told: { $contains: { method: notifications/tools/list_changed } } }

  - name: streams-are-not-held-back
    description: Progress reaches the client while the call still runs.
    <<: *usual
    advice: true
    steps:
      - { op: Order, input: { fault: stall } }
      - op: ToolsCall
        input: { name: echo, arguments: { message: "${unique}" } }
        progress: true
        stream_expect: { timeout_ms: 4000, events: [{ data: { method: notifications/progress } }] }
