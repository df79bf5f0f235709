"""Tests of the safeguards that need no second process."""

import shutil
import signal
from contextlib import closing
from unittest.mock import Mock

import pytest
from django.core.management import call_command
from django.db import connection
from django.db.migrations.recorder import MigrationRecorder

from instrument.deployment import backups, lifecycle, preload
from instrument.deployment.lifecycle import delete_orphaned_files
from instrument.infrastructure.database import monitor
from instrument.infrastructure.errors import SiteError
from instrument.jobs.models import Job
from instrument.research.models import Export
from instrument.research.services import request_export
from instrument.studies.bootstrap import prepare_site
from instrument.studies.models import Study
from instrument.trials.models import Score
from instrument.trials.services import responses
from scoring import load_space
from tests.support.sqlite import create_database
from tests.support.studies import create_test_study, enrol, run_jobs

pytestmark = pytest.mark.django_db


@pytest.mark.parametrize(
    "replace",
    [
        lambda path, backup: shutil.rmtree(path.parent),
        lambda path, backup: backup.replace(path),
        lambda path, backup: shutil.copy(backup, path),
        lambda path, backup: path.with_name("db.sqlite3-wal").unlink(),
    ],
)
def test_answer_is_not_acknowledged_once_database_is_replaced(home, tmp_path, monkeypatch, replace):
    path, backup = home / "db.sqlite3", tmp_path / "backup"
    participant = enrol(create_test_study())
    trial = participant.start().json()
    enqueue = responses.enqueue

    def replace_and_enqueue(*arguments, **options):
        replace(path, backup)
        return enqueue(*arguments, **options)

    with closing(create_database(path)) as database:
        database.execute("VACUUM INTO ?", [str(backup)])
        monkeypatch.setattr(monitor, "_monitor", monitor.DatabaseFileMonitor(path))
    with closing(monitor._monitor.connection):
        assert participant.save_draft(trial, ["wave"]).status_code == 200
        monkeypatch.setattr(responses, "enqueue", replace_and_enqueue)
        assert participant.submit(trial, ["wave", "whale"]).status_code == 503
        assert participant.start().status_code == 503
        assert "database" in participant.client.get("/health").json()["missing"]


@pytest.mark.parametrize("open_site", [prepare_site, lambda: call_command("migrate", verbosity=0)])
def test_database_of_newer_version_is_refused(home, open_site):
    MigrationRecorder(connection).record_applied("studies", "9999_future")
    with pytest.raises(SiteError, match=r"newer version.*studies\.9999_future"):
        open_site()


def test_failed_backup_prevents_migration_unless_disabled(home, settings, monkeypatch):
    monkeypatch.setattr(backups, "get_database_path", lambda: home / "missing/db.sqlite3")
    with pytest.raises(SiteError, match=r"not migrated.*BISOCIATE_UPGRADE_BACKUP"):
        backups.back_up_before_migration(["a migration"])
    settings.BACKUP_BEFORE_MIGRATION = False
    backups.back_up_before_migration(["a migration"])
    assert not list(home.glob("backups/*"))


def test_export_that_database_does_not_list_moves_to_automatic_backup(home):
    study = create_test_study()
    request_export(export := Export(study=study), None)
    for path in (export.path, Export(study=study).path):
        path.parent.mkdir(parents=True)
    path.write_text("the only copy of later answers")
    delete_orphaned_files()
    assert list(home.glob("files/exports/*")) == [export.path.parent]
    [moved_path] = home.glob(f"backups/*_unlisted-exports/*/{path.name}")
    assert moved_path.read_text() == "the only copy of later answers"


@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_second_stop_signal_does_not_skip_checkpoint(monkeypatch, signal_number):
    """A closing terminal sends SIGHUP twice: once from the shell, and once from the kernel."""
    handlers = {}
    monkeypatch.setattr(signal, "signal", handlers.__setitem__)
    monkeypatch.setattr(lifecycle, "guard_process", lambda: None)
    monkeypatch.setattr(lifecycle, "start_worker", Mock())
    monkeypatch.setattr(lifecycle, "stop_worker", Mock())
    with lifecycle.run_worker():
        assert not handlers
    assert handlers[signal_number] == signal.SIG_IGN


def test_demo_and_free_play_start_closed_on_public_site(home, settings, client):
    settings.PUBLIC_URL = "https://study.test"
    prepare_site()
    for study in Study.objects.exclude(purpose="research"):
        assert not study.is_running
        assert study.get_absolute_url() not in client.get("/").text
    assert client.post("/api/studies/demo/consent/", {}, "application/json").status_code >= 400


def test_password_change_lifts_lockout(client, admin_user):
    def sign_in(password):
        return client.post("/admin/login/", {"username": "admin", "password": password}).status_code

    for _ in range(5):
        sign_in("wrong")
    admin_user.save()
    assert sign_in("password") == 429
    admin_user.set_password("another password")
    admin_user.save()
    assert sign_in("another password") == 302


def test_corrupt_space_is_reported_and_its_responses_are_scored_after_repair(client, monkeypatch):
    study = create_test_study()
    name = study.scoring.space_name
    monkeypatch.setattr(load_space(name).guard, "is_corrupt", True)
    enrol(study).answer()
    run_jobs()
    assert not Score.objects.exists()
    assert "space" in client.get("/health").json()["missing"]
    Job.objects.update(status=Job.Status.FAILED)
    monkeypatch.setattr(preload, "reload_corrupt_spaces", monkeypatch.undo)
    preload._repair_spaces()
    run_jobs()
    assert Score.objects.exists()
