from typing import Any

from django.contrib import messages
from django.db import IntegrityError, transaction
from django.db.models import Count, Max, Q
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.template.defaultfilters import pluralize
from django.utils import timezone
from django.views.decorators.http import require_POST

from annotations.calls.models import Call, is_blinded
from annotations.calls.saving.lock import mark_changed
from annotations.campaigns.agreement import agreement, confusion_rows, figure_rows
from annotations.campaigns.blinding import SETTLE, request_settling, settle
from annotations.campaigns.forms import NAME_TAKEN, CampaignForm, ReassignForm, RenameForm, annotators_in
from annotations.campaigns.models import Assignment, Campaign, PieceQuerySet
from annotations.campaigns.progress import standings
from annotations.campaigns.readings import readings
from annotations.core.errors import Refused
from annotations.core.streams import attachment, table
from annotations.jobs.models import Job
from annotations.people.models import Level
from annotations.people.rights import person, requires
from annotations.recordings.models import Collection
from annotations.review.desk.queue import QueueFilter, has_waiting, review_queue

MOST_LISTED = 200


def _visible(request: HttpRequest, pk: int) -> Campaign:
    return get_object_or_404(Campaign.objects.visible_to(request.user).select_related("collection"), pk=pk)


@requires(Level.ANNOTATOR)
def campaigns(request: HttpRequest) -> HttpResponse:
    done = Count("pieces__assignments", filter=Q(pieces__assignments__done_at__isnull=False))
    listed = Campaign.objects.visible_to(request.user).annotate(done=done, total=Count("pieces__assignments"))
    context = {
        "standings": standings(person(request)),
        "campaigns": listed.select_related("collection").order_by("-pk"),
        "collections": Collection.objects.visible_to(request.user).in_archive(),
    }
    return render(request, "campaigns/campaigns.html", context)


@requires(Level.EXPERT)
def new_campaign(request: HttpRequest, pk: int) -> HttpResponse:
    collection = get_object_or_404(Collection.objects.visible_to(request.user).in_archive(), pk=pk)
    form = CampaignForm(request.POST or None, collection, person(request))
    context: dict[str, Any] = {"form": form, "collection": collection}
    if form.is_valid():
        boxed = (
            Call.objects.visible_to(request.user)
            .annotated()
            .filter(recording__in={each.recording for each in form.pieces})
        )
        context["hidden"] = boxed.count() if form.instance.blind and "knowing" not in request.POST else 0
        if not context["hidden"]:
            try:
                return redirect(form.start())
            except IntegrityError:
                form.add_error("name", NAME_TAKEN)
    return render(request, "campaigns/new.html", context)


