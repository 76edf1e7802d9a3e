"""Links that work once: to create the first admin, and to reset a password without mail."""

from datetime import timedelta

from allauth.account.forms import default_token_generator
from allauth.account.utils import user_pk_to_url_str
from django.core import signing
from django.urls import reverse

from annotations.people.models import User, admins

FIRST_ADMIN_SALT = "first admin"


def first_admin_path() -> str | None:
    """Where the first admin can be created, or None once there is one."""
    if admins().exists():
        return None
    return reverse("first-admin", args=[signing.dumps("", salt=FIRST_ADMIN_SALT)])


def is_first_admin_token(token: str) -> bool:
    """Whether a token may still create the first admin. A site never loses its last admin, so each works once."""
    try:
        signing.loads(token, salt=FIRST_ADMIN_SALT, max_age=timedelta(days=7))
    except signing.BadSignature:
        return False
    return not admins().exists()


def password_reset_path(user: User) -> str:
    key = default_token_generator.make_token(user)
    return reverse("account_reset_password_from_key", kwargs={"uidb36": user_pk_to_url_str(user), "key": key})
