from uuid import UUID

from django.conf import settings
from django.core.paginator import Paginator
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.csrf import ensure_csrf_cookie

from annotations.calls.models import Box
from annotations.people.addresses import mail_address
from annotations.people.models import Level, User
from annotations.people.rights import person, requires
from annotations.threads.models import Notice
from annotations.threads.notices import WANTS_MAIL

PAGE_SIZE = 30


@ensure_csrf_cookie
def thread(request: HttpRequest, uuid: UUID) -> HttpResponse:
    box = get_object_or_404(
        Box.objects.visible_to(request.user).select_related("call__recording", "call__label"), uuid=uuid
    )
    return render(request, "threads/thread.html", {"box": box, "call": box.call})


@requires(Level.ACCOUNT)
def inbox(request: HttpRequest) -> HttpResponse:
    me = person(request)
    notices = Notice.objects.inbox_of(me)
    if request.method == "POST":
        if (newest := request.POST.get("read", "")).isascii() and newest.isdecimal():
            notices.filter(pk__lte=newest[:18]).update(read=True)
        elif "mail" in request.POST:
            with transaction.atomic():
                stored = User.objects.select_for_update().get(pk=me.pk)
                stored.preferences[WANTS_MAIL] = request.POST["mail"] == "on"
                stored.save(update_fields=["preferences"])
        return redirect("inbox")
    context = {
        "page": Paginator(notices.for_display(), PAGE_SIZE).get_page(request.GET.get("page")),
        "has_mail": settings.HAS_MAIL,
        "address": mail_address(me),
        "wants_mail": me.preferences.get(WANTS_MAIL) is True,
    }
    return render(request, "threads/inbox.html", context)
