"""Tests of `bisociate start`, `worker`, `backup` and `restore` as subprocesses."""

import resource
import shutil
import signal
import socket
import subprocess
import sys
from contextlib import ExitStack
from types import SimpleNamespace
from urllib.error import HTTPError
from urllib.request import urlopen

import pytest

from tests.support.load import LoadGenerator, create_load_test_study
from tests.support.site import ROOT, Site, find_free_port, get_error_line, wait_until
from tests.support.sqlite import count_responses_without_log, fetch_rows

WRITE_TEMPORARY_FILE_AND_DIE = """
import os, tempfile
from instrument.infrastructure.paths import use_private_temporary_directory
use_private_temporary_directory()
print(tempfile.mkstemp()[1], flush=True)
os._exit(0)
"""


def dump_tables(home):
    path = home / "db.sqlite3"
    rows = fetch_rows(path, "SELECT name FROM sqlite_master WHERE type='table'")
    tables = {name for (name,) in rows} - {"jobs_heartbeat"}
    return {name: fetch_rows(path, f"SELECT * FROM {name}") for name in tables}


def submit_answers(site, slug):
    """Return the number of answers that `site` acknowledged in a short burst."""
    generator = LoadGenerator(site.port, slug, participant_count=3, interval_seconds=0.05)
    return len(generator.run(seconds=0.6).acknowledged)


@pytest.fixture(scope="module")
def backup(site, tmp_path_factory):
    """Back up the running `site`, which has answers and a file."""
    slug, path = create_load_test_study(site), tmp_path_factory.mktemp("backups") / "copy"
    answer_count = submit_answers(site, slug)
    (site.home / "files" / "export.zip").write_bytes(b"an export")
    site.run_command("backup", str(path))
    return SimpleNamespace(
        path=path, slug=slug, answer_count=answer_count, tables=dump_tables(site.home)
    )


@pytest.fixture
def copy(backup, tmp_path):
    """Return an unstarted site on a copy of the backup."""
    return Site(shutil.copytree(backup.path, tmp_path / "home"), HF_HUB_OFFLINE="1")


def test_start_reports_locked_home_and_port_in_use(site, tmp_path):
    assert "already running" in get_error_line(site, "start", "--port", find_free_port())
    assert "--port" in get_error_line(Site(tmp_path), "start", "--port", site.port)


def test_worker_requires_redis(site):
    assert "CELERY_BROKER_URL" in get_error_line(site, "worker")


def test_backup_of_running_site_has_all_rows_and_files(site, backup):
    assert dump_tables(backup.path) == backup.tables
    for name in ["files/export.zip", "secret_key"]:
        assert (backup.path / name).read_bytes() == (site.home / name).read_bytes()
    assert "new directory" in get_error_line(site, "backup", backup.path)


@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGTERM])
def test_stop_leaves_every_answer_in_database_file(backup, copy, tmp_path, signal_number):
    with copy:
        new_count = submit_answers(copy, backup.slug)
        assert copy.stop(signal_number) == 0
    assert count_responses_without_log(copy.home, tmp_path) == backup.answer_count + new_count
    assert min(backup.answer_count, new_count) > 0
    assert not list(copy.home.glob("tmp/*"))
    log = copy.log.read_text()
    assert log.endswith("Stopped.\n")
    assert "password" not in log


def test_site_raises_file_limit_and_returns_503_once_overwritten(backup, copy):
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    with ExitStack() as stack:
        resource.setrlimit(resource.RLIMIT_NOFILE, (256, limits[1]))
        try:
            stack.enter_context(copy)
        finally:
            resource.setrlimit(resource.RLIMIT_NOFILE, limits)
        for _ in range(300):
            stack.enter_context(socket.create_connection(("127.0.0.1", copy.port)))
        assert submit_answers(copy, backup.slug)

        shutil.copytree(backup.path, copy.home, dirs_exist_ok=True)
        for path in ("/health", f"/s/{backup.slug}/"):
            with pytest.raises(HTTPError, match="503"):
                urlopen(copy.url + path)
    assert "deleted or replaced" in copy.log.read_text()
    copy.run_command("check")  # Any command sets the stale log aside.
    assert dump_tables(copy.home) == backup.tables


def test_temporary_files_of_killed_process_are_deleted(site):
    command = [sys.executable, "-c", WRITE_TEMPORARY_FILE_AND_DIE]
    output = subprocess.check_output(command, cwd=ROOT, env=site.environment, text=True)
    assert output.startswith(str(site.home))
    wait_until(lambda: not (site.home / output.strip()).exists())


def test_erasure_removes_answer_from_disk_and_survives_restore(site, tmp_path):
    def is_on_disk(home):
        return any(b"quokkaword" in file.read_bytes() for file in home.glob("db.sqlite3*"))

    participant = "enrol(create_test_study(build_task_block('rat')))"
    imports = "from django.test.utils import setup_test_environment; setup_test_environment()"
    trial = site.evaluate(f"{participant}.answer(['quokkaword'])['id']", imports)
    backup = tmp_path / "backup"
    site.run_command("backup", str(backup))
    assert is_on_disk(site.home)
    imports = "from instrument.studies.services.withdrawal import erase_enrolment"
    site.evaluate(f"erase_enrolment(Trial.objects.get(pk={trial!r}).enrolment)", imports)
    wait_until(lambda: not is_on_disk(site.home))

    assert "already running" in get_error_line(site, "restore", backup)
    Site(tmp_path / "restored").run_command("restore", str(backup))
    assert is_on_disk(backup)
    assert not is_on_disk(tmp_path / "restored")
    assert fetch_rows(tmp_path / "restored/db.sqlite3", "SELECT 1 FROM studies_erasure") == [(1,)]
