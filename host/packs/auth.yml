# Authorization is optional in MCP, and a server may take a plain key. So the form of a refusal and
# having OAuth metadata are advice. Serving a request that it must refuse is a failure, and so is
# metadata that clients cannot use.
definitions:
  rule: &rule https://modelcontextprotocol.io/specification/${revision}/basic/authorization
  # HTTP 500 is a crash in the check of the token, and no refusal.
  not-served: &not-served { status: any, http_status: { $not: 500 }, body: { $not: { result: {} } } }

scenarios:
  - name: challenges-a-request-without-a-token
    description: The refusal is HTTP 401 with a Bearer challenge.
    rule: *rule
    requires: { credential: true }
    steps:
      - op: ToolsList
        identity: none
        advice: true
        expect: { http_status: 401, headers: { WWW-Authenticate: { $pattern: '(?i)(^|,\s*)bearer\b' } } }
      - op: ToolsList
        identity: none
        when: { has_authorization: true }
        expect: *not-served

  - name: refuses-a-made-up-token
    description: A token that nobody issued gets HTTP 401.
    rule: *rule
    requires: { authorization: true }
    steps:
      - op: ToolsList
        identity: invalid
        advice: true
        expect: { http_status: 401 }
      - op: ToolsList
        identity: invalid
        expect: *not-served

  - name: refuses-a-tampered-token
    description: Your own token with one character changed is not served.
    rule: *rule
    requires: { authorization: true }
    steps:
      - op: ToolsList
        identity: tampered
        expect: *not-served

  - name: refuses-an-unsigned-token
    description: Your own token's claims without a signature are not served.
    rule: *rule
    requires: { authorization: true }
    steps:
      - op: ToolsList
        identity: unsigned
        expect: *not-served

  - name: its-oauth-metadata-can-be-used
    description: A client that follows the metadata finds this server, its provider, and PKCE.
    rule: *rule
    requires: { authorization: true, since: 2025-06-18 }
    steps:
      - op: OAuthDiscovery
        expect:
          result:
            resource:
              problem: { $absent: true }
              is_its_own: true
              metadata: { authorization_servers: { $min_length: 1 } }
            provider:
              problem: { $absent: true }
              is_its_own: true
              metadata: { token_endpoint: { $type: string } }
        capture: { provider: /result/provider/metadata }
      - name: a provider for people has PKCE
        op: OAuthDiscovery
        when: { provider: { authorization_endpoint: { $type: string } }, revision: { $not: "2025-06-18" } }
        expect: { result: { provider: { metadata: { code_challenge_methods_supported: { $contains: S256 } } } } }

  - name: publishes-its-oauth-metadata
    description: The protected resource metadata is where the challenge says, or at a well-known path.
    rule: *rule
    advice: true
    requires: { authorization: true, since: 2025-06-18 }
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
        # One on another origin is followed by the scenario above.
        when: &points-here { headers: { www-authenticate: { $contains: 'resource_metadata="${origin}/' } } }
        capture: { metadata: { from: /headers/www-authenticate, pattern: 'resource_metadata="https?://[^/]+([^"]+)"' } }
        expect: { http_status: 401 }
      - op: Http
        identity: none
        when: *points-here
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
    rule: *rule
    requires: { authorization: true }
    steps:
      - op: ToolsList
        identity: other-audience
        expect: { http_status: 401 }

  - name: keeps-a-session-to-its-user
    description: Another user who learns a session's id cannot use it.
    rule: *rule
    requires: { era: legacy, credential: true, session: true }
    steps:
      - op: Ping
        identity: other-user
        expect: { http_status: { $one_of: [400, 401, 403, 404] } }
