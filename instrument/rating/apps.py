from django.apps import AppConfig
from django.db.models.signals import m2m_changed

from instrument.jobs.registry import register_job


class RatingConfig(AppConfig):
    name = "instrument.rating"
    verbose_name = "Blind rating"

    def ready(self) -> None:
        from instrument.rating.models import Panel
        from instrument.rating.services.accounts import record_memberships
        from instrument.rating.services.collection import delete_unique_answers
        from instrument.studies.services.withdrawal import pre_erase

        register_job("collect_for_rating", "instrument.rating.tasks.run_collection", long=True)
        pre_erase.connect(delete_unique_answers)
        m2m_changed.connect(record_memberships, sender=Panel.raters.through)
