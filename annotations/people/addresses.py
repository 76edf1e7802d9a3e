from allauth.account.models import EmailAddress

from annotations.people.models import User


def mail_address(user: User) -> str:
    """Only one that its owner has confirmed, lest the site mail a stranger."""
    confirmed = EmailAddress.objects.filter(user=user, verified=True).order_by("-primary").first()
    return confirmed.email if confirmed else ""
