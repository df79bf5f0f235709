"""Time the commands that work on a whole study, as it grows.

BISOCIATE_HOME=/tmp/full python -m benchmarks.study_commands [--responses 10000 100000]
"""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.bulk_data import prepare_populated_study
from benchmarks.resource_usage import time_command


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--responses", nargs="+", type=int, default=[10_000, 100_000])
    for response_count in parser.parse_args().responses:
        study = prepare_populated_study(responses=response_count)
        with TemporaryDirectory() as directory:
            usage = time_command("export", study.slug, "-o", Path(directory, "export.zip"))
            print(f"export, {response_count:,}: {usage}", flush=True)
            print(
                f"backup, {response_count:,}: {time_command('backup', Path(directory, 'backup'))}"
            )
        participant_count = response_count // 100
        usage = time_command("simulate", "demo", "--participants", participant_count)
        print(f"simulate, {participant_count:,} participants in the demo: {usage}", flush=True)
        study.scoring.scores.all().delete()  # `rescore` skips responses that have a score.
        print(f"rescore, {response_count:,}: {time_command('rescore', study.slug)}", flush=True)


if __name__ == "__main__":
    main()
