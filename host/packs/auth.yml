scenarios:
  - name: challenges-a-request-without-a-token
    description: The refusal is HTTP 401 with a Bearer challenge.
    requires: { credential: true }
    steps:
      - op: ToolsList
        identity: none
        expect: { http_status: 401, headers: { WWW-Authenticate: { $pattern: '(?i)(^|,\s*)bearer\b' } } }

  - name: refuses-a-made-up-token
    description: A token that nobody issued gets HTTP 401.
    requires: { credential: true }
    steps:
      - op: ToolsList
        identity: invalid
        expect: { http_status: 401 }

  - name: publishes-its-oauth-metadata
    description: The protected resource metadata is where the challenge says, or at a well-known path.
    requires: { credential: true }
    steps:
      - op: ToolsList
        identity: none
        capture: { headers: /headers }
        expect: { http_status: 401 }
      - name: this revision has no well-known path
        op: ToolsList
        identity: none
        when: { revision: "2025-06-18" }
        expect: { http_status: 401, headers: &points-to-it { www-authenticate: { $pattern: resource_metadata= } } }
      - op: ToolsList
        identity: none
        when: { headers: *points-to-it }
        capture: { metadata: { from: /headers/www-authenticate, pattern: 'resource_metadata="https?://[^/]+([^"]+)"' } }
        expect: { http_status: 401 }
      - op: Http
        identity: none
        when: { headers: *points-to-it }
        input: { url: "${metadata}" }
        expect: { body: &metadata { resource: { $type: string }, authorization_servers: { $min_length: 1 } } }
      - op: Http
        identity: none
        when: { headers: { $not: *points-to-it } }
        input: { url: "/.well-known/oauth-protected-resource${path}" }
        capture: { at-its-path: /http_status }
        expect: { status: any }
      - op: Http
        identity: none
        when: { at-its-path: 200 }
        input: { url: "/.well-known/oauth-protected-resource${path}" }
        expect: { body: *metadata }
      - op: Http
        identity: none
        when: { at-its-path: { $absent: false, $not: 200 } }
        input: { url: /.well-known/oauth-protected-resource }
        expect: { body: *metadata }

  - name: refuses-a-token-for-another-audience
    description: A token that is signed right but meant for someone else gets HTTP 401.
    requires: { credential: true }
    steps:
      - op: ToolsList
        identity: other-audience
        expect: { http_status: 401 }

  - name: keeps-a-session-to-its-user
    description: Another user who learns a session's id cannot use it.
    requires: { era: legacy, credential: true, session: true }
    steps:
      - op: Ping
        identity: other-user
        expect: { http_status: { $one_of: [400, 401, 403, 404] } }
