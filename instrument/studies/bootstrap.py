"""Idempotent setup of a site's schema, default space, fixtures and permissions."""

from collections.abc import Iterable

from django.conf import settings
from django.contrib.auth.models import Group, Permission
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder

import scoring
from instrument.infrastructure.errors import SiteError
from instrument.infrastructure.paths import verify_home_directory
from instrument.items.bundled import load_bundled_items
from instrument.studies.bundled import load_bundled_studies
from instrument.studies.erasure_journal import get_journal_directory, replay_erasures

RESEARCHERS_GROUP = "Researchers"
_OPERATOR_APPS = ["admin", "auth", "axes", "contenttypes", "jobs", "sessions"]


def prepare_site() -> None:
    """Apply migrations and past erasures, and load the default space, fixtures and permissions."""
    verify_home_directory()
    if is_home_prepared() and is_database_empty():
        raise SiteError(
            f"{settings.HOME} has held a site, but the database {connection.settings_dict['NAME']} "
            "is empty. Check DATABASE_URL, or restore a backup. To begin again, run "
            "`bisociate migrate`."
        )
    update_database()
    scoring.load_space()
    load_bundled_items()
    load_bundled_studies()
    update_researchers_group()


def update_database() -> None:
    """Apply pending migrations, and the erasures that a restored database lacks."""
    if has_pending_migrations():
        call_command("migrate", verbosity=0, interactive=False)
    replay_erasures()


def is_home_prepared() -> bool:
    """Return whether `update_database` has run with this home."""
    return get_journal_directory().exists()


def is_database_empty() -> bool:
    return not MigrationRecorder(connection).has_table()


def has_pending_migrations() -> bool:
    """Return whether the database is outdated. Raise `SiteError` if it is newer than the code."""
    executor = MigrationExecutor(connection)
    verify_migrations_are_known(executor.loader.applied_migrations, executor.loader)
    return bool(executor.migration_plan(executor.loader.graph.leaf_nodes()))


def verify_migrations_are_known(
    applied: Iterable[tuple[str, str]], loader: MigrationLoader | None = None
) -> None:
    """Raise `SiteError` if `applied` has an (app label, name) pair that is not installed."""
    installed = (loader or MigrationLoader(None)).disk_migrations
    replaced = {tuple(key) for migration in installed.values() for key in migration.replaces}
    if unknown := sorted(set(applied) - installed.keys() - replaced):
        raise SiteError(
            f"A newer version of Bisociate wrote this database (migration {'.'.join(unknown[0])}). "
            "Install that version, or restore the backup from before the upgrade."
        )


def update_researchers_group() -> Group:
    """Create or update, and return, the group with all permissions outside `_OPERATOR_APPS`.

    Members can do all research work in their own studies, but cannot manage accounts.
    """
    group = Group.objects.get_or_create(name=RESEARCHERS_GROUP)[0]
    group.permissions.set(Permission.objects.exclude(content_type__app_label__in=_OPERATOR_APPS))
    return group
