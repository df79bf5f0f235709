"""Text in the SPSS and CSV files of an export."""

import re
import struct

import pyreadstat
import pytest

from tests.support.exports import export_study
from tests.support.studies import build_task_block, create_test_study, enrol

pytestmark = pytest.mark.django_db


def read_short_names(data):
    """Return the short name of each variable record in the SPSS file `data`."""
    offset, records = 176, []
    while struct.unpack_from("<i", data, offset) == (2,):
        width, has_label, name = struct.unpack_from("<4x2i12x8s", data, offset)
        offset += 32
        if has_label:
            offset += 4 + (struct.unpack_from("<i", data, offset)[0] + 3) // 4 * 4
        if width >= 0:
            records.append(name.decode().strip())
    return records


def test_sav_segments_of_long_text_share_short_name_prefix(tmp_path):
    ideas = [f"use number {index} is to grind it into red paint for a barn" for index in range(10)]
    study = create_test_study(build_task_block("aut"))
    enrol(study).answer(ideas)
    archive = export_study(study, tmp_path)

    data = archive.read("spss/responses.sav")
    short_names = read_short_names(data)
    assert len(set(short_names)) == len(short_names)
    long_texts = re.findall(rb"([A-Z0-9_]+)=\d{5}\0\t", data)
    assert len(long_texts) >= 2
    for name in map(bytes.decode, long_texts):
        assert short_names[short_names.index(name) + 1][:5] == name[:5]
    frame, metadata = pyreadstat.read_sav(archive.extract("spss/responses.sav", tmp_path))
    assert list(frame) == list(archive.read_table("responses")[0])
    assert frame["response"][0] == frame["response_cleaned"][0] == "; ".join(ideas)
    assert metadata.original_variable_types["feedback_shown_at"].startswith("DATETIME")


def test_load_script_pattern_restores_typed_apostrophes(tmp_path):
    texts = ["=1", "'=1", "''@a", "'-5", "-5", "-a", "'tis", "'", "a'=b"]
    study = create_test_study(build_task_block("aut"))
    enrol(study).answer(texts)
    archive = export_study(study, tmp_path)
    [pattern] = re.findall(r'character = sub\("(.*?)"', archive.read_text("load.R"))
    assert [re.sub(pattern, "", row["word"]) for row in archive.read_table("words")] == texts
