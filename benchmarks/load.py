"""Load-test a temporary site that this script starts on loopback.

Each participant consents within 10 s, sends a word to the live meter every 5 s, and submits every
20 s. The last line is JSON. docs/reliability.md has the results.
"""

import argparse
import json
import os
import sys
import tempfile
import timeit
from collections import Counter
from contextlib import ExitStack
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1]))

from tests.support.load import LoadGenerator, create_load_test_study, fetch_stored_responses
from tests.support.servers import MISSING_PROGRAMS, prepare_production_site
from tests.support.site import Site


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--participants", type=int, default=200)
    parser.add_argument("--seconds", type=float, default=70)
    parser.add_argument(
        "--production",
        action="store_true",
        default=bool(os.environ.get("DATABASE_URL") and os.environ.get("CELERY_BROKER_URL")),
        help="Use gunicorn and a separate worker, on a PostgreSQL and Redis started for the run. "
        "Setting DATABASE_URL and CELERY_BROKER_URL does the same, and leaves those servers alone.",
    )
    parser.add_argument(
        "--stored",
        type=int,
        default=0,
        metavar="N",
        help="Store N responses in the study first, and export it during the run.",
    )
    parser.add_argument(
        "--dashboards",
        action="store_true",
        help="Wait for each rendered dashboard, as the page does.",
    )
    arguments = parser.parse_args()
    if arguments.production and MISSING_PROGRAMS:
        parser.error(f"Production mode needs these programs: {', '.join(MISSING_PROGRAMS)}")
    return arguments


def compute_percentile(durations_ms: list[float], percent: int) -> float | None:
    return round(float(np.percentile(durations_ms, percent)), 1) if durations_ms else None


def time_reference_loop() -> int:
    """Return the ms that a fixed loop takes, since CPU speed varies on a shared machine."""
    return round(1000 * np.median(timeit.repeat("sum(range(10**7))", number=1, repeat=3)))


def populate_and_start_export(site: Site, slug: str, responses: int) -> set[str]:
    """Populate the study `slug`, enqueue its export, and return the ids of its stored trials."""
    study = f"Study.objects.get(slug={slug!r})"
    imports = (
        "from benchmarks.bulk_data import populate_study; "
        "from instrument.studies.models import Study; "
        "from instrument.research.services import Export, request_export"
    )
    site.evaluate(f"populate_study({study}, {responses})", imports)
    trial_ids = {trial for trial, _, _ in fetch_stored_responses(site, slug)}
    site.evaluate(f"request_export(Export(study={study}), None)", imports)
    return trial_ids


def main() -> None:
    arguments = parse_arguments()
    with ExitStack() as stack:
        home = stack.enter_context(tempfile.TemporaryDirectory(prefix="bisociate-load-"))
        site = (
            stack.enter_context(prepare_production_site(home, workers=1))
            if arguments.production
            else Site(home)
        )
        reference_ms = [time_reference_loop()]
        stack.enter_context(site)
        slug = create_load_test_study(site)
        generator = LoadGenerator(
            site.port, slug, arguments.participants, dashboards=arguments.dashboards
        )
        existing_trial_ids = (
            populate_and_start_export(site, slug, arguments.stored) if arguments.stored else set()
        )
        result = generator.run(arguments.seconds)
        if arguments.stored:
            exports = "list(Job.objects.filter(kind='export').values_list('status', 'progress'))"
            print("Export:", site.evaluate(exports, "from instrument.jobs.models import Job"))
        stored = [
            row for row in fetch_stored_responses(site, slug) if row[0] not in existing_trial_ids
        ]
    reference_ms.append(time_reference_loop())
    intact_trial_ids = {
        trial for trial, words, _ in stored if result.acknowledged.get(trial) == words
    }
    lost_count = len(result.acknowledged) - len(intact_trial_ids)
    if result.errors:
        print("Errors:", dict(Counter(result.errors)))
    figures = {
        "mode": "production" if arguments.production else "embedded",
        "participants": arguments.participants,
        "submitted": len(result.acknowledged),
        "scored": sum(scores for _, _, scores in stored),
        "errors": len(result.errors) + lost_count,
        "meter_p50_ms": compute_percentile(result.meter_ms, 50),
        "meter_p95_ms": compute_percentile(result.meter_ms, 95),
        "feedback_p50_ms": compute_percentile(result.feedback_ms, 50),
        "feedback_p95_ms": compute_percentile(result.feedback_ms, 95),
        "reference_loop_ms": reference_ms,
    }
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
