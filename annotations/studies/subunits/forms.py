"""Which calls a study takes, and starting it. Safe in the web process."""

from datetime import MAXYEAR, MINYEAR
from typing import Any, cast

from django import forms
from django.db import transaction
from django.db.models import Q

from annotations.calls import visibility
from annotations.calls.filters import CallFilter
from annotations.calls.models import Call, CallQuerySet
from annotations.jobs.models import Priority
from annotations.jobs.sending import enqueue
from annotations.people.models import User
from annotations.recordings.models import Collection
from annotations.recordings.segments.years import YearFilter
from annotations.studies.models import Study
from annotations.vocabulary.models import Catalog, Label

MOST_CALLS = 20_000
VARIABLE_CALL = "variable call"


def chosen_calls(study: Study, collections: list[Collection]) -> CallQuerySet:
    """The catalog's verified calls, and the other calls that are to be matched against their subunits."""
    wanted = Q(label__catalog=study.catalog)
    if study.pod:
        wanted &= Q(pk__in=CallFilter({"pod": study.pod.name}).pick(Call.objects.verified()).values("pk"))
    if study.first_year is not None or study.last_year is not None:
        wanted &= YearFilter(study.first_year or MINYEAR, MAXYEAR if study.last_year is None else study.last_year).calls
    if study.variable_calls:
        wanted |= Q(label__in=Label.objects.filter(catalog=None).spelled(VARIABLE_CALL))
    if study.other_catalog:
        wanted |= Q(label__catalog=study.other_catalog)
    verified = Call.objects.visible_to(None).verified().without_twins().filter(unsure=False)
    return verified.filter(wanted, recording__collection__in=collections)


class ReportForm(forms.ModelForm[Any]):
    """Offers the collections that its author can see, with the public, real ones ticked."""

    def __init__(self, user: User, data: Any) -> None:
        visible = Collection.objects.visible_to(user)
        initial = {"collections": list(visible.filter(private=False, simulated=False) or visible)}
        super().__init__(data, initial=initial, label_suffix="")
        self.instance.author = user
        cast("forms.ModelChoiceField[Any]", self.fields["collections"]).queryset = visible
        for name in {"catalog", "other_catalog"} & set(self.fields):
            cast("forms.ModelChoiceField[Any]", self.fields[name]).queryset = Catalog.objects.visible_to(user)
        cast("forms.ModelChoiceField[Any]", self.fields["catalog"]).empty_label = None


class StudyForm(ReportForm):
    class Meta:
        model = Study
        fields = [
            *("catalog", "collections", "pod", "first_year", "last_year", "only_checked"),
            *("variable_calls", "other_catalog", "min_exemplars", "splits", "seed", "hold_out", "use_filter"),
        ]
        widgets = {"collections": forms.CheckboxSelectMultiple}
        labels = {
            "collections": "Verified calls from",
            "first_year": "From year",
            "last_year": "To year",
            "only_checked": "Only contours that a person has checked or corrected",
            "variable_calls": "Variable calls",
            "other_catalog": "Another catalog's calls",
            "min_exemplars": "Fewest calls of a type",
            "hold_out": "Each split holds out",
            "use_filter": "Consider only types with the call's voices and number of subunits",
        }

    def __init__(self, user: User, data: Any) -> None:
        super().__init__(user, data)
        pods = visibility.pods(user)
        cast("forms.ModelChoiceField[Any]", self.fields["pod"]).queryset = pods
        self.fields["hold_out"].required = False
        for name, nothing in (("pod", "Any"), ("other_catalog", "None")):
            cast("forms.ModelChoiceField[Any]", self.fields[name]).empty_label = nothing

    def clean(self) -> dict[str, Any]:
        chosen = self.cleaned_data
        if self.errors:
            return chosen
        if chosen["other_catalog"] == chosen["catalog"]:
            raise forms.ValidationError({"other_catalog": "This is the catalog that is being studied."})
        if None not in (years := (chosen["first_year"], chosen["last_year"])) and years[0] > years[1]:
            raise forms.ValidationError({"last_year": "This is before the first year."})
        study = Study(**{name: value for name, value in chosen.items() if name != "collections"})
        calls = chosen_calls(study, list(chosen["collections"]))
        if not calls.filter(label__catalog=study.catalog).exists():
            raise forms.ValidationError("No verified call of this catalog is in these collections, pod and years.")
        if study.other_catalog and not calls.filter(label__catalog=study.other_catalog).exists():
            raise forms.ValidationError({"other_catalog": "The ticked collections hold no verified call of it."})
        if study.variable_calls and not calls.filter(label__catalog=None).exists():
            raise forms.ValidationError({"variable_calls": "The ticked collections hold no verified variable call."})
        if (count := calls.count()) > MOST_CALLS:
            raise forms.ValidationError(f"These are {count:,} calls, and a study takes up to {MOST_CALLS:,}.")
        return chosen


@transaction.atomic
def start_study(form: StudyForm) -> Study:
    return _enqueue(form.save())


@transaction.atomic
def start_repeat(study: Study, author: User) -> Study:
    original = study.original
    choices = {name: getattr(original, name) for name in StudyForm.Meta.fields if name != "collections"}
    again = Study.objects.create(**choices, author=author, repeats=original)
    again.collections.set(original.collections.all())
    return _enqueue(again)


def _enqueue(study: Study) -> Study:
    study.job = enqueue("studies.study", Priority.LONG, owner=study.author, study=study.pk)
    study.save(update_fields=["job"])
    return study
