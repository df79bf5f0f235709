import shutil
import sqlite3
from contextlib import closing
from functools import partial

import pytest

from instrument.deployment import write_ahead_log
from instrument.deployment.write_ahead_log import claim_log, quarantine_stale_log, release_log
from instrument.infrastructure.database.monitor import DatabaseFileMonitor
from tests.support.sqlite import (
    close_without_checkpoint,
    create_database,
    fetch_words,
    insert_words,
)


def run_until_killed(path, word):
    claim_log(path)
    database = sqlite3.connect(path, autocommit=True)
    insert_words(database, word)
    close_without_checkpoint(database)


def test_log_of_killed_site_is_applied_to_its_own_database(path):
    create_database(path, "first").close()
    for word in ("second", "third"):
        run_until_killed(path, word)
        quarantine_stale_log(path)
    assert fetch_words(path) == ["first", "second", "third"]


@pytest.mark.parametrize("is_snapshot", [True, False])
def test_log_of_killed_site_is_not_applied_to_copied_database(path, tmp_path, caplog, is_snapshot):
    backup = tmp_path / "backup.sqlite3"
    with closing(create_database(path, "first")) as database:
        if is_snapshot:  # The release's `backup`, then a site that the release ran.
            database.execute("VACUUM INTO ?", [str(backup)])
        else:  # A copy of a stopped site's file.
            claim_log(path)
            release_log(path, database)
            shutil.copy(path, backup)
    run_until_killed(path, "second")
    if is_snapshot:
        path.with_name("db.sqlite3-owner").unlink()
    shutil.copy(backup, path)
    quarantine_stale_log(path)
    assert fetch_words(path) == ["first"]
    [log] = path.parent.glob("backups/*/db.sqlite3-wal")
    assert b"second" in log.read_bytes()
    assert str(log.parent) in caplog.text


def test_release_log_reports_reader_that_blocks_checkpoint(path, caplog):
    with (
        closing(create_database(path, "first")) as database,
        closing(sqlite3.connect(path, autocommit=True)) as reader,
    ):
        reader.executescript("BEGIN; SELECT * FROM studies_study")
        insert_words(database, "second")
        database.execute("PRAGMA busy_timeout = 0")
        release_log(path, database)
    assert "lacks the latest answers" in caplog.text


def test_claim_log_syncs_owner_file_and_directory(path, monkeypatch):
    """After a power failure, an old or zero-filled owner file would mark the log as stale."""
    create_database(path, "first").close()
    synced_paths = []
    monkeypatch.setattr(write_ahead_log, "sync_to_disk", synced_paths.append)
    claim_log(path)
    assert synced_paths[-2:] == [path.with_name("db.sqlite3-owner"), path.parent]


def test_monitor_accepts_user_version_that_a_reader_kept_in_log(path, monkeypatch):
    create_database(path, "first").close()
    with closing(sqlite3.connect(path, autocommit=True)) as reader:
        reader.executescript("BEGIN; SELECT * FROM studies_study")
        monkeypatch.setattr(sqlite3, "connect", partial(sqlite3.connect, timeout=0))
        claim_log(path)
        monitor = DatabaseFileMonitor(path)
    with closing(monitor.connection):
        assert not monitor.is_database_replaced()
        assert write_ahead_log.checkpoint(monitor.connection)
        assert not monitor.is_database_replaced()
