"""Who hears of a new comment, in their inbox and, if they wish, by mail."""

import re

from django.conf import settings
from django.db.models.functions import Lower
from django.urls import reverse

from annotations.jobs.models import Priority
from annotations.jobs.sending import enqueue
from annotations.people.addresses import mail_address
from annotations.people.models import User
from annotations.threads.models import Comment, Notice, Reason

MAIL = "threads.mail"
WANTS_MAIL = "mail_comments"
"""The key of the preference by which a person asks for their inbox by mail."""
MOST_MENTIONS = 20


def mentioned(text: str) -> list[str]:
    """The user names that a text may mention with @, each with and without a closing stop or hyphen.

    >>> mentioned("@Ada, ask @ben.b. Not cyd@example.org")
    ['Ada', 'ben.b.', 'ben.b']
    """
    names = re.findall(r"(?<![\w.@-])@(\w[\w.-]*)", text)[:MOST_MENTIONS]
    return list(dict.fromkeys(spelling for name in names for spelling in (name, name.rstrip(".-"))))


def notify(comment: Comment) -> None:
    reasons: dict[int | None, Reason] = {}
    if comment.box and not comment.parent:
        reasons |= dict.fromkeys(comment.box.call.boxes.present().values_list("author", flat=True), Reason.BOX)
    if parent := comment.parent:
        reasons |= dict.fromkeys([parent.author_id, *parent.replies.values_list("author", flat=True)], Reason.REPLY)
    names = mentioned(comment.text)
    # SQLite knows the case of ASCII alone, so a name is also tried as it was typed.
    named = User.objects.alias(small=Lower("username")).filter(small__in=[*names, *map(str.lower, names)])
    reasons |= dict.fromkeys(named.values_list("pk", flat=True), Reason.MENTION)
    for person in User.objects.filter(pk__in=filter(None, reasons), is_active=True).exclude(pk=comment.author_id):
        tell(Notice(person=person, comment=comment, reason=reasons[person.pk]))


def tell(notice: Notice) -> None:
    """Put a notice in its person's inbox, and mail it if they wish."""
    notice.save()
    if settings.HAS_MAIL and notice.person.preferences.get(WANTS_MAIL) is True:
        enqueue(MAIL, Priority.FOLLOW_UP, notice=notice.pk)


def mail(pk: int) -> None:
    person = User.objects.filter(pk__in=Notice.objects.filter(pk=pk).values("person"), is_active=True).first()
    if person and (address := mail_address(person)):
        for notice in Notice.objects.inbox_of(person).filter(pk=pk, read=False):
            links = (f"{settings.ORCHIVE_URL}{path}" for path in (notice.get_absolute_url(), reverse("inbox")))
            body = "{}\n\n{}\n\nTo stop these mails: {}".format(notice.text, *links)
            subject = " ".join(f"[Orchive] {notice}".split())
            enqueue("orchive.send_mail", Priority.FOLLOW_UP, subject=subject, body=body, to=[address])
