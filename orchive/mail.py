"""Account mail is sent by a job, so that a mail server that is slow or down holds up nobody."""

from typing import Any

from allauth.account.adapter import DefaultAccountAdapter
from allauth.core import context as current
from django.contrib.sites.shortcuts import get_current_site

from annotations.jobs.models import Priority
from annotations.jobs.sending import enqueue


class AccountAdapter(DefaultAccountAdapter):  # type: ignore[misc]
    def send_mail(self, template_prefix: str, email: str, context: dict[str, Any]) -> None:
        usual = {"request": current.request, "email": email, "current_site": get_current_site(current.request)}
        mail = self.render_mail(template_prefix, email, usual | context)
        enqueue("orchive.send_mail", Priority.FOLLOW_UP, subject=mail.subject, body=mail.body, to=mail.to)
