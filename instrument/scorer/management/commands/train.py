"""`bisociate train`: train an originality model on a file of ratings."""

from pathlib import Path
from typing import Any

from django.core.management.base import CommandError, CommandParser

from instrument.scorer.management.base import ScoringCommand
from scoring.originality.custom.features import FeatureConfig
from scoring.spaces import minilm


class Command(ScoringCommand):
    help = "Train an Alternative Uses originality model on a file of ratings. Needs no database."

    def add_arguments(self, parser: CommandParser) -> None:
        add = parser.add_argument
        add("file", type=Path, metavar="FILE", help="columns object, response and rater1, rater2…")
        add("-o", "--output", type=Path, required=True, metavar="DIR", help="for model and report")
        add("--language", required=True, help="of the responses: en, nl, de… or none")
        # Responses are phrases, so the default is a sentence model and not `associative`.
        add("--space", default=minilm.NAME, help="a space's name, or the path of a vector file")
        add("--ratings", nargs="+", default=[], metavar="COLUMN", help="if not rating or rater1…")
        add(
            "--object",
            action="append",
            default=[],
            metavar="NAME[=ENGLISH]",
            help="train only on the objects named; WordNet needs their English names",
        )
        add("--wordnet", type=Path, metavar="DIR", help="a WordNet directory, for its similarities")
        add("--translations", default="", metavar="COLUMN", help="the responses in English")
        add(
            "--merge-distance",
            type=float,
            default=FeatureConfig.merge_distance,
            help="responses whose unit vectors are closer count as one (default: %(default)s)",
        )
        add("--seed", type=int, default=0, help="for the 70/30 split (default: 0)")

    def handle(self, *args: Any, **options: Any) -> None:
        from scoring.originality.custom.ratings import read_ratings
        from scoring.originality.custom.training import train_model

        if not 0 <= options["seed"] < 2**32:
            raise CommandError("The seed must be from 0 to 4294967295.")
        space, wordnet = options["space"], options["wordnet"]
        # Absolute paths, so that the model can be used from any working directory.
        config = FeatureConfig(
            options["language"].casefold(),
            str(Path(space).resolve()) if Path(space).is_file() else space,
            options["merge_distance"],
            str(wordnet.resolve()) if wordnet else "",
            options["translations"],
        )
        config.validate()
        report = train_model(
            read_ratings(options["file"], options["ratings"], config.translations),
            config,
            options["output"],
            objects=dict(name.partition("=")[::2] for name in options["object"]),
            seed=options["seed"],
            progress=lambda message: self.stderr.write(message, style_func=str),
        )
        self.stdout.write(f"{report.summary}\nThe report is {options['output'] / 'report.html'}")
