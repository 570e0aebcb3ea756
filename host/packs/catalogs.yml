definitions:
  not-found: &not-found { error: { code: { $not: -32601 } } }

scenarios:
  - name: tools-are-well-formed
    description: Every page of tools can be read, and each tool has a name and an object schema.
    rule: https://modelcontextprotocol.io/specification/${revision}/server/tools
    requires: { capabilities: [tools] }
    steps:
      - op: ToolsList
        all_pages: true
        expect:
          result: { tools: { $each: { name: { $min_length: 1 }, inputSchema: { type: object } } } }

  - name: a-bad-cursor-is-refused
    description: If the tools come in pages, a cursor that the server never gave out gets -32602.
    rule: https://modelcontextprotocol.io/specification/${revision}/server/utilities/pagination
    advice: true
    requires: { capabilities: [tools] }
    steps:
      - op: ToolsList
        capture: { page: /result }
      - op: ToolsList
        when: { page: { nextCursor: { $type: string } } }
        input: { cursor: "${unique}" }
        expect: { error: { code: -32602 } }

  - name: an-unknown-tool-is-refused
    description: Calling a tool that does not exist is no success, and should be no internal error.
    rule: https://modelcontextprotocol.io/specification/${revision}/server/tools
    requires: { capabilities: [tools] }
    steps:
      - op: ToolsCall
        input: &absent-tool { name: cf_integration_absent, arguments: {} }
        advice: true
        expect: { status: refused }
      - op: ToolsCall
        input: *absent-tool
        expect: { status: any, body: { $not: { result: { isError: { $not: true } } } } }

  - name: text-comes-back-whole
    description: Quotes, line ends and letters beyond ASCII survive a call.
    rule: https://modelcontextprotocol.io/specification/${revision}/server/tools
    requires: { tools: [echo, test_simple_text] }
    vars: { words: "a \"b\"\r\n\tZürich 😀 \\" }
    steps:
      - op: ToolsCall
        input: { name: echo, arguments: { message: "${words}" } }
        expect: { result: { content: [{ text: "${words}" }] } }

  - name: structured-content-is-exact
    description: A whole number that a double cannot hold arrives as it was sent.
    rule: https://modelcontextprotocol.io/specification/${revision}/server/tools
    requires: { since: 2025-06-18, tools: [test_structured_output] }
    steps:
      - op: ToolsCall
        input: { name: test_structured_output, arguments: {} }
        expect: { result: { structuredContent: { n: 9007199254740993 } } }

  - name: prompts-are-well-formed
    description: Every page of prompts can be read, and each prompt has a name.
    rule: https://modelcontextprotocol.io/specification/${revision}/server/prompts
    requires: { capabilities: [prompts] }
    steps:
      - op: PromptsList
        all_pages: true
        expect: { result: { prompts: { $each: { name: { $min_length: 1 } } } } }

  - name: an-unknown-prompt-is-refused
    description: Getting a prompt that does not exist is an error.
    rule: https://modelcontextprotocol.io/specification/${revision}/server/prompts
    requires: { capabilities: [prompts] }
    steps:
      - op: PromptsGet
        input: { name: cf_integration_absent }
        expect: *not-found

  - name: resources-are-well-formed
    description: Every page of resources and of templates can be read, and each has its URI and name.
    rule: https://modelcontextprotocol.io/specification/${revision}/server/resources
    requires: { capabilities: [resources] }
    steps:
      - op: ResourcesList
        all_pages: true
        expect: { result: { resources: { $each: { uri: { $pattern: ":" }, name: { $type: string } } } } }
      - op: resources/templates/list
        capture: { reply: /body }
        expect: { status: any }
      - name: templates, if the server has that method
        op: resources/templates/list
        when: { reply: { $not: { error: { code: -32601 } } } }
        all_pages: true
        expect: { result: { resourceTemplates: { $each: { uriTemplate: { $type: string }, name: { $type: string } } } } }

  - name: an-unknown-resource-is-refused
    description: Reading a resource that does not exist is an error, not empty content.
    rule: https://modelcontextprotocol.io/specification/${revision}/server/resources
    requires: { capabilities: [resources] }
    steps:
      - op: ResourcesRead
        input: { uri: "test://cf-integration-absent" }
        expect: *not-found

  - name: an-unknown-resource-is-32602
    description: The stateless revision has one code for that.
    rule: https://modelcontextprotocol.io/specification/${revision}/server/resources
    requires: { era: modern, capabilities: [resources] }
    steps:
      - op: ResourcesRead
        input: { uri: "test://cf-integration-absent" }
        expect: { error: { code: -32602 } }

  - name: a-list-says-how-to-cache-it
    description: A stateless list has its type, lifetime and scope.
    rule: https://modelcontextprotocol.io/specification/${revision}/server/utilities/caching
    requires: { era: modern, capabilities: [tools] }
    steps:
      - op: ToolsList
        expect:
          result: { resultType: complete, ttlMs: { $type: number }, cacheScope: { $one_of: [public, private] } }

  - name: completes-an-argument
    description: completion/complete gives the values that the fixture has.
    rule: https://modelcontextprotocol.io/specification/${revision}/server/utilities/completion
    requires: { capabilities: [completions], tools: [test_wait] }
    steps:
      - op: completion/complete
        input:
          ref: { type: ref/prompt, name: test_prompt_with_arguments }
          argument: { name: arg1, value: par }
        expect: { result: { completion: { values: { $any_order: [paris, park] } } } }
