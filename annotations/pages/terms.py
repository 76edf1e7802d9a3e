"""The page on which experts keep the lab's own terms: its fields, its added general classes and its pods."""

import re
from typing import Any

from django import forms
from django.contrib import messages
from django.db import IntegrityError, transaction
from django.db.models import ProtectedError, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from annotations.calls import lab_fields
from annotations.calls.models import FieldKind, LabField
from annotations.calls.saving.species import pass_on_species
from annotations.core.errors import Refused
from annotations.core.stale_forms import RefusesStale
from annotations.core.tables import heading_key
from annotations.exchange.exporting.columns import COMPUTED, WHAT, WHERE
from annotations.exchange.exporting.tables import RAVEN
from annotations.exchange.importing.headings import PROBLEM
from annotations.exchange.importing.layout import ROLES
from annotations.exchange.releasing.contents import MANIFEST
from annotations.pages.pods import listed_pods
from annotations.people.models import Level
from annotations.people.rights import person, requires
from annotations.vocabulary.models import LONGEST_LABEL_NAME, Alias, Label
from annotations.vocabulary.pods import read_pods
from annotations.vocabulary.species import GENERAL_CLASSES, species_in
from annotations.vocabulary.spelling import label_key, name_key

MOST_FIELDS, MOST_CHOICES = 30, 100
RESERVED = {
    heading_key(name)
    for name in (*WHERE, *WHAT, *COMPUTED, *RAVEN, *MANIFEST, PROBLEM, *", ".join(ROLES.values()).split(", "))
}
"""Headings that mean something else in an import or an export."""


class FieldForm(RefusesStale, forms.Form):
    """Adds a field or changes one. Its kind stays, and a choice is retired but never removed, so no value is lost."""

    name = forms.CharField(max_length=LONGEST_LABEL_NAME, help_text="Such as quality. It also heads a column in files.")
    kind = forms.ChoiceField(choices=FieldKind.choices)
    more = forms.CharField(label="Choices", required=False, help_text="For a choice, with commas between them.")
    retired = forms.BooleanField(required=False, label="Retired: no longer offered, though its values stay")

    def __init__(self, data: Any, field: LabField) -> None:
        initial = {"name": field.name, "retired": field.retired}
        super().__init__(data, initial=initial, label_suffix="")
        self.field = field
        del self.fields["kind" if field.pk else "retired"]
        for choice in field.choices:
            self.fields[f"choice_{choice['id']}"] = forms.CharField(
                max_length=LONGEST_LABEL_NAME, initial=choice["name"], label=f"Choice {choice['id']}"
            )
            self.fields[f"retired_{choice['id']}"] = forms.BooleanField(
                required=False, initial=choice["retired"], label=f"Retire {choice['name']}"
            )
        if field.pk and (more := self.fields.pop("more")) and field.kind == FieldKind.CHOICE:
            more.label, more.help_text = "More choices", "With commas between them."
            self.fields["more"] = more

    def clean_name(self) -> str:
        name = " ".join(self.cleaned_data["name"].split())
        if not name[0].isalnum() or re.search('[=<>~;"]', name):
            raise forms.ValidationError('A name begins with a letter or a digit, and has none of = < > ~ ; ".')
        if heading_key(name) in RESERVED or heading_key(name.partition("(")[0]) in RESERVED:
            raise forms.ValidationError(f"In a file, a column headed “{name}” means something else. Add a word to it.")
        if (other := lab_fields.by_name().get(name_key(name))) and other != self.field:
            raise forms.ValidationError(f"That is or was the name of the field {other}.")
        return name

    def clean(self) -> None:
        if self.errors:
            return
        data = self.cleaned_data
        if not self.field.pk and LabField.objects.filter(retired=False).count() >= MOST_FIELDS:
            raise forms.ValidationError(f"A site has up to {MOST_FIELDS} fields in use. Retire one first.")
        self.choices = [
            {
                **each,
                "name": (name := data[f"choice_{each['id']}"]),
                "former_names": sorted({*each["former_names"], each["name"]} - {name}),
                "retired": data[f"retired_{each['id']}"],
            }
            for each in self.field.choices
        ]
        for name in filter(None, map(str.strip, data.get("more", "").split(","))):
            self.choices.append({"id": len(self.choices) + 1, "name": name, "former_names": [], "retired": False})
        names = [each["name"] for each in self.choices]
        if bool(names) != (data.get("kind", self.field.kind) == FieldKind.CHOICE):
            raise forms.ValidationError("A choice needs its choices, and a number or text has none.")
        if len(names) > MOST_CHOICES or any(len(name) > LONGEST_LABEL_NAME or ";" in name for name in names):
            raise forms.ValidationError(f"Give up to {MOST_CHOICES} choices of up to 60 characters, without a “;”.")
        if len(set(map(name_key, names))) < len(names):
            raise forms.ValidationError("Two choices have one name.")

    def save(self) -> LabField:
        field, data = self.field, self.cleaned_data
        field.former_names = sorted({*field.former_names, field.name} - {data["name"], ""})
        field.name, field.kind, field.retired = data["name"], data.get("kind", field.kind), data.get("retired", False)
        field.choices = self.choices
        field.save()
        return field


