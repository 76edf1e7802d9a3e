"""The site's pods: adding one, and removing a mistaken one or merging it into another."""

from typing import Any

from django import forms
from django.contrib import messages
from django.db import transaction
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from annotations.calls import visibility
from annotations.calls.models import Box, blinded_recordings
from annotations.calls.saving.bulk import change_all, slices
from annotations.calls.saving.edits import Edit
from annotations.core.errors import Refused
from annotations.jobs.models import Checkpoint, Priority, no_checkpoint
from annotations.jobs.sending import enqueue
from annotations.matching.requests import request_check
from annotations.people.models import Level, User
from annotations.people.rights import person, requires
from annotations.presence.models import Encounter
from annotations.recordings.changes import FEW_RECORDINGS, priority_for, record_change, record_changed_repertoires
from annotations.recordings.models import Change, Collection, Recording
from annotations.studies.models import Study
from annotations.vocabulary.models import Label, Pod
from annotations.vocabulary.pods import DOUBT_WORD, parse_pods, read_pods

REMOVE_POD = "pages.remove_pod"


def listed_pods(user: User) -> QuerySet[Pod]:
    """The pods that a person sees in use, and those that nothing uses yet."""
    used = Q(pk__in=Box.pods.through.objects.values("pod")) | Q(pk__in=Label.pods.through.objects.values("pod"))
    confirmed = Q(name__in=Encounter.objects.confirmed_pods())
    return Pod.objects.filter(Q(pk__in=visibility.pods(user)) | ~(used | confirmed))


def _encounters(pod: Pod) -> list[Encounter]:
    return [each for each in Encounter.objects.filter(pods__contains=pod.name) if pod.name in each.pods.split()]


def _recordings(pod: Pod) -> QuerySet[Recording]:
    return Recording.objects.filter(pk__in=pod.boxes.values("recording")).order_by("pk")


def _is_doubt_word(pod: Pod) -> bool:
    """Whether a pod's name is a word of doubt, such as OR in "J or K", so that the pods beside it were guesses."""
    return bool(DOUBT_WORD.fullmatch(pod.name))


def _why_not_removable(pod: Pod, user: User) -> str:
    """Why this person cannot remove a pod now, or nothing."""
    hidden = set(Collection.objects.hidden_from(user).values_list("pk", flat=True))
    used_in = {*_recordings(pod).values_list("collection", flat=True), *(x.collection_id for x in _encounters(pod))}
    if hidden & used_in or pod.labels.exclude(pk__in=Label.objects.visible_to(user)).exists():
        return f"{pod} is also used where you cannot see it, so only an admin can remove it."
    if _recordings(pod).filter(pk__in=blinded_recordings()).exists():
        return f"A blind campaign is under way where {pod} is used. It can be removed once that is opened."
    return ""


def remove_pod(pod: Pod, into: Pod | None, editor: User, checkpoint: Checkpoint = no_checkpoint) -> None:
    """Take a pod off every box, call type and encounter, which get `into` in its place. Safe to run again."""
    edit = Edit(editor, comment=f"The pod {pod} was {f'merged into {into}' if into else 'removed'}.")
    edit.require(Level.EXPERT)
    links, recordings = Box.pods.through.objects, list(_recordings(pod))
    for done, recording in enumerate(recordings):
        for ids in slices(list(pod.boxes.filter(recording=recording).values_list("pk", flat=True))):
            with transaction.atomic():
                here = links.filter(box__in=ids)
                (here if _is_doubt_word(pod) and not into else here.filter(pod=pod)).delete()
                if into:
                    into.boxes.add(*ids)
                change_all(recording, Box.objects.filter(pk__in=ids), {}, edit, priority_for(len(recordings)))
            checkpoint(done / len(recordings))
    with transaction.atomic():
        for encounter in _encounters(pod):
            names = set(encounter.pods.split()) - {pod.name} | ({into.name} if into else set())
            encounter.pods, encounter.version = " ".join(sorted(names)), encounter.version + 1
            encounter.save(update_fields=["pods", "version"])
            record_change(Change.CLOCK, filter(None, [encounter.recording_id]))
        if into:
            into.labels.add(*pod.labels.all())
            Pod.objects.filter(pk=into.pk, description="").update(description=pod.description)
            Study.objects.filter(pod=pod).update(pod=into)
        pod.delete()
        request_check()
        record_changed_repertoires()


class RemovalForm(forms.Form):
    def __init__(self, data: Any, pod: Pod, user: User) -> None:
        super().__init__(data, label_suffix="")
        others = listed_pods(user).exclude(pk=pod.pk)
        meant = others.filter(name__in=read_pods(pod.name) or ()).first()
        self.fields["into"] = forms.ModelChoiceField(
            others, required=False, initial=meant, label="In its place", empty_label="No pod"
        )
        self.fields["sure"] = forms.BooleanField(label="I understand that this cannot be undone")


@require_POST
@requires(Level.EXPERT)
def add_pods(request: HttpRequest) -> HttpResponse:
    if names := parse_pods(request.POST.get("pods", "")):
        Pod.objects.named(names)
        messages.success(request, f"Annotators can now name {', '.join(names)}.")
    return redirect("terms")


@requires(Level.EXPERT)
def edit_pod(request: HttpRequest, pk: int) -> HttpResponse:
    user = person(request)
    pod = get_object_or_404(listed_pods(user), pk=pk)
    form = RemovalForm(request.POST or None, pod, user)
    if form.is_valid():
        if obstacle := _why_not_removable(pod, user):
            raise Refused(obstacle)
        into = form.cleaned_data["into"]
        if _recordings(pod).count() > FEW_RECORDINGS:
            enqueue(REMOVE_POD, Priority.LONG, key=f"pod {pk}", owner=user, pod=pk, into=into and into.pk)
            messages.success(request, f"The workers are removing {pod}. It stays listed until they have finished.")
        else:
            remove_pod(pod, into, user)
            messages.success(request, f"{pod} was removed.")
        return redirect("terms")
    context = {
        "pod": pod,
        "form": form,
        "boxes": Box.objects.visible_to(user).present().filter(pods=pod).count(),
        "types": pod.labels.visible_to(user).count(),
        "casts_doubt": _is_doubt_word(pod),
    }
    return render(request, "pages/pod.html", context)
