"""A released design file keeps its digest, as long as the scorer's version is the released one."""

import json
from pathlib import Path

from instrument.studies.designs import create_study
from instrument.studies.services.lifecycle import open_study
from scoring.tasks import TASKS

DATA_DIRECTORY = Path(__file__).parent / "data" / "version_1"


def test_released_design_opens_with_released_digest(db, monkeypatch):
    for task in TASKS.values():
        monkeypatch.setattr(task, "version", 1)
    study = create_study(json.loads((DATA_DIRECTORY / "design.json").read_bytes()), "imported")

    open_study(study)

    manifest = json.loads((DATA_DIRECTORY / "manifest.json").read_bytes())
    assert study.digest == manifest["design_digest"]
