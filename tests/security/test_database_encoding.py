"""The startup check of the database's encoding."""

import subprocess
import sys

from tests.support.servers import PostgresServer, needs_servers
from tests.support.site import ROOT, Site

pytestmark = needs_servers


def test_prepare_rejects_non_utf8_database(tmp_path):
    with PostgresServer() as postgres:
        options = ["--encoding", "SQL_ASCII", "--template", "template0"]
        postgres.run_client("createdb", "--maintenance-db", postgres.get_url(), *options, "ascii")
        environment = Site(tmp_path, DATABASE_URL=postgres.get_url("ascii")).environment
        command = [sys.executable, "manage.py", "prepare"]
        process = subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True)
    assert process.returncode == 1
    assert "HINT: Make it with `createdb --encoding UTF8" in process.stderr
