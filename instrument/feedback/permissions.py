"""Decide whether a participant may be shown feedback."""

from instrument.studies.models import Block, Enrolment, Study
from instrument.trials.models import Trial
from instrument.trials.selectors import can_continue_study


def is_feedback_available(enrolment: Enrolment) -> bool:
    """Return False while the demo or free play is closed, so a control group cannot learn there."""
    return enrolment.study.purpose == Study.Purpose.RESEARCH or can_continue_study(enrolment)


def is_feedback_due(trial: Trial) -> bool:
    """Return whether the feedback setting of `trial` calls for feedback at this point."""
    if trial.feedback == Block.Feedback.AT_END:
        return trial.enrolment.has_ended
    return trial.feedback != Block.Feedback.NONE


def can_show_scores(trial: Trial) -> bool:
    """Return whether feedback on `trial` is both due and available."""
    return is_feedback_due(trial) and is_feedback_available(trial.enrolment)


def can_show_meter(enrolment: Enrolment, feedback_setting: str) -> bool:
    """Return whether `feedback_setting` is live and feedback is available."""
    return feedback_setting == Block.Feedback.LIVE and is_feedback_available(enrolment)
