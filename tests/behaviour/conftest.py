"""Fixtures. A test that takes `z` runs once on each destination."""

import os
import shlex

import pytest
from server import Certificates, Postgres, TdsServer
from zone import Server, Zone

EXTERNAL_URL = os.environ.get("DROPLOAD_TEST_URL")
TDS_DESTINATIONS = ["testserver"] + (["external"] if EXTERNAL_URL else [])


@pytest.fixture(scope="session")
def postgres(tmp_path_factory):
    with Postgres(tmp_path_factory.mktemp("postgres")) as running:
        yield running


@pytest.fixture(scope="session")
def certificates(tmp_path_factory):
    return Certificates(tmp_path_factory.mktemp("certificates"))


@pytest.fixture(scope="session")
def steady_server(postgres, certificates):
    """A test server that is never given faults."""
    with TdsServer(postgres, certificates) as running:
        yield running


def server_for(request, destination):
    if destination == "sqlite":
        return None
    if destination == "external":
        flags = shlex.split(os.environ.get("DROPLOAD_TEST_FLAGS", ""))
        return Server(EXTERNAL_URL, os.environ["DROPLOAD_PASSWORD"], flags, is_external=True)
    running = request.getfixturevalue("steady_server")
    return Server(running.url, running.password, ["--ca-file", request.getfixturevalue("certificates").ca_file])


@pytest.fixture(params=["sqlite", *TDS_DESTINATIONS])
def z(request, tmp_path):
    with Zone(tmp_path, server_for(request, request.param)) as zone:
        yield zone


@pytest.fixture(params=TDS_DESTINATIONS)
def tds(request, tmp_path):
    """For what only a TDS server has."""
    with Zone(tmp_path, server_for(request, request.param)) as zone:
        yield zone


@pytest.fixture
def lite(tmp_path):
    """For what does not depend on the destination."""
    with Zone(tmp_path, None) as zone:
        yield zone


@pytest.fixture
def wired(request, tmp_path, postgres, certificates):
    """A zone whose loads go through `wired.wire`, a test server of its own that shows batches and takes faults."""
    with TdsServer(postgres, certificates) as wire, Zone(tmp_path, server_for(request, "testserver")) as zone:
        zone.wire = wire
        zone.url = wire.url
        yield zone
