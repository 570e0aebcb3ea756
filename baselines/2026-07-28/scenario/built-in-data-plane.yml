findings:
- scenario: protocol-revision
  check: revision-refused
  name: RevisionRefused
  status: FAILURE
versions:
  control-plane: 1.0.7-20260921
  fixture: cf-integration 0.1.0
