"""The recruitment platforms by name, and the format of study links.

To add a platform, define `PLATFORM` in a new module here, add its name to
`participants.models.Platform`, and list it in `PLATFORMS`.
"""

import re
from collections.abc import Mapping

from participants.models import Platform
from participants.platforms import link, prolific, sona
from participants.platforms.base import RecruitmentPlatform

PLATFORMS: dict[str, RecruitmentPlatform] = {
    Platform.LINK: link.PLATFORM,
    Platform.PROLIFIC: prolific.PLATFORM,
    Platform.SONA: sona.PLATFORM,
}
_ID_PATTERN = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,63}")


def parse_recruitment_id(platform: str, parameters: Mapping[str, object]) -> str:
    """Return the lowercased recruitment id in a study link's `parameters`.

    The result is empty if the id is missing or malformed, e.g. an unfilled `%SURVEY_CODE%`.
    """
    name = PLATFORMS[platform].id_parameter
    return normalise_recruitment_id(str(parameters.get(name, ""))) if name else ""


def normalise_recruitment_id(text: str) -> str:
    """Return `text` stripped and lowercased, or "" if it is not a well-formed recruitment id."""
    return text.strip().lower() if _ID_PATTERN.fullmatch(text.strip()) else ""


def parse_wave_number(parameters: Mapping[str, object]) -> int:
    """Return the wave number in a study link's `parameters`, or 1 if it is missing or invalid."""
    value = str(parameters.get("wave", ""))
    return int(value) if re.fullmatch(r"[1-9][0-9]{0,3}", value) else 1


def build_link_query(platform: str, wave: int) -> str:
    """Return the query string, with its `?`, of the study link for `wave`; empty if none."""
    query = PLATFORMS[platform].link_query
    return query and (f"?wave={wave}&{query}" if wave > 1 else f"?{query}")
