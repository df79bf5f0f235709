"""Time `POST /api/score/` over HTTP, against a site that this script starts on loopback.

python -m benchmarks.scoring_api
"""

import json
import time
from itertools import count
from statistics import median
from tempfile import TemporaryDirectory
from urllib.request import Request, urlopen

from benchmarks.answers import HEADERS, generate_rows
from benchmarks.resource_usage import read_peak_megabytes
from tests.support.site import Site

REPEATS_BY_BATCH_SIZE = {1: 15, 100: 3, 1000: 3}
ANSWER_BUILDERS = {
    "bridge": lambda row: {"prompts": row[1:6], "words": row[6:]},
    "rat": lambda row: {"prompts": row[1:4], "words": row[4:5], "solutions": row[5:]},
    "dat": lambda row: {"words": row[1:]},
    "aut": lambda row: {"person": row[0], "prompts": row[1:2], "words": row[2:]},
}


def time_request(site, token, task, rows):
    body = json.dumps(
        {"task": task, "answers": [ANSWER_BUILDERS[task](row) for row in rows]}
    ).encode()
    headers = {"Authorization": f"Token {token}", "Content-Type": "application/json"}
    start = time.perf_counter()
    with urlopen(Request(f"{site.url}/api/score/", body, headers)) as response:
        json.load(response)
    return 1000 * (time.perf_counter() - start)


def main():
    seeds = count()
    with TemporaryDirectory() as home, Site(home) as site:
        token = site.create_api_token()
        for task in HEADERS:
            for batch_size, repeats in REPEATS_BY_BATCH_SIZE.items():
                batches = [generate_rows(task, batch_size, next(seeds)) for _ in range(repeats)]
                durations_ms = [time_request(site, token, task, rows) for rows in batches]
                median_ms, first_ms = median(durations_ms), durations_ms[0]
                print(f"{task}, {batch_size:,}: {median_ms:.0f} ms (the first: {first_ms:.0f} ms)")
            print(f"The site's peak memory so far: {read_peak_megabytes(site.process)} MB")


if __name__ == "__main__":
    main()
