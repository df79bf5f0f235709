import threading

from instrument.deployment import health
from instrument.jobs.sweeper import record_heartbeat


def test_health_logs_cause_once(db, client, home, caplog):
    record_heartbeat()
    assert client.get("/health").status_code == 200
    (home / "files").rmdir()
    (home / "files").touch()
    for _ in range(2):
        assert client.get("/health").json() == {"ready": False, "missing": ["home"]}
    assert caplog.text.count(f"The home is not ready: Cannot write to {home / 'files'}") == 1


def test_health_probe_that_hangs_times_out_and_is_not_repeated(monkeypatch):
    release, calls = threading.Event(), []
    probe = health.Probe(lambda: calls.append(release.wait()))
    monkeypatch.setattr(health, "_probes", {"space": probe})
    monkeypatch.setattr(health, "TIMEOUT_SECONDS", 0.01)
    assert [list(health.find_faults()) for _ in range(3)] == [["space"]] * 3
    future = probe.start()
    release.set()
    assert future.result(30) == ""
    assert len(calls) == 1
