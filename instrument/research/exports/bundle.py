"""Writing the zip file of an export."""

from collections.abc import Callable, Iterable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile

from instrument.rating.services.collection import collect_answers
from instrument.rating.training_data import generate_training_csv
from instrument.research.exports import documents
from instrument.research.exports.formats import iter_data_lines, write_sav, write_xlsx
from instrument.research.exports.schema import Selection
from instrument.research.exports.sheets import Sheet
from instrument.research.exports.snapshot import SpooledTable, read_only_snapshot
from instrument.research.exports.tables.participants import ERASURES, PARTICIPANTS, QUESTIONNAIRES
from instrument.research.exports.tables.ratings import RATINGS
from instrument.research.exports.tables.responses import RESPONSES, UNCOUNTED, WORDS
from instrument.research.exports.tables.trials import FEEDBACK, UNFINISHED
from instrument.trials.services.responses import close_expired_trials
from scoring.errors import ScoringError
from scoring.tables import iter_csv_lines, replace_atomically

TABLES = [
    *(PARTICIPANTS, RESPONSES, WORDS, QUESTIONNAIRES, FEEDBACK),
    *(RATINGS, ERASURES, UNCOUNTED, UNFINISHED),
]

type ProgressCallback = Callable[[float], object]


def write_bundle(
    selection: Selection, path: Path, on_progress: ProgressCallback = lambda fraction: None
) -> dict[str, int]:
    """Finish the study's pending work, write its zip to `path`, and return each table's row count.

    The write is atomic. Raise `ScoringError` if a participant is erased meanwhile.
    """
    with (
        replace_atomically(path) as temp_path,
        TemporaryDirectory(dir=temp_path.parent) as temp_directory,
    ):
        _finish_pending_work(selection)
        on_progress(0.1)
        with ZipFile(temp_path, "w", ZIP_DEFLATED, compresslevel=3) as bundle:
            metadata = _write_members(bundle, selection, Path(temp_directory), on_progress)
        if selection.study.erasures.count() != metadata["erasure_count"]:
            raise ScoringError("A participant was erased during the export. Export again.")
    return metadata["row_counts"]


def _finish_pending_work(selection: Selection) -> None:
    """Close expired trials and collect answers to rate, because no worker may be running."""
    close_expired_trials()
    for panel in selection.study.panels.all():
        collect_answers(panel)


def _write_members(
    bundle: ZipFile, selection: Selection, temp_directory: Path, on_progress: ProgressCallback
) -> dict[str, Any]:
    """Add every file to `bundle`, and return the result of `read_metadata`."""

    def add_text(name: str, lines: Iterable[str]) -> None:
        with (temp_directory / "text").open("w", encoding="utf-8", newline="") as file:
            file.writelines(lines)
        bundle.write(file.name, name)

    with read_only_snapshot():
        spools = [SpooledTable(table, selection, temp_directory) for table in TABLES]
        metadata = documents.read_metadata(selection, spools)
        for panel in selection.study.panels.filter(simulated=False):
            if panel.rubric.is_per_word:
                add_text(f"training/{panel.task}-ratings.csv", generate_training_csv(panel))
    on_progress(0.5)

    notes: list[str] = []
    for spool in spools:
        add_text(spool.table.data_file, iter_data_lines(spool))
    on_progress(0.65)
    for spool in spools:
        write_sav(temp_directory / "table.sav", spool, notes)
        bundle.write(temp_directory / "table.sav", f"spss/{spool.table.name}.sav")
    on_progress(0.8)
    entries, xlsx_path = list(documents.iter_codebook_rows(TABLES)), temp_directory / "tables.xlsx"
    codebook = Sheet("codebook", documents.CODEBOOK_HEADER, entries, len(entries))
    write_xlsx(xlsx_path, spools, codebook, notes)
    bundle.write(xlsx_path, xlsx_path.name, ZIP_STORED)

    add_text("codebook.csv", iter_csv_lines(codebook.header, entries, bom=True))
    for name, text in documents.render_documents(metadata, notes):
        add_text(name, [text])
    return metadata
