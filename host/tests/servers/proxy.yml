lanes:
  proxy:
    command: python3 proxy.py {port} {backend} FAULTS
    env: { TOKEN: "{secret}", OTHER_TOKEN: "{secret:other}", PREFIX: "THE_PREFIX" }
    bearer: "{secret}"
    prefix: "THE_PREFIX"
    identities: { other-user: "{secret:other}" }
    layouts:
      two-backends: { path: /two/mcp, second-prefix: second- }
      some-tools: { path: /some/mcp }
