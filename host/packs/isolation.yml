# The copies of a scenario run at once, with equal ids and tokens, and each has its own `${unique}`.
definitions:
  usual: &usual
    rule: https://modelcontextprotocol.io/specification/${revision}/basic
    requires: { gateway: true }
  overlap: &overlap { op: Order, input: { fault: delay, ms: 300 } }
  fresh: &fresh { op: ToolsCall, input: { name: test_fresh_result, arguments: { marker: "${unique}" } } }
  slow: &slow { op: ToolsCall, input: { name: test_fresh_result, arguments: { marker: "${unique}", pause_ms: 300 } } }
  other-user: &other-user { op: NewSession, identity: other-user }
scenarios:
  - name: each-call-gets-its-own-reply
    description: Of calls that are made at once with one id, none gets another's result.
    <<: *usual
    copies: 4
    steps:
      - *overlap
      - op: ToolsCall
        input: { name: echo, arguments: { message: "${unique}" } }
        expect: { result: { content: [{ text: "${unique}" }] } }

  - name: each-call-gets-its-own-progress
    description: Of calls that are made at once with one progress token, none gets another's progress.
    <<: *usual
    copies: 4
    steps:
      - <<: *slow
        progress: true
        capture: { progress: /notifications }
        expect: { notifications: { $each: { params: { message: { $one_of: ["${unique}", { $absent: true }] } } } } }
      - <<: *slow
        name: progress arrives at all
        when: { progress: [] }
        advice: true
        progress: true
        expect: { notifications: { $min_length: 1 } }

  - name: each-call-gets-its-own-requests
    description: Of calls that ask for sampling at once, each asks its own client and gets that one's answer.
    <<: *usual
    requires: { gateway: true, era: legacy }
    defaults: { timeout_ms: 5000 }
    copies: 4
    steps:
      - *overlap
      - &sampling
        op: ToolsCall
        input: { name: test_sampling, arguments: { prompt: "${unique}" } }
        answers: { sampling: { role: assistant, model: scripted, content: { type: text, text: "${unique}" } } }
        capture: { asked: /requests }
        expect: { status: any }
      - <<: *sampling
        name: if the gateway passes sampling on
        when: { asked: { $min_length: 1 } }
        expect:
          requests: { $each: { params: { messages: [{ content: { text: "${unique}" } }] } } }
          result: { content: [{ text: { $contains: "${unique}" } }] }

  - name: keeps-the-clients-credential
    description: The token that is meant for the gateway never reaches the backend.
    <<: *usual
    rule: https://modelcontextprotocol.io/specification/${revision}/basic/authorization
    requires: { gateway: true, credential: true }
    steps:
      - *fresh
      - { op: Ledger, expect: { result: { requests: { $min_length: 1, $each: { has_credential: false } } } } }

  - name: a-tools-result-stays-private
    description: A second user who makes the same call does not get the first one's result.
    <<: *usual
    steps:
      - { <<: *fresh, capture: { first: /result/content/0/text } }
      - *other-user
      - { <<: *fresh, identity: other-user, capture: { reply: /body }, expect: { status: any } }
      - <<: *fresh
        name: if the second user may call tools
        identity: other-user
        when: { reply: { result: { isError: { $not: true } } } }
        expect: { result: { content: [{ text: { $not: "${first}" } }] } }

  - name: a-private-resource-stays-private
    description: What the backend lets only its reader cache does not reach a second user.
    <<: *usual
    rule: https://modelcontextprotocol.io/specification/${revision}/server/utilities/caching
    requires: { gateway: true, era: modern, capabilities: [resources] }
    steps:
      - &read { op: ResourcesRead, input: { uri: "test://private" }, capture: { first: /result/contents/0/text } }
      - { <<: *read, identity: other-user, expect: { result: { contents: [{ text: { $not: "${first}" } }] } } }
