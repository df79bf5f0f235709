"""Tests of the connections to Redis over TLS."""

import subprocess
import sys

import pytest

from tests.support.servers import needs_servers, run_server
from tests.support.site import ROOT, Site, find_free_port

pytestmark = needs_servers

PROBE_REDIS = """
from django.core.cache import cache
from instrument.jobs.broker import count_messages
cache.set("word", "wave")
print(count_messages("quick") == 0, cache.memory.get("word") is None)
"""


@pytest.fixture(scope="module")
def redis(tmp_path_factory):
    """Yield the port of a Redis server, and its self-signed certificate for "localhost"."""
    directory, port = tmp_path_factory.mktemp("tls"), find_free_port()
    options = "req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -keyout key -out certificate"
    subprocess.run(["openssl", *options.split()], cwd=directory, check=True, capture_output=True)
    options = f"--bind 127.0.0.1 --port 0 --tls-port {port} --tls-auth-clients no"
    options += " --tls-cert-file certificate --tls-key-file key"
    with run_server(["redis-server", *options.split()], port, cwd=directory):
        yield port, directory / "certificate"


@pytest.mark.parametrize(
    ("url", "is_accepted"),
    [
        ("rediss://localhost:{}/0", False),
        ("rediss://127.0.0.1:{}/0?ssl_ca_certs={}", False),
        ("rediss://localhost:{}/0?ssl_ca_certs={}", True),
    ],
)
def test_broker_and_cache_verify_certificate_and_host(redis, tmp_path, url, is_accepted):
    environment = Site(tmp_path, CELERY_BROKER_URL=url.format(*redis)).environment
    command = [sys.executable, "-c", PROBE_REDIS]
    output = subprocess.check_output(command, cwd=ROOT, env=environment, text=True)
    assert output.split() == [str(is_accepted)] * 2
