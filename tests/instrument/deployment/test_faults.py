"""Fault injection under load. Each acknowledged answer must be stored once and scored once."""

import json
import os
import re
import resource
import signal
import socket
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from functools import cache
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import urlopen
from uuid import UUID

import psycopg2
import pytest
from celery import Celery
from redis import Redis

from tests.support.load import LoadGenerator, create_load_test_study
from tests.support.servers import kill_process_group, needs_servers, prepare_production_site
from tests.support.site import ROOT, Site, wait_until

pytestmark = needs_servers

PARTICIPANT_COUNT = 12


@pytest.fixture(scope="module")
def production(tmp_path_factory, space):
    with prepare_production_site(tmp_path_factory.mktemp("home")) as site, site:
        yield site


def execute_sql(site, statement):
    """Execute `statement` directly, because a management command takes a second to start."""
    url = site.environment["DATABASE_URL"]
    database = psycopg2.connect(url) if url else sqlite3.connect(site.home / "db.sqlite3")
    with closing(database), database:
        cursor = database.cursor()
        cursor.execute(statement)
        return cursor.description and cursor.fetchall()


get_study_slug = cache(create_load_test_study)  # One study for each site.


def fetch_stored_responses(site, after_enrolment_id):
    """Return the trial id, words and score count of each response of the later enrolments."""
    rows = execute_sql(
        site,
        "SELECT CAST(t.id AS text), CAST(r.words AS text), "
        "(SELECT count(*) FROM trials_score s WHERE s.response_id = r.id) "
        "FROM trials_response r JOIN trials_trial t ON t.id = r.trial_id "
        f"WHERE t.enrolment_id > {after_enrolment_id}",
    )
    return [[str(UUID(trial)), json.loads(words), count] for trial, words, count in rows]


def wait_for_growth(samples, count=PARTICIPANT_COUNT):
    initial_count = len(samples)
    wait_until(lambda: len(samples) >= initial_count + count)


@contextmanager
def run_under_load(site):
    """Yield the result of a load test that runs before, during and after the fault."""
    slug = get_study_slug(site)
    [(last_id,)] = execute_sql(site, "SELECT coalesce(max(id), 0) FROM studies_enrolment")
    generator = LoadGenerator(site.port, slug, PARTICIPANT_COUNT, interval_seconds=0.25)
    with ThreadPoolExecutor(1) as pool:
        future = pool.submit(generator.run, seconds=180)
        try:
            wait_for_growth(generator.result.feedback_ms)
            yield generator.result
            wait_for_growth(generator.result.feedback_ms)
        finally:
            generator.should_stop = True
        result = future.result()
    assert set(result.errors) <= {503, "dropped"}
    assert len(result.feedback_ms) == len(result.acknowledged)
    expected = [[trial, words, 1] for trial, words in result.acknowledged.items()]
    assert sorted(fetch_stored_responses(site, last_id)) == sorted(expected)
    log = site.log.read_text()
    assert not any(trial in log or repr(words[0]) in log for trial, words, _ in expected)


def expire_leases(site):
    """Expire the leases of killed workers, instead of waiting up to 20 s."""
    execute_sql(site, "UPDATE jobs_job SET due_at = created_at WHERE status = 'running'")


def test_start_scores_answer_committed_before_sigkill(site):
    with run_under_load(site) as result:

        def suspend_if_job_is_unfinished():
            site.process.send_signal(signal.SIGSTOP)
            if execute_sql(site, "SELECT 1 FROM jobs_job WHERE status != 'done'"):
                return True
            site.process.send_signal(signal.SIGCONT)
            return False

        wait_until(suspend_if_job_is_unfinished)
        site.stop(signal.SIGKILL)
        expire_leases(site)
        site.start()
    assert "dropped" in result.errors


def test_site_returns_503_while_disk_is_full(site):
    def limit_file_size(size):
        resource.prlimit(site.process.pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))

    with run_under_load(site) as result:
        limit_file_size(0)  # Every write to a file now fails.
        wait_for_growth(result.errors, 2 * PARTICIPANT_COUNT)
        limit_file_size(resource.RLIM_INFINITY)
        expire_leases(site)
    assert set(result.errors) == {503}


def test_answers_survive_sigkill_of_web_processes(production):
    with run_under_load(production) as result:
        kill_process_group(production.process)
        production.serve()
    assert "dropped" in result.errors


def test_job_of_killed_worker_is_retried(production):
    with run_under_load(production) as result:
        with closing(psycopg2.connect(production.postgres.get_url())) as database:
            database.cursor().execute("LOCK trials_score IN SHARE MODE")  # Blocks workers mid-job.
            running_jobs = "SELECT id FROM jobs_job WHERE status = 'running'"
            wait_until(
                lambda: len(execute_sql(production, running_jobs)) == len(production.workers)
            )
            kill_process_group(production.workers.pop())
        wait_until(lambda: execute_sql(production, "SELECT 1 FROM jobs_job WHERE attempts = 2"))
    production.workers.append(production.launch("worker"))
    assert not result.errors


def test_scoring_survives_redis_restart(production):
    with run_under_load(production) as result:
        production.redis.stop()
        wait_for_growth(result.feedback_ms, 2 * PARTICIPANT_COUNT)  # Scoring continues.
        production.redis.start()
        with Redis.from_url(production.redis.url) as redis:
            commands = {"cmdstat_lpush", "cmdstat_brpop", "cmdstat_zadd"}  # Publish, poll, consume.
            wait_until(lambda: commands <= redis.info("commandstats").keys())
    assert not result.errors


