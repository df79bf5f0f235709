"""App configuration that registers the system checks and the safeguards of stored data."""

from contextlib import suppress

from django.apps import AppConfig, apps
from django.conf import settings
from django.core import checks
from django.db.backends.signals import connection_created
from django.db.models.signals import pre_migrate, pre_save

from instrument.deployment.checks import check_settings
from instrument.deployment.write_ahead_log import get_database_path, quarantine_stale_log
from instrument.infrastructure.database.pooling import detect_pooler
from instrument.jobs.registry import register_sweep


class DeploymentConfig(AppConfig):
    name = "instrument.deployment"

    def ready(self) -> None:
        from instrument.deployment.backups import back_up_before_migration
        from instrument.deployment.signals import lift_lockout_on_password_change
        from instrument.studies import erasure_journal
        from instrument.studies.services.retention import pre_delete_study, pre_forget_ids
        from instrument.studies.services.withdrawal import pre_erase

        checks.register(check_settings)
        register_sweep("instrument.deployment.retention.delete_expired_copies")
        connection_created.connect(detect_pooler)
        pre_erase.connect(erasure_journal.record_erasure)
        pre_delete_study.connect(erasure_journal.record_study_deletion)
        pre_forget_ids.connect(erasure_journal.record_forgotten_ids)
        # The signal is sent once for each app that has models.
        pre_migrate.connect(back_up_before_migration, apps.get_app_config("studies"))
        pre_save.connect(lift_lockout_on_password_change, settings.AUTH_USER_MODEL)
        if path := get_database_path():
            with suppress(PermissionError, IsADirectoryError):  # SQLite then reports the cause.
                quarantine_stale_log(path)
