# Lanes for three other gateways. Each installs itself once, and stays on loopback and offline.
#
#     cf-integration check --lane fastmcp
lanes:
  fastmcp:
    install: fastmcp==4.2.12
    command: fastmcp run {backend} --transport http --host 127.0.0.1 --port {port} --no-banner
    env: { FASTMCP_CHECK_FOR_UPDATES: "off" }

  litellm:
    install: litellm[proxy]==1.116.0
    command: litellm --config litellm.yaml --host 127.0.0.1 --port {port}
    # These select its own copies of files that it would download.
    env:
      LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS: "True"
      LITELLM_LOCAL_AUTOROUTER_PRESETS: "True"
      LITELLM_LOCAL_BLOG_POSTS: "True"
      LITELLM_LOCAL_MODEL_COST_MAP: "True"
      LITELLM_LOCAL_POLICY_TEMPLATES: "True"
    files:
      litellm.yaml: |
        model_list: []
        mcp_servers:
          up: { url: "{backend}", transport: http }
          second: { url: "{second-backend}", transport: http }
          some: { url: "{backend}", transport: http, allowed_tools: [echo] }
        general_settings:
          master_key: sk-{secret}
    ready: /health/liveliness
    path: /up/mcp
    bearer: sk-{secret}
    prefix: up-
    layouts:
      two-backends: { path: "/up,second/mcp", second-prefix: second- }
      some-tools: { path: /some/mcp, prefix: some- }

  # It goes from HTTP to stdio or back, so two of it make a gateway.
  mcp-proxy:
    install: mcp-proxy==0.13.0
    command: mcp-proxy --host 127.0.0.1 --port {port} -- mcp-proxy --transport streamablehttp {backend}
