"""App configuration that registers the job handlers."""

from django.apps import AppConfig

from instrument.jobs.registry import register_job


class StudiesConfig(AppConfig):
    name = "instrument.studies"

    def ready(self) -> None:
        # With exponential backoff capped at one hour, 30 attempts span most of a day.
        register_job(
            "sona_credit", "instrument.studies.tasks.grant_credit", long=True, max_attempts=30
        )
        register_job(
            "empty_database_log", "instrument.studies.tasks.empty_database_log", max_attempts=30
        )
        for kind, handler in [
            ("erase_enrolments", "instrument.studies.tasks.run_bulk_erasure"),
            ("purge_study", "instrument.studies.tasks.run_study_purge"),
        ]:
            register_job(kind, handler, long=True, max_attempts=30)
