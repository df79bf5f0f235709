"""App configuration: the trials app's jobs, sweep and signal receiver."""

from django.apps import AppConfig

from instrument.jobs.registry import register_job, register_sweep


class TrialsConfig(AppConfig):
    name = "instrument.trials"

    def ready(self) -> None:
        from instrument.studies.services.withdrawal import pre_erase
        from instrument.trials.signals import lock_rows_and_delete_jobs

        pre_erase.connect(lock_rows_and_delete_jobs)
        register_job("score", "instrument.trials.tasks.score_response", max_attempts=5)
        register_job("rescore", "instrument.trials.tasks.rescore_study", long=True)
        register_job(
            "recompute_scores", "instrument.trials.services.scores.recompute_scores", long=True
        )
        register_sweep("instrument.trials.services.responses.close_expired_trials")
