"""The job that previews or scores an uploaded file."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from django.core.files import File
from django.core.files.storage import default_storage
from django.db import transaction

import scoring
from instrument.items.selectors import fill_answer_keys
from instrument.jobs.models import Job
from instrument.jobs.registry import CommitCallback
from instrument.jobs.services import enqueue
from instrument.scorer.models import Upload, delete_files
from instrument.scorer.previews import build_preview
from scoring.errors import ScoringError
from scoring.files import choose_space, read_answers, score_file, summarise_per_person
from scoring.tables import write_table
from scoring.tasks import get_task


@transaction.atomic
def enqueue_upload(upload: Upload, *, is_preview: bool) -> None:
    upload.problem, upload.is_preview = "", is_preview
    if is_preview:
        upload.preview = None
    upload.job = enqueue("score_upload", upload_id=str(upload.pk))
    upload.save()


def score_upload(job: Job, upload_id: str) -> CommitCallback:
    """Preview or score the upload, and return the callback that stores its result or problem."""
    upload = Upload.objects.filter(pk=upload_id, job=job).first()
    if upload is None:
        return None
    try:
        fields = _read_preview(upload) if upload.is_preview else _write_result(upload, job)
    except ScoringError as error:
        # Stored on the upload: it quotes the file, and other researchers can read a job's error.
        fields = {"problem": str(error)}

    def commit() -> None:
        if not Upload.objects.filter(pk=upload_id).update(**fields):
            delete_files(upload.directory)  # Its owner deleted it meanwhile.

    return commit


def _read_preview(upload: Upload) -> dict[str, Any]:
    with upload.source.open("rb") as source:
        preview = build_preview(source, get_task(upload.task), upload.layout)
    return {"problem": preview.pop("problem", ""), "preview": preview}


def _write_result(upload: Upload, job: Job) -> dict[str, Any]:
    task = get_task(upload.task)
    with upload.source.open("rb") as source:
        file = read_answers(source, task, upload.layout)
    file.answers = fill_answer_keys(task, file.answers)
    scored = score_file(
        file,
        task,
        scoring.load_space(choose_space(task, upload.space)),
        any_text=upload.any_text,
        progress=lambda done, total: job.report_progress(0.9 * done / total),  # 10% for writing.
    )
    if upload.per_person:
        scored = summarise_per_person(scored, task)
    with TemporaryDirectory() as directory:
        path = Path(directory, f"scored.{upload.result_format}")
        write_table(path, scored.header, scored.iter_rows())
        with path.open("rb") as result:
            name = default_storage.save(f"{upload.directory}/{path.name}", File(result))
    return {"result": name, "summary": scored.summary}
