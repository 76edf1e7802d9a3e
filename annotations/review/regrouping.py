"""The page on which an expert has a collection's boxes put on their calls again."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from annotations.calls.saving.regrouping import REGROUP, Regrouped
from annotations.jobs.models import Job, Priority
from annotations.jobs.sending import enqueue
from annotations.people.models import Level
from annotations.people.rights import person, requires
from annotations.recordings.models import Collection


@requires(Level.EXPERT)
def regroup(request: HttpRequest, pk: int) -> HttpResponse:
    collection = get_object_or_404(Collection.objects.visible_to(request.user), pk=pk)
    key = f"collection {pk}"
    jobs = Job.objects.of(REGROUP, key=key)
    running = jobs.unfinished().first()
    if request.method == "POST":
        if not running:
            enqueue(REGROUP, Priority.LONG, key=key, owner=person(request), collection=pk)
        return redirect("regroup", pk)
    last = jobs.order_by("pk").last()
    outcome = Regrouped(**last.result) if last and last.result else None
    context = {"collection": collection, "job": running, "last": last, "outcome": outcome and str(outcome)}
    return render(request, "review/regroup.html", context)
