# Each request is one that the server accepts without the header under test. The specification
# demands only the first scenario. The others are advice: the usual defences of a local server.
definitions:
  names-no-status: &names-no-status { $one_of: ["2024-11-05", "2025-03-26", "2025-06-18"] }
  turned-away: &turned-away { $one_of: [400, 403, 421] }

scenarios:
  - name: refuses-a-foreign-origin
    description: A web page elsewhere cannot use the server.
    rule: https://modelcontextprotocol.io/specification/${revision}/basic/transports
    steps:
      - op: ToolsList
        when: { revision: { $not: *names-no-status } }
        headers: { Origin: "http://attacker.example" }
        expect: { http_status: 403 }
      - name: this revision names no status
        op: ToolsList
        when: { revision: *names-no-status }
        headers: { Origin: "http://attacker.example" }
        expect: { http_status: *turned-away }

  - name: refuses-a-foreign-host
    description: A server on loopback does not answer to another name, which stops DNS rebinding.
    rule: https://modelcontextprotocol.io/specification/${revision}/basic/transports
    advice: true
    requires: { loopback: true }
    steps:
      - op: ToolsList
        headers: { Host: attacker.example }
        expect: { http_status: *turned-away }

  - name: ignores-forged-forwarding-headers
    description: A client cannot make up for a foreign Host or Origin by claiming to be a proxy.
    rule: https://modelcontextprotocol.io/specification/${revision}/basic/transports
    advice: true
    requires: { loopback: true }
    steps:
      - op: ToolsList
        headers:
          Host: attacker.example
          Origin: "http://attacker.example"
          X-Forwarded-Host: localhost
          X-Forwarded-For: 127.0.0.1
          Forwarded: "for=127.0.0.1;host=localhost"
        expect: { http_status: *turned-away }

  - name: grants-no-cors-to-strangers
    description: A preflight from a foreign origin is not answered with that origin or with `*`.
    rule: https://modelcontextprotocol.io/specification/${revision}/basic/transports
    advice: true
    steps:
      - op: Http
        identity: none
        input: { method: OPTIONS }
        headers: { Origin: "http://attacker.example", Access-Control-Request-Method: POST }
        expect:
          status: any
          headers: { Access-Control-Allow-Origin: { $not: { $one_of: ["*", "http://attacker.example"] } } }
