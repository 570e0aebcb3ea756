# The backend misbehaves to order, and the gateway must cope. An order is for the requests that hold `${unique}`.
# No step waits for a gateway's own timeout: five seconds is late for a fault that it can see at once.
definitions:
  usual: &usual
    rule: https://modelcontextprotocol.io/specification/${revision}/basic
    requires: { gateway: true }
    defaults: { timeout_ms: 5000 }
  marked: &marked { op: ToolsCall, input: { name: echo, arguments: { message: "${unique}" } } }
  gets-an-error: &gets-an-error
    <<: *marked
    expect: { status: responded, body: { $not: { result: { isError: { $not: true } } } } }
  under-way: &under-way { <<: *marked, background: true }
  # An error proves nothing if the gateway never got as far as the backend.
  arrived: &arrived
    name: the call reaches the backend
    op: Ledger
    retry_for_ms: 5000
    expect: { result: { requests: { $contains: { method: tools/call } } } }
  works: &works
    name: another call works
    op: ToolsCall
    input: { name: "${first_prefix}echo", arguments: { message: another call } }
    expect: { result: { content: [{ text: another call }] } }
  second-frozen: &second-frozen { op: Order, input: { fault: freeze, backend: second, all_requests: true } }
scenarios:
  - name: reports-a-backends-http-500
    description: The client gets a prompt error with its own id.
    <<: *usual
    steps: [{ op: Order, input: { fault: http-500 } }, *gets-an-error, *arrived]

  - name: reports-a-dropped-connection
    description: The client gets a prompt error when the backend hangs up.
    <<: *usual
    steps: [{ op: Order, input: { fault: drop } }, *gets-an-error, *arrived]

  - name: reports-garbage
    description: The client gets a prompt error when the backend's reply is not JSON.
    <<: *usual
    steps: [{ op: Order, input: { fault: garbage } }, *gets-an-error, *arrived]

  - name: reports-a-wrong-id
    description: The client gets a prompt response with its own id, when the backend's has another.
    <<: *usual
    steps: [{ op: Order, input: { fault: wrong-id } }, { <<: *marked, expect: { status: responded } }, *arrived]

  - name: reports-a-cut-stream
    description: The client gets a prompt error when the backend stops in the middle of a stream.
    <<: *usual
    steps: [{ op: Order, input: { fault: cut-stream } }, { <<: *gets-an-error, progress: true }, *arrived]

  - name: runs-a-tool-at-most-once
    description: A call whose answer is lost is not sent again, since the tool is not known to be idempotent.
    <<: *usual
    steps:
      - { op: Order, input: { fault: drop } }
      - *under-way
      - *arrived
      - { op: Wait, input: { ms: 2500 } }
      - { op: Ledger, expect: { result: { executions: { $length: 1 } } } }

  - name: keeps-the-session-after-a-fault
    description: One failed call does not take the next ones with it.
    <<: *usual
    steps:
      - { op: Order, input: { fault: http-500 } }
      - *under-way
      - *arrived
      - { op: Wait, input: { ms: 500 } }
      - { <<: *works, retry_for_ms: 3000 }

  - name: waits-for-a-slow-backend
    description: A result that takes two seconds still arrives.
    <<: *usual
    defaults: { timeout_ms: 7000 }
    steps:
      - { op: Order, input: { fault: delay, ms: 2000 } }
      - { <<: *marked, expect: { result: { content: [{ text: "${unique}" }] } } }

  - name: a-frozen-call-blocks-no-other
    description: While one call waits for the backend, the same client can make another.
    <<: *usual
    steps: [{ op: Order, input: { fault: freeze } }, *under-way, *arrived, *works]

  - name: a-cancellation-arrives
    description: The backend learns that the client has cancelled a call.
    <<: *usual
    steps:
      - { op: Order, input: { fault: freeze } }
      - *under-way
      - *arrived
      - op: Cancel
      - op: Ledger
        advice: true
        retry_for_ms: 3000
        expect: { result: { requests: { $contains: { method: tools/call, cancelled: true } } } }

  - name: a-frozen-backend-blocks-no-other
    description: With one of two backends frozen, a client can still connect and call the other.
    <<: *usual
    layout: two-backends
    steps: [*second-frozen, { op: NewSession }, *works]

  - name: a-frozen-backend-blocks-no-list
    description: With one of two backends frozen, the other's tools are still listed.
    <<: *usual
    requires: { gateway: true, capabilities: [tools] }
    layout: two-backends
    steps:
      - *second-frozen
      - { op: ToolsList, all_pages: true, expect: { result: { tools: { $contains: { name: "${first_prefix}echo" } } } } }

  - name: recovers-from-an-outage
    description: Once the backend is back, a new client gets through.
    <<: *usual
    steps:
      - { op: Order, input: { fault: drop, all_requests: true } }
      - *under-way
      - { op: Wait, input: { ms: 700 } }
      - { op: Order, input: { fault: none } }
      - { op: NewSession, retry_for_ms: 3000 }
      - { <<: *works, retry_for_ms: 5000 }

  - name: survives-a-backends-restart
    description: When the backend has lost its sessions, the client's goes on, or ends with HTTP 404.
    <<: *usual
    requires: { gateway: true, era: legacy }
    steps:
      - *works
      - { op: Order, input: { fault: forget-sessions } }
      - <<: *marked
        capture: { status: /http_status }
        expect: { status: any, http_status: { $type: number } }
      - { op: NewSession, when: { status: 404 } }
      - { <<: *works, retry_for_ms: 3000 }
