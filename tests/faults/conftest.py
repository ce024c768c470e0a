"""These tests use the behaviour suite's fixtures."""

import pytest
from behaviour.conftest import certificates, lite, postgres, steady_server, wired  # noqa: F401


@pytest.fixture(params=["lite", "wired"])
def zone(request):
    """SQLite, and then the test server with a wire that takes faults."""
    return request.getfixturevalue(request.param)
