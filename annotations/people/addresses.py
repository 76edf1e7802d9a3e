from allauth.account.models import EmailAddress

from annotations.people.models import User


def mail_address(user: User) -> str:
    """A person's confirmed address, or nothing. An unconfirmed one may be a stranger's."""
    confirmed = EmailAddress.objects.filter(user=user, verified=True).order_by("-primary").first()
    return confirmed.email if confirmed else ""
