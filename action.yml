name: Check an MCP server
description: Finds faults in an MCP server or gateway, and uploads a report that shows their causes.

inputs:
  url:
    description: The MCP endpoint. {port} stands for a free port, here and in server-command.
  server-command:
    description: A shell command that starts the server at url. Leave it out if the server already runs.
  stdio:
    description: A shell command that starts a server on its standard input and output.
  target:
    description: A server from cf-integration.yml. Without url, stdio, target or lane, its only one.
  lane:
    description: A gateway in front of the fixture server, such as controlplane.
  bearer-env:
    description: The name of the environment variable that holds the bearer token.
  spec-version:
    description: The protocol revision, as a date.
  only:
    description: The parts of check to run, with commas between them.
  skip:
    description: The parts of check to leave out, with commas between them.
  strict:
    description: If true, a warning fails the run.
    default: "false"
  command:
    description: check or conformance. The default is check, unless one of the next three inputs is given.
  expected-failures:
    description: For conformance, a file of expected failures in the official runner's format.
  suite:
    description: For conformance, all, required, active, draft or pending. The default is required with expected-failures, and otherwise all.
  declared-only:
    description: For conformance. If true, scenarios for capabilities that the server does not declare are skipped.
    default: "false"
  working-directory:
    description: Where the server starts, and where relative paths begin.
    default: .
  artifact-name:
    description: The name of the uploaded report, which must be new in the workflow run. If it is empty, nothing is uploaded.
    default: cf-integration-report

runs:
  using: composite
  steps:
    - name: Install cf-integration
      shell: bash
      env:
        ACTION_REPOSITORY: ${{ github.action_repository }}
        ACTION_REF: ${{ github.action_ref }}
        GH_TOKEN: ${{ github.token }}
      run: bash "$GITHUB_ACTION_PATH/.github/action/install"

    - name: Run it
      id: run
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        INPUT_URL: ${{ inputs.url }}
        INPUT_SERVER_COMMAND: ${{ inputs.server-command }}
        INPUT_STDIO: ${{ inputs.stdio }}
        INPUT_TARGET: ${{ inputs.target }}
        INPUT_LANE: ${{ inputs.lane }}
        INPUT_BEARER_ENV: ${{ inputs.bearer-env }}
        INPUT_SPEC_VERSION: ${{ inputs.spec-version }}
        INPUT_ONLY: ${{ inputs.only }}
        INPUT_SKIP: ${{ inputs.skip }}
        INPUT_STRICT: ${{ inputs.strict }}
        INPUT_COMMAND: ${{ inputs.command }}
        INPUT_EXPECTED_FAILURES: ${{ inputs.expected-failures }}
        INPUT_SUITE: ${{ inputs.suite }}
        INPUT_DECLARED_ONLY: ${{ inputs.declared-only }}
      run: bash "$GITHUB_ACTION_PATH/.github/action/run"

    - name: Upload the report
      if: ${{ !cancelled() && inputs.artifact-name != '' && steps.run.outputs.report != '' }}
      # A matrix that leaves the name as it is must not fail for it.
      continue-on-error: true
      uses: actions/upload-artifact@v6
      with:
        name: ${{ inputs.artifact-name }}
        path: ${{ steps.run.outputs.report }}
        if-no-files-found: ignore
