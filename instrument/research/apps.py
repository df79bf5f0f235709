"""Registration of the research app's jobs and signal receivers."""

from django.apps import AppConfig
from django.db.models.signals import post_delete

from instrument.jobs.registry import register_job


class ResearchConfig(AppConfig):
    name = "instrument.research"

    def ready(self) -> None:
        from instrument.research import services
        from instrument.studies.services.withdrawal import pre_erase

        register_job("export", "instrument.research.tasks.write_export", long=True)
        register_job("report", "instrument.research.tasks.write_report", long=True)
        pre_erase.connect(services.delete_exports_and_reports)
        post_delete.connect(services.delete_files_on_commit, sender=self.get_model("Export"))
