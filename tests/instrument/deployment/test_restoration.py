import sqlite3
import subprocess
import sys
from contextlib import closing
from datetime import timedelta
from unittest.mock import Mock

import pytest

from instrument.deployment import backups, retention, write_ahead_log
from instrument.deployment.restoration import restore_backup
from instrument.infrastructure.errors import SiteError
from tests.support.sqlite import (
    close_without_checkpoint,
    create_database,
    fetch_words,
    insert_words,
)


@pytest.fixture
def backup(home, path, tmp_path, monkeypatch):
    """Back up a site with "first"; then let it store "second" and a new file, and kill it."""
    monkeypatch.setattr(backups, "get_database_path", lambda: path)
    database = create_database(path, "first")
    (home / "files/first").touch()
    (tmp_path / "backup.partial").mkdir()  # What the release left when it was killed.
    backups.create_backup(tmp_path / "backup")
    (home / "files/first").rename(home / "files/second")
    (home / "secret_key").write_text("later key")
    insert_words(database, "second")
    close_without_checkpoint(database)
    return tmp_path / "backup"


def read_home(home):
    file_names = [file.name for file in (home / "files").iterdir()]
    return fetch_words(home / "db.sqlite3"), file_names, (home / "secret_key").read_text()


BACKED_UP = ["first"], ["first"], "current key"
LATEST = ["first", "second"], ["second"], "later key"


def test_restore_can_be_undone_with_replaced_data(backup, home, path):
    replaced = restore_backup(backup, path)
    assert read_home(home) == BACKED_UP
    restore_backup(replaced, path)
    assert read_home(home) == LATEST


@pytest.mark.parametrize("content", [b"", b"garbage" * 1000, None])
def test_restore_replaces_damaged_or_missing_database(backup, home, path, content):
    path.unlink()
    if content is not None:
        path.write_bytes(content)
    restore_backup(backup, path)
    assert read_home(home) == BACKED_UP


def alter_one_word(backup):
    path = backup / "db.sqlite3"
    path.write_bytes(path.read_bytes().replace(b"first", b"fIrst"))


def truncate_without_checksums(backup):
    (backup / "checksums.json").unlink()
    path = backup / "db.sqlite3"
    path.write_bytes(path.read_bytes()[:5000])


def add_unknown_migration(backup):
    (backup / "checksums.json").unlink()
    with closing(sqlite3.connect(backup / "db.sqlite3", autocommit=True)) as database:
        database.execute("INSERT INTO django_migrations VALUES ('studies', '9999_future')")


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (alter_one_word, "has changed"),
        (truncate_without_checksums, "malformed|damaged"),
        (add_unknown_migration, "newer version"),
        (lambda backup: (backup / "secret_key").unlink(), "secret_key"),
    ],
)
def test_restore_of_invalid_backup_changes_nothing(backup, home, path, damage, message):
    damage(backup)
    with pytest.raises(SiteError, match=message):
        restore_backup(backup, path)
    assert read_home(home) == LATEST
    assert not list(home.glob("backups/*"))


def test_restore_refuses_database_that_another_process_has_open(backup, home, path):
    code = (
        "import sqlite3, sys; database = sqlite3.connect(sys.argv[1]); "
        "database.execute('PRAGMA user_version'); print(flush=True); sys.stdin.read()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", code, path], **pipes) as process:
        process.stdout.readline()
        with pytest.raises(SiteError, match="Another process"):
            restore_backup(backup, path)
    assert read_home(home) == LATEST


def test_only_automatic_backups_expire(backup, home, path, monkeypatch):
    replaced = restore_backup(backup, path)
    manual = backup.rename(home / "backups/my_own")
    retention.delete_expired_copies()
    assert replaced.exists()
    monkeypatch.setattr(retention, "BACKUP_LIFETIME", timedelta(0))
    retention.delete_expired_copies()
    assert list(home.glob("backups/*")) == [manual]


def test_restore_without_database_keeps_replaced_files(backup, home, path):
    path.unlink()
    replaced = restore_backup(backup, path)
    assert replaced
    assert [file.name for file in (replaced / "files").iterdir()] == ["second"]


def test_restore_into_new_home_makes_no_automatic_backup(backup, home, path):
    for file in (path, home / "files/second"):
        file.unlink()
    assert restore_backup(backup, path) is None
    assert not list(home.glob("backups/*"))


def test_interrupted_restore_logs_replaced_data_and_can_be_repeated(
    backup, home, path, monkeypatch, caplog
):
    with monkeypatch.context() as patch:
        patch.setattr(write_ahead_log, "delete_log", Mock(side_effect=KeyboardInterrupt))
        with pytest.raises(KeyboardInterrupt):
            restore_backup(backup, path)
    [replaced] = home.glob("backups/*")
    assert str(replaced) in caplog.text
    assert read_home(replaced) == LATEST
    restore_backup(backup, path)
    assert read_home(home) == BACKED_UP
