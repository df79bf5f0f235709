"""Reconcile a trial's timestamps with the time that its browser measured."""

from datetime import datetime, timedelta

from instrument.trials.models import Trial

# The difference between the server's clock and a browser's that needs no correction.
CLOCK_TOLERANCE = timedelta(seconds=1)
# The browser's request timeout. It also bounds what a client gains by understating `browser_ms`.
MAX_START_DELAY = timedelta(seconds=15)


def correct_clock_regression(trial: Trial, now: datetime, browser_ms: int | None = None) -> None:
    """Save new timestamps for an open `trial` that starts after `now`: the clock was set back.

    The time used so far is `browser_ms`, or else the draft's.
    """
    if not trial.is_open or trial.started_at <= now + CLOCK_TOLERANCE:
        return
    elapsed = timedelta(milliseconds=browser_ms or trial.draft.get("browser_ms") or 0)
    offset = trial.started_at - (now - elapsed)
    trial.started_at -= offset
    trial.deadline = trial.deadline and trial.deadline - offset
    Trial.objects.filter(pk=trial.pk).update(started_at=trial.started_at, deadline=trial.deadline)


def postpone_deadline(trial: Trial, now: datetime, browser_ms: int | None) -> bool:
    """Move `trial.deadline` to the end of the browser's countdown. Return whether it moved.

    `browser_ms` is the time from the paint of the prompts to `now`. The deadline is not saved,
    and never exceeds the limit by more than `MAX_START_DELAY`.
    """
    if trial.deadline is None or trial.seconds is None or browser_ms is None:
        return False
    painted_at = min(now - timedelta(milliseconds=browser_ms), trial.started_at + MAX_START_DELAY)
    deadline = painted_at + timedelta(seconds=trial.seconds)
    if deadline <= trial.deadline + CLOCK_TOLERANCE:
        return False
    trial.deadline = deadline
    return True
