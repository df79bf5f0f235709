"""Raters' accounts: the teams that they belong to, and their passwords."""

from typing import Any

from axes.utils import reset as reset_lockout
from django.contrib.auth.models import User
from django.db.models import QuerySet

from instrument.rating.models import Panel, RaterMembership
from instrument.studies.models import Study


def record_memberships(instance: Panel, action: str, pk_set: set[int], **signal: object) -> None:
    """Record each account added to a panel as a rater of its study. Receives `m2m_changed`."""
    if action == "post_add":
        memberships = (RaterMembership(study_id=instance.study_id, user_id=pk) for pk in pk_set)
        RaterMembership.objects.bulk_create(memberships, ignore_conflicts=True)


def filter_team_raters(researcher: Any) -> QuerySet[User]:
    """Return the raters of the studies that `researcher` can see; all raters for a superuser."""
    raters = User.objects.filter(is_staff=False, is_active=True).order_by("username")
    if researcher.is_superuser:
        return raters
    studies = Study.objects.filter_visible_to(researcher)
    return raters.filter(pk__in=RaterMembership.objects.filter(study__in=studies).values("user"))


def filter_resettable_raters(researcher: Any) -> QuerySet[User]:
    """Return the raters whose password gives `researcher` no access that they lack.

    That excludes a rater of any other team's study, and a former researcher.
    """
    others = RaterMembership.objects.exclude(study__in=Study.objects.filter_visible_to(researcher))
    raters = filter_team_raters(researcher).exclude(pk__in=others.values("user"))
    return raters.filter(is_superuser=False, groups=None, user_permissions=None)


def reset_password(rater: User, password: str) -> None:
    """Set the password of `rater`, which ends their sessions, and clear their failed sign-ins."""
    rater.set_password(password)
    rater.save(update_fields=["password"])
    reset_lockout(username=rater.username)
