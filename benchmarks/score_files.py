"""Time `bisociate score` as files grow.

python -m benchmarks.score_files [--tasks bridge dat] [--rows 5000 50000] [--format xlsx]
"""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.answers import HEADERS, generate_rows
from benchmarks.resource_usage import time_command
from scoring.tables import write_table


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tasks", nargs="+", choices=HEADERS, default=list(HEADERS))
    parser.add_argument("--rows", nargs="+", type=int, default=[10, 5_000, 50_000])
    parser.add_argument("--format", choices=["csv", "xlsx"], default="csv")
    options = parser.parse_args()
    with TemporaryDirectory() as directory:
        source = Path(directory, f"answers.{options.format}")
        for task in options.tasks:
            for row_count in options.rows:
                write_table(source, HEADERS[task], generate_rows(task, row_count))
                usage = time_command("score", source, "--task", task, "-o", source.with_stem("out"))
                print(f"{task}, {row_count:,} rows: {usage}", flush=True)


if __name__ == "__main__":
    main()
