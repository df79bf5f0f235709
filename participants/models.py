"""Participant identity and consent."""

import hashlib

from django.db import models
from django.utils import timezone
from django.utils.crypto import get_random_string

# Omits I, L, O, 0 and 1, because participants transcribe these strings by hand.
_UNAMBIGUOUS_CHARACTERS = "ABCDEFGHJKMNPQRSTUVWXYZ23456789"


def generate_pseudonym() -> str:
    # The prefix stops spreadsheets from parsing an id such as 23E456 as a number.
    return "P" + get_random_string(9, _UNAMBIGUOUS_CHARACTERS)


def generate_code() -> str:
    return "-".join(get_random_string(4, _UNAMBIGUOUS_CHARACTERS) for _ in range(4))


class Platform(models.TextChoices):
    """The stored names of the recruitment platforms in `participants.platforms`."""

    LINK = "link", "Open link"
    PROLIFIC = "prolific", "Prolific"
    SONA = "sona", "SONA"


class SubmissionStatus(models.TextChoices):
    """The statuses with which a platform discards a submission and recruits a replacement."""

    RETURNED = "returned"
    TIMED_OUT = "timed_out", "Timed out"
    REJECTED = "rejected"
    SCREENED_OUT = "screened_out", "Screened out"


class Participant(models.Model):
    """One person in one study. The ids are random, so two studies' data cannot be joined."""

    class Kind(models.TextChoices):
        REAL = "real"
        PREVIEW = "preview"
        SIMULATED = "simulated"

    pseudonym = models.CharField(max_length=10, unique=True, default=generate_pseudonym)
    kind = models.CharField(max_length=10, choices=Kind, default=Kind.REAL)
    code = models.CharField(
        max_length=19,
        unique=True,
        default=generate_code,
        help_text="The participant's secret: it opens their answers, and erases them.",
    )
    recruitment_id = models.CharField(max_length=64, blank=True, db_index=True)

    def __str__(self) -> str:
        return self.pseudonym

    @property
    def storage_key(self) -> str:
        """The `localStorage` key of their drafts, which a recruitment id alone does not reveal."""
        return hashlib.sha256(self.code.encode()).hexdigest()[:16]


class Browser(models.Model):
    """A link from a browser to a participant, with the proof of identity that created it."""

    class Proof(models.TextChoices):
        ENROLLED = "enrolled", "They first consented in it"
        CODE = "code", "They gave their code"
        RECRUITMENT_ID = "recruitment_id", "It knew their recruitment id, which is no secret"
        EXPIRED = "expired", "Their sitting has ended, and someone else may be using it"
        CLAIMED = "claimed", "After it expired, its user said that they were the same person"

    participant = models.ForeignKey(Participant, models.CASCADE, related_name="browsers")
    digest = models.CharField(max_length=64)
    proof = models.CharField(max_length=20, choices=Proof)
    proved_at = models.DateTimeField(default=timezone.now, help_text="When `proof` was set.")
    is_current = models.BooleanField(
        default=True, help_text="False once the browser has started the same demo again."
    )

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["digest", "participant"], name="one_link_a_browser")
        ]

    def __str__(self) -> str:
        return f"A browser of {self.participant}"


class ConsentForm(models.Model):
    """One immutable version of a consent text."""

    version = models.PositiveIntegerField()
    text = models.TextField()
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"Version {self.version}"


class Consent(models.Model):
    """A participant's agreement to one consent form version."""

    participant = models.ForeignKey(Participant, models.CASCADE, related_name="consents")
    form = models.ForeignKey(ConsentForm, models.PROTECT, related_name="consents")
    given_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["participant", "form"], name="one_consent_a_form")
        ]

    def __str__(self) -> str:
        return f"{self.participant}, {self.form}"
