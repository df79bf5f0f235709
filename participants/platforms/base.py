"""The interface of a recruitment platform."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class RecruitmentPlatform:
    """The behaviour that differs by platform. `wave` is a `studies.Wave`, a higher layer.

    Attributes:
        id_parameter: The study link's parameter that holds the recruitment id; empty if none.
        link_query: The study link's query string, with placeholders that the platform fills in.
        has_global_ids: Whether an id identifies a person in all studies, not just one sign-up.
        review_code: The code that sends a submission to manual review, if the platform has one.
        required_fields: The fields of a study or wave that cannot be cleared after opening.
        find_wave_problem: Returns why `wave` cannot pay participants, or an empty string.
        build_completion_url: Returns the URL that submits a completion code, or an empty string.
        grant_credit: Credits a recruitment id for `wave`; None if the server grants no credit.
    """

    id_parameter: str = ""
    link_query: str = ""
    has_global_ids: bool = False
    review_code: str = ""
    required_fields: tuple[str, ...] = ()
    find_wave_problem: Callable[[Any], str] = lambda wave: ""
    build_completion_url: Callable[[str], str] = lambda code: ""
    grant_credit: Callable[[Any, str], None] | None = None
