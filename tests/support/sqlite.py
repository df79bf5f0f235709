"""Minimal SQLite sites, for tests of what happens to a database's files."""

import shutil
import sqlite3
from contextlib import closing


def create_database(path, *words):
    """Return an open connection to a new WAL-mode database whose one study table has `words`."""
    database = sqlite3.connect(path, autocommit=True)
    database.execute("PRAGMA journal_mode = WAL")
    database.execute("CREATE TABLE django_migrations (app, name)")
    database.execute("CREATE TABLE studies_study (word)")
    insert_words(database, *words)
    return database


def insert_words(database, *words):
    database.executemany("INSERT INTO studies_study VALUES (?)", [[word] for word in words])


def close_without_checkpoint(database):
    """Close `database`, leaving its files as `kill -9` would."""
    database.setconfig(sqlite3.SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE)
    database.close()


def fetch_rows(path, sql):
    with closing(sqlite3.connect(path)) as database:
        return database.execute(sql).fetchall()


def fetch_words(path):
    return [word for (word,) in fetch_rows(path, "SELECT word FROM studies_study")]


def count_responses_without_log(home, output_directory):
    """Return the response count in a copy of the database file of `home` alone."""
    copy = shutil.copy(home / "db.sqlite3", output_directory / "copy.sqlite3")
    return fetch_rows(copy, "SELECT count(*) FROM trials_response")[0][0]
