"""The pages on which experts judge a sample of a run, read its curves, and choose the threshold for presence."""

from collections.abc import Iterator, Sequence
from datetime import timedelta
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any
from uuid import UUID

from django import forms
from django.contrib import messages
from django.db.models import Count, Q, QuerySet
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.views.decorators.http import require_POST
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from annotations.calls.choices import DEFAULT_THRESHOLD
from annotations.core.errors import Refused
from annotations.core.figures import JournalFigure, wrapped
from annotations.core.validation import validated
from annotations.detection import runs
from annotations.detection.models import Judgement, Run, Threshold, Validation, name_of
from annotations.detection.validation import precision_recall
from annotations.detection.validation.precision_recall import THRESHOLDS, Curve
from annotations.people.models import Level
from annotations.people.rights import person, requires
from annotations.recordings.models import Collection

if TYPE_CHECKING:
    from matplotlib.figure import Figure

OWN = "own"
DOUBLE_CLICK_WINDOW = timedelta(seconds=10)
STYLES = (("#08415c", "o"), ("#c25e00", "s"))


def _runs_in(collection: Collection) -> dict[str, Run | None]:
    return {OWN: None} | {str(run.pk): run for run in Run.objects.on(collection.recordings.all()).order_by("name")}


def runs_by_collection(collections: QuerySet[Collection]) -> list[dict[str, Any]]:
    judged = Count("judgements", filter=Q(judgements__answer__isnull=False))
    validations = list(
        Validation.objects.filter(collection__in=collections).annotate(judged=judged, drawn=Count("judgements"))
    )
    return [
        {
            "collection": collection,
            "key": key,
            "run": run,
            "name": name_of(run),
            "validations": [x for x in validations if (x.collection_id, x.run_id) == (collection.pk, run and run.pk)],
        }
        for collection in collections
        for key, run in _runs_in(collection).items()
    ]


def _threshold_field(**more: Any) -> forms.TypedChoiceField:
    choices = [(f"{each:g}", f"{each:g}") for each in THRESHOLDS[1:]]
    return forms.TypedChoiceField(choices=choices, coerce=float, required=False, **more)


def _clean(form: forms.Form) -> dict[str, Any]:
    if not form.is_valid():
        raise Refused(" ".join(f"{form[name].label}: {errors[0]}" for name, errors in form.errors.items()))
    return form.cleaned_data


def _visible(request: HttpRequest, pk: int | str) -> Validation:
    visible = Validation.objects.filter(collection__in=Collection.objects.visible_to(request.user))
    return get_object_or_404(visible.select_related("collection", "run"), pk=pk)


class SampleForm(forms.Form):
    collection = forms.IntegerField(min_value=1, max_value=2**62)
    run = forms.CharField()
    each = forms.IntegerField(min_value=1, max_value=200, label="Boxes from each band")


@require_POST
@requires(Level.EXPERT)
def draw(request: HttpRequest) -> HttpResponse:
    asked = _clean(SampleForm(request.POST))
    collection = get_object_or_404(Collection.objects.visible_to(request.user), pk=asked["collection"])
    if asked["run"] not in (offered := _runs_in(collection)):
        raise Refused("That run has been removed.")
    run = offered[asked["run"]]
    # A second click must not leave two samples.
    just_drawn = Validation.objects.filter(
        collection=collection, run=run, drawn_at__gt=timezone.now() - DOUBLE_CLICK_WINDOW
    )
    validation = just_drawn.first() or precision_recall.draw_sample(collection, run, asked["each"], person(request))
    return redirect("judge-validation", validation.pk)


@requires(Level.EXPERT)
def judge(request: HttpRequest, pk: int) -> HttpResponse:
    validation = _visible(request, pk)
    own_or_open = validation.judgements.filter(Q(answer=None) | Q(judge=person(request)))
    rows = own_or_open.visible_to(request.user)
    boxes = [
        {"id": x.uuid, "recording": x.recording_id, "picture": x.picture_url, "sound": x.sound_url, "answer": x.answer}
        for x in rows.select_related("recording").prefetch_related("recording__segments").order_by("pk")
    ]
    return render(request, "detection/judge.html", {"validation": validation, "boxes": boxes})


class AnswerSerializer(serializers.Serializer[Any]):
    answer = serializers.BooleanField(allow_null=True, help_text="Null takes an answer back.")


class Judge(APIView):
    write_level = Level.EXPERT

    @extend_schema(request=AnswerSerializer, responses=AnswerSerializer)
    def patch(self, request: Request, uuid: UUID) -> Response:
        """Say whether an orca calls in one box of a validation's sample. The first expert's answer stands."""
        visible = Judgement.objects.filter(validation__collection__in=Collection.objects.visible_to(request.user))
        box, me = (
            get_object_or_404(visible.visible_to(request.user), uuid=uuid),
            person(request),
        )
        answer = validated(AnswerSerializer(data=request.data))["answer"]
        free = Judgement.objects.filter(Q(answer=None) | Q(judge=me), pk=box.pk)
        free.update(answer=answer, judge=None if answer is None else me)
        box.refresh_from_db()
        if answer is not None and box.answer != answer:
            raise Refused(f"{box.judge} has answered {'yes' if box.answer else 'no'} for this box, and that stands.")
        return Response({"answer": box.answer})


