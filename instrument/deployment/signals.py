"""The receiver that ends a login lockout when the password changes."""

from axes.utils import reset
from django.contrib.auth.models import User


def lift_lockout_on_password_change(instance: User, raw: bool, **kwargs: object) -> None:
    """Forget the failed logins of `instance`, which guessed at its old password. For `pre_save`."""
    if not raw and User.objects.filter(pk=instance.pk).exclude(password=instance.password).exists():
        reset(username=instance.get_username())
