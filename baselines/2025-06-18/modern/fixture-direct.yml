findings:
- scenario: protocol-revision
  check: revision-refused
  name: RevisionRefused
  status: FAILURE
  fault: the revision is refused
versions:
  fixture: cf-integration 0.1.0
  runner: "@modelcontextprotocol/conformance@0.2.0-alpha.12"
