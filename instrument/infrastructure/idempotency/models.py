"""The record of a form submission."""

from django.db import models
from django.utils import timezone


class Submission(models.Model):
    """One POST of one rendered form. It identifies neither the user nor the request's content."""

    key = models.CharField(max_length=64, primary_key=True)
    # None while the view runs. The decryption key derives from the request, which is not stored.
    encrypted_response = models.BinaryField(null=True)
    created_at = models.DateTimeField(default=timezone.now, db_index=True)

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return self.key
