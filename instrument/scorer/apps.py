from django.apps import AppConfig

from instrument.jobs.registry import register_job


class ScorerConfig(AppConfig):
    name = "instrument.scorer"
    verbose_name = "Scoring your own data"

    def ready(self) -> None:
        register_job("score_upload", "instrument.scorer.tasks.score_upload", long=True)