class RunComparisonForm(forms.Form):
    """Chooses the thresholds of a validation's run and of another, to compare them where both have been."""

    threshold = _threshold_field(empty_value=DEFAULT_THRESHOLD, label="This run from")
    against = forms.ChoiceField(required=False, label="Compare with")
    other_threshold = _threshold_field(empty_value=DEFAULT_THRESHOLD, label="That run from")

    def __init__(self, validation: Validation, request: HttpRequest) -> None:
        usual = dict.fromkeys(("threshold", "other_threshold"), f"{DEFAULT_THRESHOLD:g}")
        super().__init__(usual | request.GET.dict(), label_suffix="")
        self.validation = validation
        self.others = {key: run for key, run in _runs_in(validation.collection).items() if run != validation.run}
        choices = [("", "Nothing"), *((key, name_of(run)) for key, run in self.others.items())]
        self.fields["against"].choices = choices  # type: ignore[attr-defined]
        asked = _clean(self)
        self.runs = [(validation.run, asked["threshold"])]
        self.runs += [(self.others[asked["against"]], asked["other_threshold"])] if asked["against"] else []
        self.recordings = precision_recall.unblinded_recordings(validation.collection)
        for run, _ in self.runs:
            self.recordings = runs.covered(run, self.recordings)

    @cached_property
    def curves(self) -> list[Curve]:
        """Each compared run's curve. The other run's precision is that of its validation with the most answers."""
        found = [precision_recall.curve(self.validation.run, self.validation, self.recordings)]
        for run, _ in self.runs[1:]:
            theirs = Validation.objects.filter(collection=self.validation.collection, run=run)
            fullest = theirs.annotate(judged=Count("judgements__answer")).order_by("judged", "pk").last()
            found.append(precision_recall.curve(run, fullest, self.recordings))
        return found


@requires(Level.EXPERT)
def results(request: HttpRequest, pk: int) -> HttpResponse:
    validation = _visible(request, pk)
    comparison = RunComparisonForm(validation, request)
    context = {
        "validation": validation,
        "comparison": comparison,
        "waiting": validation.judgements.filter(answer=None).count(),
        "unnamed": validation.run and runs.unnamed_in(validation.collection, validation.run).count(),
        "declared": validation.run
        and validation.run.coverage.filter(batch=runs.DECLARED, recording__collection=validation.collection).count(),
        "counted": runs.counted_in(validation.collection),
        "chosen": Threshold.objects.filter(collection=validation.collection).first(),
    }
    if len(comparison.runs) > 1:
        hours = precision_recall.hours_found(comparison.runs, comparison.recordings)
        one, other = (each.name for each in comparison.curves)
        kinds = {"Both": (True, True), f"Only {one}": (True, False), f"Only {other}": (False, True)}
        context["hours"] = [(name, hours[kind]) for name, kind in (*kinds.items(), ("Neither", (False, False)))]
    return render(request, "detection/validation.html", context)


@requires(Level.EXPERT)
def download(request: HttpRequest, pk: str, suffix: str) -> HttpResponseBase:
    validation = _visible(request, pk)
    curves = RunComparisonForm(validation, request).curves
    draw, rows = partial(_plot, curves=curves), partial(_rows, curves)
    title, simulated = f"{validation}, with 95% intervals", validation.collection.simulated
    return JournalFigure("validation", title, draw, rows, (6, 3.45), simulated).response(request, suffix)


def _rows(curves: Sequence[Curve]) -> Iterator[list[Any]]:
    shares = [f"{name}{part}" for name in ("precision", "recall") for part in ("", "_low", "_high")]
    yield ["run", "threshold", "boxes_in_band", "judged_in_band", "right_in_band", *shares, "known_calls"]
    for each in curves:
        for point in each.points:
            figures = [x for share in (point.precision, point.recall) for x in share or [None] * 3]
            yield [each.name, point.threshold, *point.band, *figures, each.known_calls]


def _plot(figure: "Figure", curves: Sequence[Curve]) -> None:
    axes = figure.subplots()
    for each, (colour, marker) in zip(curves, STYLES, strict=False):
        name = "\n".join(wrapped(each.name, 2))
        for measure, line in (("precision", "-"), ("recall", "--")):
            if known := [(point.threshold, *share) for point in each.points if (share := getattr(point, measure))]:
                x, y, low, high = zip(*known, strict=True)
                axes.plot(x, y, line, color=colour, marker=marker, markersize=4, label=f"{name}: {measure}")
                axes.fill_between(x, low, high, color=colour, alpha=0.13, linewidth=0)
    axes.set(xlim=(-0.02, 0.92), ylim=(0, 1.02), xticks=THRESHOLDS, xlabel="Least score counted", ylabel="Share")
    axes.grid(alpha=0.3)
    if axes.lines:
        figure.legend(loc="outside lower center", ncols=2)


class ThresholdForm(forms.Form):
    score = _threshold_field(empty_value=None)
    quiet = forms.NullBooleanField()


@require_POST
@requires(Level.EXPERT)
def choose(request: HttpRequest, pk: int) -> HttpResponse:
    validation = _visible(request, pk)
    collection, run, asked = validation.collection, validation.run, _clean(ThresholdForm(request.POST))
    if run and asked["score"] and asked["quiet"] is None and runs.unnamed_in(collection, run).exists():
        messages.error(request, "Nothing was changed. Say first whether the run went through the other recordings.")
        return redirect(validation)
    runs.choose_threshold(collection, run, asked["score"], quiet=bool(asked["quiet"]))
    counted = runs.counted_in(validation.collection)
    messages.success(request, f"Presence in {validation.collection} is being counted again, by {counted}.")
    return redirect(validation)
