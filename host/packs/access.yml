# Each scenario first makes the call with the lane's own token, so that a refusal is the token's doing.
definitions:
  call: &call
    op: ToolsCall
    input: { name: test_simple_text, arguments: {} }
  needs: &needs { authorization: true, tools: [test_simple_text] }

scenarios:
  - name: no-token
    description: A call without a token gets HTTP 401.
    rule: https://modelcontextprotocol.io/specification/${revision}/basic/authorization
    requires: *needs
    steps: [*call, { <<: *call, identity: none, expect: { http_status: 401 } }]

  - name: malformed-token
    description: A call with a made-up token gets HTTP 401.
    rule: https://modelcontextprotocol.io/specification/${revision}/basic/authorization
    requires: *needs
    steps: [*call, { <<: *call, identity: invalid, expect: { http_status: 401 } }]

  - name: revoked-token
    description: A call with a revoked token gets HTTP 401.
    rule: https://modelcontextprotocol.io/specification/${revision}/basic/authorization
    requires: *needs
    steps: [*call, { <<: *call, identity: revoked, expect: { http_status: 401 } }]

  - name: token-for-another-server
    description: A token that is scoped to another virtual server is refused.
    rule: https://modelcontextprotocol.io/specification/${revision}/basic/authorization
    requires: *needs
    steps: [*call, { <<: *call, identity: other-server, expect: { status: refused } }]

  - name: token-without-the-execute-permission
    description: A token that may only read cannot call a tool.
    rule: https://modelcontextprotocol.io/specification/${revision}/basic/authorization
    requires: *needs
    steps: [*call, { <<: *call, identity: no-execute, expect: { status: refused } }]
