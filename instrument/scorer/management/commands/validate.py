"""`bisociate validate`: run one analysis in one space, and write its report."""

from argparse import ArgumentTypeError
from collections.abc import Callable
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import Any

from django.core.management.base import CommandError, CommandParser

from instrument.scorer.management.base import ScoringCommand
from scoring.spaces import DEFAULT_SPACE, load_space
from scoring.tasks import get_task

ANALYSES = {
    "orthogonality": "whether the measures are independent, on 3,600 random answers",
    "rat": "the measures and word frequency against Remote Associates norms",
    "judges": "language models rate, choose and solve Remote Associates items",
    "sensitivity": "how alignment moves with the number, seed and vocabulary of its foils",
    "humans": "the chance level, and independence and validity on people's answers",
}
MAX_REPEATS = 100
MAX_SEED = 2**32


class Command(ScoringCommand):
    help = "Test the measures in any space, and write report.html and figures.json."

    def add_arguments(self, parser: CommandParser) -> None:
        subparsers = parser.add_subparsers(dest="name", metavar="NAME", required=True)
        parsers = {
            name: subparsers.add_parser(
                name, help=text, description=f"{text[0].upper()}{text[1:]}."
            )
            for name, text in ANALYSES.items()
        }
        for subparser in parsers.values():
            subparser.add_argument(
                "-o", "--output", type=Path, required=True, metavar="DIR", help="where to write"
            )
            subparser.add_argument("--space", default=DEFAULT_SPACE, help="a name or a vector file")
            subparser.add_argument(
                "--seed",
                type=build_range_parser(int, 0, MAX_SEED),
                default=0,
                help="for every random draw (default: 0)",
            )
        parsers["humans"].add_argument(
            "--data",
            type=Path,
            required=True,
            metavar="DIR",
            help="has clues.csv, clue_ratings.csv or dat_words.csv",
        )
        parsers["sensitivity"].add_argument(
            "--data", type=Path, metavar="DIR", help="has clues.csv (default: simulated people)"
        )
        judges = parsers["judges"]
        judges.add_argument(
            "--judge",
            action="append",
            nargs="+",
            required=True,
            metavar=("MODEL URL", "KEY_VARIABLE"),
            help="a model, its OpenAI-compatible base URL and, if it needs a key, the environment "
            "variable that holds it; repeat for each model",
        )
        judges.add_argument("--items", choices=["50", "all"], default="50", help="(default: 50)")
        judges.add_argument(
            "--repeats",
            type=build_range_parser(int, 1, MAX_REPEATS),
            default=3,
            help="replies to each question (default: 3)",
        )
        judges.add_argument(
            "--temperature",
            type=build_range_parser(float, 0, 2),
            help="(default: each server's own)",
        )

    def handle(self, *args: str, **options: Any) -> None:
        from scoring.reports import write_report

        directory, seed = options["output"], options["seed"]
        analysis_options = get_analysis_options(options)
        try:
            directory.mkdir(parents=True, exist_ok=True)  # Fail before the slow analysis.
        except OSError as error:
            raise CommandError(
                f"Cannot create the directory {directory}: {error.strerror}."
            ) from error
        space = load_space(options["space"])
        analysis = import_module(f"scoring.validation.{options['name']}.report")
        report = analysis.build_report(space, seed, **analysis_options)
        scorer = str(get_task("bridge").version)
        provenance = {"space": space.identity, "scorer": scorer, "seed": seed}
        page = write_report(replace(report, provenance=provenance), directory)
        self.stdout.write(f"{report.summary}\nWrote {page} and figures.json.")


def get_analysis_options(options: dict[str, Any]) -> dict[str, Any]:
    """Return the arguments of the analysis's `build_report` besides the space and the seed."""
    if options["name"] != "judges":
        return {"data": options["data"]} if "data" in options else {}
    from scoring.validation.judges.endpoints import Judge

    if any(len(parts) not in (2, 3) for parts in options["judge"]):
        raise CommandError("Give each judge as: --judge MODEL URL [KEY_VARIABLE]")
    return {
        "judges": [Judge(*parts) for parts in options["judge"]],
        "all_items": options["items"] == "all",
        "repeats": options["repeats"],
        "temperature": options["temperature"],
        "log_path": options["output"] / "replies.jsonl",
    }


def build_range_parser(
    number_type: type[float], minimum: int, maximum: int
) -> Callable[[str], float]:
    """Return an argparse type that accepts a `number_type` from `minimum` to `maximum`."""

    def parse_number(text: str) -> float:
        if not minimum <= (value := number_type(text)) <= maximum:
            raise ArgumentTypeError(f"must be from {minimum} to {maximum}")
        return value

    return parse_number
