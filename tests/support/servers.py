"""PostgreSQL, Redis and a production site, each started for one test on free ports."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import pytest

from tests.support.site import ROOT, Site, find_free_port, wait_until


def find_program(name):
    """Return the path of `name`, or None. Debian's PostgreSQL programs are not on the PATH."""
    debian_directories = sorted(map(str, Path("/usr/lib/postgresql").glob("*/bin")), reverse=True)
    return shutil.which(
        name, path=os.pathsep.join([*debian_directories, os.environ["PATH"], "/usr/sbin"])
    )


MISSING_PROGRAMS = [
    name for name in ["initdb", "postgres", "pgbouncer", "redis-server"] if not find_program(name)
]
needs_servers = [
    pytest.mark.servers,
    pytest.mark.skipif(
        bool(MISSING_PROGRAMS), reason=f"Not installed: {', '.join(MISSING_PROGRAMS)}"
    ),
]


def is_listening(port):
    with suppress(OSError), socket.create_connection(("127.0.0.1", port), timeout=1):
        return True
    return False


@contextmanager
def run_server(command, port, **options):
    """Run `command` until the context exits, once it listens on `port`."""
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, **quiet, **options) as process:
        try:
            wait_until(lambda: is_listening(port))
            yield
        finally:
            process.kill()


class RedisServer:
    """A Redis process without persistence, so that it restarts empty."""

    def __init__(self):
        self.port = find_free_port()
        self.url = f"redis://127.0.0.1:{self.port}/0"

    def __enter__(self):
        return self.start()

    def __exit__(self, *exc_info):
        self.stop()

    def start(self):
        command = ["redis-server", "--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]
        self.process = subprocess.Popen(
            command, stdout=subprocess.DEVNULL, cwd=tempfile.gettempdir()
        )
        wait_until(lambda: is_listening(self.port))
        return self

    def stop(self):
        self.process.send_signal(signal.SIGKILL)
        self.process.wait()


class PostgresServer:
    def __init__(self):
        self.port = find_free_port()
        self.user = "postgres" if os.geteuid() == 0 else None  # PostgreSQL rejects root.

    def __enter__(self):
        self.data_directory = tempfile.mkdtemp(prefix="bisociate-postgres-")
        if self.user:
            shutil.chown(self.data_directory, self.user)
        options = ["-U", "postgres", "-A", "trust", "-E", "UTF8", "--locale=C", "--no-sync"]
        assert self._launch("initdb", *options).wait() == 0
        return self.start()

    def __exit__(self, *exc_info):
        self.stop()
        shutil.rmtree(self.data_directory)

    def get_url(self, database="postgres"):
        return f"postgres://postgres@127.0.0.1:{self.port}/{database}"

    def start(self):
        self.process = self._launch("postgres", "-h", "127.0.0.1", "-p", str(self.port), "-k", "")
        probe_command = [find_program("pg_isready"), "-q", "-d", self.get_url()]
        wait_until(lambda: subprocess.run(probe_command).returncode == 0)
        return self

    def stop(self):
        """Shut down in immediate mode, so that the next start runs crash recovery."""
        self.process.send_signal(signal.SIGQUIT)
        self.process.wait(30)

    @contextmanager
    def run_pooler(self):
        """Yield the URL of a PgBouncer that discards the session after every transaction."""
        port, path = find_free_port(), Path(self.data_directory, "pgbouncer.ini")
        path.write_text(
            f"[databases]\n* = host=127.0.0.1 port={self.port} user=postgres\n[pgbouncer]\n"
            f"listen_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\nauth_type = any\n"
            "pool_mode = transaction\nserver_reset_query_always = 1\n"
        )
        with run_server([find_program("pgbouncer"), path], port, user=self.user):
            yield f"postgres://postgres@127.0.0.1:{port}/postgres"

    def run_client(self, program, *arguments):
        subprocess.run([find_program(program), *map(str, arguments)], check=True)

    def create_database(self, name):
        self.run_client("createdb", "--maintenance-db", self.get_url(), name)
        return self.get_url(name)

    def _launch(self, program, *arguments):
        return subprocess.Popen(
            [find_program(program), "-D", self.data_directory, *arguments],
            user=self.user,
            cwd=self.data_directory,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )


class ProductionSite(Site):
    """`bisociate serve` and separate workers, on a database that is already prepared."""

    def __init__(self, home, workers=2, **environment):
        super().__init__(home, **environment)
        self.worker_count, self.workers = workers, []

    def start(self):
        self.workers = [self.launch("worker") for _ in range(self.worker_count)]
        self.serve()
        return self

    def serve(self):
        self.process = self.launch("serve", "--bind", f"127.0.0.1:{self.port}", "--processes", "2")
        wait_until(self.is_ready, seconds=180)

    def launch(self, *arguments):
        with self.log.open("a") as log:
            return subprocess.Popen(
                [sys.executable, "manage.py", *arguments],
                cwd=ROOT,
                env=self.environment,
                stdout=log,
                stderr=log,
                process_group=0,
            )

    def stop(self):
        for process in [self.process, *self.workers]:
            kill_process_group(process)


def kill_process_group(process):
    """Send SIGKILL to the process group of a `process` that `launch` started."""
    if process.poll() is None:
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()


@contextmanager
def prepare_production_site(home, **options):
    """Yield a prepared, unstarted site whose `postgres` and `redis` servers are running."""
    with ExitStack() as stack:
        postgres, redis = stack.enter_context(PostgresServer()), stack.enter_context(RedisServer())
        site = ProductionSite(
            home, DATABASE_URL=postgres.get_url(), CELERY_BROKER_URL=redis.url, **options
        )
        site.postgres, site.redis = postgres, redis
        site.log.write_text(site.run_command("prepare"))
        yield site
