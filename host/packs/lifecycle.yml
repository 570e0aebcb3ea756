definitions:
  hello: &hello
    capabilities: {}
    clientInfo: { name: cf-integration, version: "1" }

scenarios:
  - name: agrees-on-a-known-version
    description: initialize gives back a version that the server speaks, its capabilities and its name.
    rule: https://modelcontextprotocol.io/specification/${revision}/basic/lifecycle
    requires: { era: legacy }
    steps:
      - op: Initialize
        input: { <<: *hello, protocolVersion: "${revision}" }
        expect:
          result: { protocolVersion: "${revision}", capabilities: {}, serverInfo: { name: { $type: string } } }

  - name: offers-its-own-version-for-an-unknown-one
    description: initialize with a version that does not exist gets one that does.
    rule: https://modelcontextprotocol.io/specification/${revision}/basic/lifecycle
    requires: { era: legacy }
    steps:
      - op: Initialize
        input: { <<: *hello, protocolVersion: "1999-01-01" }
        expect:
          result: { protocolVersion: { $pattern: '^20\d\d-\d\d-\d\d$' } }

  - name: lists-its-versions
    description: server/discover names this revision.
    rule: https://modelcontextprotocol.io/specification/${revision}/server/discover
    requires: { era: modern }
    steps:
      - op: server/discover
        expect:
          result: { supportedVersions: { $contains: "${revision}" }, capabilities: {} }

  - name: refuses-an-unknown-version
    description: A request in a version that does not exist gets HTTP 400 and the supported ones.
    rule: https://modelcontextprotocol.io/specification/${revision}/basic/versioning
    requires: { era: modern }
    steps:
      - op: server/discover
        headers: { MCP-Protocol-Version: "2099-01-01" }
        input: { _meta: { io.modelcontextprotocol/protocolVersion: "2099-01-01" } }
        expect:
          http_status: 400
          error: { code: -32022, data: { supported: { $min_length: 1 } } }

  - name: refuses-a-bad-version-header
    description: A version header that the server does not speak gets HTTP 400.
    rule: https://modelcontextprotocol.io/specification/${revision}/basic/transports
    requires: { era: legacy, since: 2025-06-18 }
    steps:
      - op: Ping
        headers: { MCP-Protocol-Version: "1999-01-01" }
        expect: { http_status: 400 }

  - name: accepts-a-notification
    description: A notification gets an empty HTTP 202.
    rule: https://modelcontextprotocol.io/specification/${revision}/basic/transports
    requires: { era: legacy }
    steps:
      - op: Initialize
        input: { <<: *hello, protocolVersion: "${revision}" }
      - op: notifications/initialized
        expect: { status: no_response, http_status: 202 }

  - name: demands-the-session-id
    description: A server with sessions refuses a request without one.
    rule: https://modelcontextprotocol.io/specification/${revision}/basic/transports
    advice: true
    requires: { era: legacy, session: true }
    steps:
      - op: ToolsList
        headers: { Mcp-Session-Id: null }
        expect: { http_status: 400 }

  - name: answers-404-for-an-unknown-session
    description: This is what tells a client to start a new session.
    rule: https://modelcontextprotocol.io/specification/${revision}/basic/transports
    advice: true
    requires: { era: legacy, session: true }
    steps:
      - op: Ping
        headers: { Mcp-Session-Id: "${unique}" }
        expect: { http_status: 404 }

  - name: ends-a-session
    description: DELETE ends the session, or gets HTTP 405.
    rule: https://modelcontextprotocol.io/specification/${revision}/basic/transports
    requires: { era: legacy, session: true }
    steps:
      - op: EndSession
        capture: { status: /http_status }
        expect: { http_status: { $one_of: [200, 202, 204, 405] } }
      - op: Ping
        when: { status: { $not: 405 } }
        expect: { http_status: 404 }

  - name: unknown-method-is-32601
    description: A method that does not exist gets the JSON-RPC code for that.
    rule: https://modelcontextprotocol.io/specification/${revision}/basic
    steps:
      - op: cf-integration/absent
        expect: { error: { code: -32601 } }

  - name: unknown-method-is-404
    description: In the stateless revision it also gets that HTTP status.
    rule: https://modelcontextprotocol.io/specification/${revision}/basic/transports
    requires: { era: modern }
    steps:
      - op: cf-integration/absent
        expect: { http_status: 404 }

  - name: refuses-a-header-that-contradicts-the-body
    description: Otherwise a proxy would allow one method, and the server run another.
    rule: https://modelcontextprotocol.io/specification/${revision}/basic/transports
    requires: { era: modern }
    steps:
      - op: server/discover
        headers: { Mcp-Method: tools/list }
        expect: { http_status: 400, error: { code: -32020 } }

  - name: refuses-malformed-json
    description: A body that is not JSON is refused as the client's fault.
    rule: https://modelcontextprotocol.io/specification/${revision}/basic/transports
    steps:
      - op: Http
        input: { method: POST, body: '{"jsonrpc":' }
        # Without it, a stateless server could refuse before it has read the body.
        headers: { Mcp-Method: tools/list }
        expect: { status: refused }

  - name: survives-a-stray-cancellation
    description: Cancelling a request that was never made does no harm.
    rule: https://modelcontextprotocol.io/specification/${revision}/basic/utilities/cancellation
    requires: { era: legacy }
    steps:
      - op: notifications/cancelled
        input: { requestId: "${unique}" }
        expect: { status: no_response }
      - op: Ping

  - name: passes-a-cancellation-on
    description: A cancelled call stops in the tool itself.
    rule: https://modelcontextprotocol.io/specification/${revision}/basic
    requires: { tools: [test_wait, test_was_cancelled] }
    steps:
      - op: ToolsCall
        input: { name: test_wait, arguments: { marker: "${unique}" } }
        progress: true
        cancel_after_events: 1
      - op: ToolsCall
        input: { name: test_was_cancelled, arguments: { marker: "${unique}" } }
        retry_for_ms: 1000
        expect: { result: { content: [{ text: cancelled }] } }
