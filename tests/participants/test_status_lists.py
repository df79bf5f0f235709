"""Tests of reading Prolific's export and pasted ids."""

from io import BytesIO

import pytest

from participants.status_lists import parse_id_list, read_status_file
from scoring.errors import ScoringError

EXPORT = """\
Submission id,Participant id,Status,Completion code,Fluent languages,Employment status
s1,5E90A1,APPROVED,DONE,"English, Dutch",Other
s2,5e90a2,RETURNED,,CONSENT_REVOKED,CONSENT_REVOKED
s3,5e90a3,TIMED-OUT,,English,Other
s4,5e90a4,AWAITING REVIEW,NOCODE,English,Other
s5,5e90a5,REJECTED,DONE,English,Other
s6,5e90a6,SCREENED OUT,,English,Other
s7,5e90a1,RETURNED,,English,Other
"""


@pytest.mark.parametrize(
    "content",
    [
        EXPORT.encode(),
        ("Wave 1\n\n" + EXPORT).replace(",", ";").encode("utf-8-sig"),
        EXPORT.replace("Participant id,Status", "participant_id,status").encode("utf-16"),
    ],
    ids=["as_exported", "title_and_semicolons", "older_header"],
)
def test_read_status_file_maps_statuses(content):
    status_list = read_status_file(BytesIO(content))
    assert status_list.statuses == {
        "5e90a1": "",
        "5e90a2": "returned",
        "5e90a3": "timed_out",
        "5e90a4": "",
        "5e90a5": "rejected",
        "5e90a6": "screened_out",
    }
    assert status_list.codes == {"DONE", "NOCODE"}


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("TIMED-OUT", "LOST", "Row 4: “LOST” is not one of Prolific's statuses"),
        ("5e90a2", "5.9E+92", "Row 3: .* is not a participant id"),
        ("5e90a2", "", "Row 3: The participant id is missing"),
        ("s5,", "s5,,", "Row 6: This row has more cells"),
        ("Participant id", "Person", "There is no column 'Participant id'"),
    ],
)
def test_read_status_file_names_invalid_row(old, new, message):
    with pytest.raises(ScoringError, match=message):
        read_status_file(BytesIO(EXPORT.replace(old, new).encode()))


def test_parse_id_list_accepts_separators_and_addresses():
    assert parse_id_list('A1, "b2";\r\n c3@email.prolific.com\n') == ["a1", "b2", "c3"]
    with pytest.raises(ScoringError, match="“me@home” is not a recruitment id"):
        parse_id_list("a1 me@home")
