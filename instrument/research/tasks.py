"""Job handlers that write exports and reports."""

import shutil
from functools import partial

from django.utils import timezone

from instrument.jobs.models import Job
from instrument.jobs.registry import CommitCallback
from instrument.research.exports.bundle import write_bundle
from instrument.research.exports.schema import Selection
from instrument.research.exports.scores import get_or_create_export_scoring
from instrument.research.models import Export, Report


def write_export(job: Job, export_id: str) -> CommitCallback:
    """Write the zip of the export `export_id`, and return the callback that marks it ready.

    If an erasure has deleted the export, before or during the job, leave no file and return None.
    """
    queryset = Export.objects.filter(pk=export_id)
    if (export := queryset.first()) is None:
        return None
    scoring = export.scoring or get_or_create_export_scoring(export.study)
    selection = Selection(export.study, scoring, export.include_simulated, export.include_previews)
    export.path.parent.mkdir(parents=True, exist_ok=True)
    try:
        if queryset.exists():  # From here on, deleting the row also deletes the job's directory.
            write_bundle(selection, export.path, job.report_progress)
            return partial(queryset.update, scoring=scoring, size=export.path.stat().st_size)
    except Exception:
        if queryset.exists():
            raise
    finally:
        if not queryset.exists():
            shutil.rmtree(export.path.parent, ignore_errors=True)
    return None


def write_report(job: Job, report_id: int) -> CommitCallback:
    """Render the report `report_id`, and return the callback that stores its HTML.

    If an erasure deletes the report meanwhile, the callback updates no row.
    """
    from instrument.research.results.report import render_report  # Imports pandas and SciPy.

    queryset = Report.objects.filter(pk=report_id, job=job)
    if (report := queryset.first()) is None:
        return None
    started_at = timezone.now()
    html = render_report(report.scoring.study, report.scoring, simulated=report.simulated)
    return partial(queryset.update, html=html, drawn_at=started_at)
