"""Each fault of the home gives one line that names it."""

import errno
import sqlite3
import tempfile
from contextlib import closing

import pytest

from instrument.infrastructure.errors import SiteError
from instrument.infrastructure.paths import verify_home_directory
from tests.support.site import Site, get_error_line
from tests.support.sqlite import create_database


def replace_with_file(home):
    home.rmdir()
    home.touch()


def create_truncated_database(home):
    create_database(home / "db.sqlite3", *map(str, range(100))).close()
    with (home / "db.sqlite3").open("r+b") as file:
        file.truncate(5000)


def create_empty_database_in_used_home(home):
    (home / "erasures").mkdir()
    with closing(sqlite3.connect(home / "db.sqlite3")) as database:
        database.execute("VACUUM")


@pytest.mark.parametrize(
    ("damage", "command", "expected"),
    [
        (replace_with_file, "prepare", "must name a directory"),
        (lambda home: (home / "secret_key").touch(), "prepare", "secret_key is empty"),
        (create_truncated_database, "prepare", "db.sqlite3 is damaged"),
        (create_empty_database_in_used_home, "prepare", "has held a site"),
        (lambda home: None, "backup", "There is no site"),
        (lambda home: None, "changepassword", "Check BISOCIATE_HOME"),
    ],
)
def test_command_names_fault_of_home(tmp_path, damage, command, expected):
    damage(tmp_path)
    assert expected in get_error_line(Site(tmp_path), command)


def test_read_only_home_is_named(settings, monkeypatch):
    def refuse_write(**options):  # Permission bits do not apply to root, who runs CI.
        raise OSError(errno.EROFS, "Read-only file system")

    monkeypatch.setattr(tempfile, "TemporaryFile", refuse_write)
    with pytest.raises(SiteError, match=f"{settings.HOME}: Read-only file system"):
        verify_home_directory()
