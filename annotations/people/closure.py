"""Closing an account: the person's details go, and their work stays."""

from allauth.account.models import EmailAddress
from django.db import transaction

from annotations.people.models import Level, User


@transaction.atomic
def close_account(user: User) -> None:
    user.set_level(Level.ACCOUNT)
    user.tokens.all().delete()
    EmailAddress.objects.filter(user=user).delete()
    # Nobody can sign up with a space in their name, so this one is always free.
    user.username = f"former member {user.pk}"
    user.email = user.first_name = user.last_name = ""
    user.preferences, user.last_login, user.is_active = {}, None, False
    user.set_unusable_password()
    user.save()
    user.collections.clear()
    if subscription := getattr(user, "subscription", None):
        subscription.delete()