class ClassForm(RefusesStale, forms.Form):
    name = forms.CharField(max_length=LONGEST_LABEL_NAME, help_text="After a rename, the old name stays as an alias.")
    species = forms.CharField(max_length=LONGEST_LABEL_NAME, required=False, help_text="Empty if it is no animal's.")

    def __init__(self, data: Any, label: Label) -> None:
        super().__init__(data, initial={"name": label.name, "species": label.species}, label_suffix="")
        self.label = label

    def clean_name(self) -> str:
        name: str = self.cleaned_data["name"]
        if not label_key(name) or Label.objects.spelled(name).exclude(pk=self.label.pk).exists():
            raise forms.ValidationError("A class needs a name, with a letter or a digit, that no other label has.")
        return name

    def save(self) -> Label:
        label, data = self.label, self.cleaned_data
        if label_key(data["name"]) != label.key:
            label.aliases.filter(key__in=[label.key, label_key(data["name"])]).delete()
            Alias.objects.create(label=label, name=label.name)
        was = (label.species, label.ecotype)
        label.name, label.species = data["name"], species_in(data["species"], data["species"].lower())
        label.save()
        pass_on_species(label, was, Label.objects.none())
        return label


def _added_classes() -> QuerySet[Label]:
    return Label.objects.filter(catalog=None).exclude(name__in=GENERAL_CLASSES)


def _saved(request: HttpRequest, form: FieldForm | ClassForm) -> bool:
    if not form.is_valid():
        return False
    try:
        with transaction.atomic():
            messages.success(request, f"{form.save()} was saved. An annotator that is open shows it once reloaded.")
    except IntegrityError:
        form.add_error("name", "Somebody has just taken this name.")
    return not form.errors


@requires(Level.EXPERT)
def terms(request: HttpRequest) -> HttpResponse:
    if _saved(request, form := FieldForm(request.POST or None, LabField())):
        return redirect("terms")
    context = {"form": form, "fields": LabField.objects.all(), "classes": _added_classes(), "usual": GENERAL_CLASSES}
    pods = [(pod, read_pods(pod.name) != (pod.name,)) for pod in listed_pods(person(request))]
    return render(request, "pages/terms.html", context | {"pods": pods})


@requires(Level.EXPERT)
@transaction.atomic
def edit_field(request: HttpRequest, pk: int) -> HttpResponse:
    field = get_object_or_404(LabField.objects.select_for_update(), pk=pk)
    if _saved(request, form := FieldForm(request.POST or None, field)):
        return redirect("terms")
    return render(request, "pages/term.html", {"form": form, "term": field})


@requires(Level.EXPERT)
def edit_class(request: HttpRequest, pk: int) -> HttpResponse:
    if "delete" in request.POST:
        try:
            _added_classes().filter(pk=pk).delete()
        except ProtectedError as error:
            raise Refused("Calls have or once had this class, and their history needs it. Rename it.") from error
        return redirect("terms")
    label = get_object_or_404(_added_classes(), pk=pk)
    if _saved(request, form := ClassForm(request.POST or None, label)):
        return redirect("terms")
    return render(request, "pages/term.html", {"form": form, "term": label, "deletable": True})
