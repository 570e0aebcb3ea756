name: MCP conformance gate
description: Runs the official MCP conformance suite on your server, and fails when the findings change.

inputs:
  url:
    description: The MCP endpoint. {port} stands for a free port, here and in server-command.
    required: true
  server-command:
    description: A shell command that starts the server. Leave it out if the server already runs.
  expected-failures:
    description: A file of expected failures, in the official runner's format.
  spec-version:
    description: The protocol revision. The default is 2025-11-25 with expected-failures, and otherwise 2026-07-28.
  suite:
    description: all, active, draft or pending. The default is active with expected-failures, and otherwise all.
  declared-only:
    description: If true, scenarios for capabilities that the server does not declare are skipped.
    default: "false"
  bearer-env:
    description: The name of the environment variable that holds the bearer token.
  working-directory:
    description: Where the server starts, and where relative paths begin.
    default: .

runs:
  using: composite
  steps:
    - name: Install cf-integration
      shell: bash
      run: |
        rustup toolchain install 1.100 --profile minimal --no-self-update
        cargo +1.100 install --path "$GITHUB_ACTION_PATH" --locked --root "$RUNNER_TEMP/cf-integration"
        echo "$RUNNER_TEMP/cf-integration/bin" >>"$GITHUB_PATH"

    - name: Gate conformance
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        GATE_URL: ${{ inputs.url }}
        GATE_SERVER_COMMAND: ${{ inputs.server-command }}
        GATE_EXPECTED_FAILURES: ${{ inputs.expected-failures }}
        GATE_SPEC_VERSION: ${{ inputs.spec-version }}
        GATE_SUITE: ${{ inputs.suite }}
        GATE_DECLARED_ONLY: ${{ inputs.declared-only }}
        GATE_BEARER_ENV: ${{ inputs.bearer-env }}
      run: |
        # GitHub does not enforce `required`.
        if [[ -z $GATE_URL ]]; then
          echo "::error::The input url is required"
          exit 2
        fi
        options=("--url=$GATE_URL")
        add() { if [[ -n $2 ]]; then options+=("$1=$2"); fi; }
        add --server-command "$GATE_SERVER_COMMAND"
        add --expected-failures "$GATE_EXPECTED_FAILURES"
        add --spec-version "$GATE_SPEC_VERSION"
        add --suite "$GATE_SUITE"
        add --bearer-env "$GATE_BEARER_ENV"
        case $GATE_DECLARED_ONLY in
          true) options+=(--declared-only) ;;
          false | "") ;;
          *)
            echo "::error::The input declared-only must be true or false"
            exit 2
            ;;
        esac
        exec cf-integration conformance run "${options[@]}"
