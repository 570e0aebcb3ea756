"""A pytest plugin that has the MCP SDK offer the revision given with --protocol-version."""

import os

import pytest
from mcp import types
from mcp.shared.version import SUPPORTED_PROTOCOL_VERSIONS


def pytest_configure() -> None:
    revision = os.environ["CF_LIVE_MCP_PROTOCOL_VERSION"]
    if revision not in SUPPORTED_PROTOCOL_VERSIONS:
        spoken = ", ".join(SUPPORTED_PROTOCOL_VERSIONS)
        raise pytest.UsageError(f"this suite's MCP SDK speaks {spoken}, not {revision}")
    types.LATEST_PROTOCOL_VERSION = revision