@requires(Level.ANNOTATOR)
def campaign(request: HttpRequest, pk: int) -> HttpResponse:
    shown, me = _visible(request, pk), person(request)
    own = list(Assignment.objects.open_to(me).filter(piece__campaign=shown).select_related("piece__recording"))
    done = sum(each.done_at is not None for each in own)
    context: dict[str, Any] = {"campaign": shown, "own": own[max(done - MOST_LISTED // 2, 0) :][:MOST_LISTED]}
    context |= {"done": done, "total": len(own)}
    if me.level >= Level.EXPERT:
        people = Assignment.objects.filter(piece__campaign=shown, piece__recording__deleted=False).values(
            "person", "person__username"
        )
        counted = people.annotate(total=Count("pk"), done=Count("done_at"), last=Max("done_at")).order_by(
            "person__username"
        )
        context |= {
            "people": counted,
            "able": set(annotators_in(shown.collection).values_list("pk", flat=True)),
            "unfinished": sum(row["total"] - row["done"] for row in counted),
            "reassign": ReassignForm(None, shown),
            "rename": RenameForm(instance=shown, label_suffix=""),
            "waiting": has_waiting(me, QueueFilter(campaign=pk)),
            "job": Job.objects.of(SETTLE, key=f"campaign {pk}").unfinished().first(),
            "disputes": review_queue(me)
            .filter(call__in_campaigns__campaign=pk, call__in_campaigns__disputed=True)
            .count(),
        }
    return render(request, "campaigns/campaign.html", context)


@requires(Level.ANNOTATOR)
def next_piece(request: HttpRequest, pk: int) -> HttpResponse:
    shown = _visible(request, pk)
    waiting = Assignment.objects.open_to(person(request)).filter(piece__campaign=shown, done_at=None)
    if (assignment := waiting.first()) is None or shown.opened_at:
        return redirect(shown)
    if shown.is_hiding and not is_blinded(assignment.piece.recording):
        settle(assignment.piece.recording)
    return redirect(assignment)


@require_POST
@requires(Level.ANNOTATOR)
def finish(request: HttpRequest, pk: int) -> HttpResponse:
    """Mark one's own piece as done and go to the next, or take that back."""
    assignment = get_object_or_404(Assignment.objects.open_to(person(request)), pk=pk)
    if assignment.piece.campaign.cancelled:
        return redirect(assignment.piece.campaign)
    if assignment.piece.campaign.blind and assignment.piece.campaign.opened_at:
        raise Refused("This blind campaign has been opened, so its pieces stay as they were then.")
    stored, undoing = Assignment.objects.filter(pk=pk, person=assignment.person), "undo" in request.POST
    with transaction.atomic():
        stored.update(done_at=None if undoing else assignment.done_at or timezone.now())
        if not assignment.piece.campaign.is_hiding:
            mark_changed(assignment.piece.recording_id)
    return redirect(assignment) if undoing else redirect("next-piece", assignment.piece.campaign_id)


@require_POST
@requires(Level.EXPERT)
def reassign(request: HttpRequest, pk: int) -> HttpResponse:
    form = ReassignForm(request.POST, shown := _visible(request, pk))
    if shown.opened_at:
        raise Refused("This campaign is over, so its pieces stay as they are.")
    if not form.is_valid():
        raise Refused("Choose one of its people, somebody who may annotate this collection, and a number from 0 up.")
    try:
        moved, stuck = form.save()
    except IntegrityError:
        raise Refused("Somebody has just moved the same pieces. Look at the campaign again.") from None
    rest = f" {stuck:,} stayed, since {form.cleaned_data['taker']} has the same sound already." * bool(stuck)
    messages.success(request, f"{moved:,} piece{pluralize(moved)} moved.{rest}")
    return redirect(shown)


@require_POST
@requires(Level.EXPERT)
def open_campaign(request: HttpRequest, pk: int) -> HttpResponse:
    shown = _visible(request, pk)
    if "sure" not in request.POST:
        raise Refused("Confirm that the campaign is to end.")
    with transaction.atomic():
        Campaign.objects.filter(pk=pk, opened_at=None).update(opened_at=timezone.now())
        request_settling(shown)
    return redirect(shown)


@require_POST
@requires(Level.EXPERT)
def rename(request: HttpRequest, pk: int) -> HttpResponse:
    form = RenameForm(request.POST, instance=(shown := _visible(request, pk)))
    if not form.is_valid():
        raise Refused(" ".join(str(errors[0]) for errors in form.errors.values()))
    try:
        with transaction.atomic():
            shown.save(update_fields=["name"])
    except IntegrityError:
        raise Refused(NAME_TAKEN) from None
    return redirect(shown)


@require_POST
@requires(Level.EXPERT)
def cancel(request: HttpRequest, pk: int) -> HttpResponse:
    """End a campaign with no figures. People's boxes stay, and those that it hid are shown."""
    shown = _visible(request, pk)
    if "sure" not in request.POST:
        raise Refused("Confirm that the campaign is to be cancelled.")
    with transaction.atomic():
        if Campaign.objects.filter(pk=pk, opened_at=None).update(opened_at=timezone.now(), cancelled=True):
            request_settling(shown)
    shown.refresh_from_db()
    if not shown.cancelled:
        messages.error(request, f"It was not cancelled, since it has been {'opened' if shown.blind else 'ended'}.")
    return redirect(shown)


def _readable_pieces(request: HttpRequest, shown: Campaign) -> PieceQuerySet:
    if shown.cancelled:
        raise Refused("A cancelled campaign has no figures.")
    if shown.is_hiding:
        raise Refused("A blind campaign has no figures until it is opened.")
    if Job.objects.under_way(SETTLE, key=f"campaign {shown.pk}"):
        raise Refused("Its recordings are still being opened. Try again in a moment.")
    return shown.pieces.visible_to(request.user)


@requires(Level.EXPERT)
def campaign_agreement(request: HttpRequest, pk: int, name: str = "") -> HttpResponseBase:
    shown = _visible(request, pk)
    found = agreement(readings(_readable_pieces(request, shown)))
    if name:
        return attachment(
            f"campaign-{pk}-{name}.csv", table((figure_rows if name == "agreement" else confusion_rows)(found))
        )
    tables = [("Each person against the verdicts", found.against_verdicts), ("Each pair", found.pairs)]
    waiting = has_waiting(person(request), QueueFilter(campaign=pk))
    context = {"campaign": shown, "found": found, "tables": tables, "waiting": waiting}
    context["disputed"] = waiting and has_waiting(person(request), QueueFilter(campaign=pk, disputed=True))
    return render(request, "campaigns/agreement.html", context)