def test_scoring_survives_unresponsive_redis(production):
    with run_under_load(production) as result:
        production.redis.process.send_signal(signal.SIGSTOP)
        try:
            wait_for_growth(result.feedback_ms)
        finally:
            production.redis.process.send_signal(signal.SIGCONT)
    assert not result.errors


def test_answers_survive_postgres_crash(production):
    with run_under_load(production) as result:
        production.postgres.stop()
        wait_for_growth(result.errors)
        production.postgres.start()
        expire_leases(production)
    assert set(result.errors) == {503}


def test_health_answers_while_frozen_postgres_blocks_every_thread(production):
    postmaster = production.postgres.process.pid
    with run_under_load(production), ExitStack() as stack:
        os.kill(postmaster, signal.SIGSTOP)
        stack.callback(os.kill, postmaster, signal.SIGCONT)
        for pid in Path(f"/proc/{postmaster}/task/{postmaster}/children").read_text().split():
            os.kill(int(pid), signal.SIGSTOP)
            stack.callback(os.kill, int(pid), signal.SIGCONT)
        for _ in range(40):
            client = stack.enter_context(socket.create_connection(("127.0.0.1", production.port)))
            client.sendall(b"GET / HTTP/1.1\r\nHost: localhost\r\n\r\n")
        with pytest.raises(HTTPError, match="503") as caught:
            urlopen(f"{production.url}/health", timeout=20)
        assert "database" in json.load(caught.value)["missing"]
    assert "The database is not ready" in production.log.read_text()


def test_participant_can_answer_through_transaction_pooler(production):
    imports = "from django.test.utils import setup_test_environment; setup_test_environment()"
    with production.postgres.run_pooler() as url:
        site = Site(production.home, DATABASE_URL=url)
        participant = "(participant := enrol(create_test_study())).answer()"
        health = "participant.client.get('/health').json()['missing']"
        assert "database" not in site.evaluate(f"{participant} and {health}", imports)


def test_redelivered_job_runs_once(production):
    with (
        run_under_load(production) as result,
        Celery(broker=production.redis.url, set_as_current=False) as celery,
    ):
        [(last_id,)] = execute_sql(production, "SELECT max(id) FROM jobs_job")
        for _ in range(20):
            for (job_id,) in execute_sql(
                production, "SELECT id FROM jobs_job ORDER BY id DESC LIMIT 4"
            ):
                celery.send_task("run", [job_id], queue="quick")
            time.sleep(0.05)
    assert execute_sql(
        production, f"SELECT DISTINCT attempts FROM jobs_job WHERE id > {last_id}"
    ) == [(1,)]
    assert not result.errors


def test_failing_job_blocks_no_other_job(production):
    with run_under_load(production) as result:
        job = production.evaluate(
            "enqueue('score', response_id='x').pk", "from instrument.jobs.services import enqueue"
        )

        def skip_backoff_and_get_error():
            where = f"WHERE id = {job} AND status"
            execute_sql(production, f"UPDATE jobs_job SET due_at = created_at {where} = 'pending'")
            return execute_sql(production, f"SELECT error FROM jobs_job {where} = 'failed'")

        [(error,)] = wait_until(skip_backoff_and_get_error)
    assert error.startswith("ValueError")
    assert not result.errors


def test_gunicorn_log_omits_data_of_malformed_request(production):
    offset = len(production.log.read_text())
    with socket.create_connection(("127.0.0.1", production.port)) as connection:
        connection.sendall(b"GET /s/demo/?PROLIFIC_PID=marmalade\r\n\r\n")
        assert b"400" in connection.recv(100)
    log = production.log.read_text()[offset:]
    assert "Invalid request" in log
    assert "127.0.0.1" not in log
    assert "marmalade" not in log


def test_data_survives_move_to_postgres_and_pg_restore(site, production, tmp_path):
    LoadGenerator(site.port, get_study_slug(site), participant_count=2, interval_seconds=0.05).run(
        seconds=0.6
    )
    postgres, dump = production.postgres, tmp_path / "site.jsonl"
    documentation = (ROOT / "docs/deployment.md").read_text()
    options = re.search(r"bisociate dumpdata (.*) -o", documentation)[1].split()

    def dump_rows(source):
        source.run_command("dumpdata", *options, "-o", str(dump))
        # The dump truncates times to milliseconds, and PostgreSQL reorders the keys of JSON.
        lines = dump.read_text().replace(".000Z", "Z").splitlines()
        return sorted(json.dumps(json.loads(line), sort_keys=True) for line in lines)

    rows = dump_rows(site)
    assert any("trials.score" in row for row in rows)
    moved = Site(site.home, DATABASE_URL=postgres.create_database("moved"))
    moved.run_command("migrate")
    moved.run_command("loaddata", str(dump))

    restored = Site(site.home, DATABASE_URL=postgres.create_database("restored"))
    moved.run_command("migrate", "sessions", "zero")  # Any migration makes a backup first.
    [dump_path] = site.home.glob("backups/*_before-upgrade/site.dump")
    postgres.run_client("pg_restore", "-d", postgres.get_url("restored"), dump_path)
    assert dump_rows(restored) == rows

    imports = "from instrument.studies.services.withdrawal import erase_enrolment"
    moved.evaluate("erase_enrolment(Enrolment.objects.last())", imports)
    restored.run_command("prepare")
    assert execute_sql(restored, "SELECT count(*) FROM studies_erasure") == [(1,)]
