"""`bisociate score`: score the answers in a file."""

import os
import sys
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

import scoring
from instrument.scorer.management.base import ScoringCommand
from scoring.errors import ScoringError
from scoring.files import (
    Layout,
    ScoredFile,
    choose_space,
    read_answers,
    score_file,
    select_task,
    summarise_per_person,
)
from scoring.tables import iter_csv_lines, validate_output_path, write_table
from scoring.tasks import TASKS


class Command(ScoringCommand):
    help = "Score the answers in a CSV, TSV, xlsx, JSON or SPSS file. Needs no database."

    def add_arguments(self, parser: CommandParser) -> None:
        add = parser.add_argument
        add("file", type=Path, metavar="FILE")
        add("--task", help=f"one of: {', '.join(TASKS)}")
        add("--space", help="a space's name, or the path of a vector file (default: associative)")
        add("--any-text", action="store_true", help="accept words that are not in the dictionary")
        add("-o", "--output", type=Path, help="a .csv, .tsv or .xlsx file (default: CSV on stdout)")
        add(
            "--column",
            action="append",
            default=[],
            metavar="ROLE=NAMES",
            help="columns that cannot be guessed, as in association=clue or 'words=Q1_*'",
        )
        add(
            "--item",
            "--ideas",
            action="append",
            default=[],
            dest="ideas",
            metavar="ITEM=NAMES",
            help="for one row a person: the columns of an item's answers, as in 'brick=Q1_*'",
        )
        add("--separator", default="", help="what divides a cell's ideas, besides line breaks")
        add("--sheet", help="a sheet, or '*' for all (default: the first with the task's columns)")
        for flag, metavar, text in [
            ("--recode", "CODE=ITEM", "the item that a code stands for, as in 3=brick"),
            ("--missing", "CODE", "an answer that means missing, as in NA"),
            ("--where", "COLUMN=VALUES", "read only these rows, as in phase=test"),
        ]:
            add(flag, action="append", default=[], metavar=metavar, help=text)
        for flag, text in [
            ("--blank-is-answer", "for one row a person: everybody was shown every item"),
            ("--one-row-a-word", "join a person's rows for an item into one answer"),
            ("--per-person", "write one row a person"),
        ]:
            add(flag, action="store_true", help=text)
        add("--model", type=Path, metavar="DIR", help="a model made by `bisociate train`")

    def handle(self, *args: Any, **options: Any) -> None:
        scored = self.score_source(options)
        if options["output"]:
            write_table(options["output"], scored.header, scored.iter_rows())
        else:
            self.print_csv(scored)
        self.stderr.write(scored.summary, style_func=str)

    def score_source(self, options: dict[str, Any]) -> ScoredFile:
        from tqdm import tqdm

        source, output = options["file"], options["output"]
        if output:
            validate_output_path(output)
            if output.exists() and source.exists() and output.samefile(source):
                raise ScoringError("The output would overwrite the input. Give -o another name.")
        task = select_task(options["task"], options["model"])
        layout = Layout(
            columns=options["column"],
            items=options["ideas"],
            separator=options["separator"],
            sheet=options["sheet"],
            recode=options["recode"],
            missing=options["missing"],
            where=options["where"],
            blank_is_answer=options["blank_is_answer"],
            one_row_a_word=options["one_row_a_word"],
            per_person=options["per_person"],
        )
        file = read_answers(source, task, layout)
        space = scoring.load_space(choose_space(task, options["space"]))
        with tqdm(total=len(file.answers), unit=" rows", leave=False, disable=None) as bar:
            scored = score_file(
                file,
                task,
                space,
                any_text=options["any_text"],
                progress=lambda scored_count, _: bar.update(scored_count - bar.n),
            )
        return summarise_per_person(scored, task) if layout.per_person else scored

    def print_csv(self, scored: ScoredFile) -> None:
        if hasattr(self.stdout, "reconfigure"):  # The same bytes in any locale, and on Windows.
            self.stdout.reconfigure(encoding="utf-8", newline="")
        try:
            for line in iter_csv_lines(scored.header, scored.iter_rows(), bom=False):
                self.stdout.write(line)
            self.stdout.flush()
        except OSError as error:
            # Python flushes again on exit, which would fail as well.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            if not isinstance(error, BrokenPipeError):  # As after `| head`.
                raise ScoringError(f"Cannot write the output: {error.strerror}.") from error
