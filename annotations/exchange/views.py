import re

from django import forms
from django.conf import settings
from django.contrib import messages
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from annotations.calls.models import Box
from annotations.calls.saving.species import pass_on_species
from annotations.core.digests import digest
from annotations.core.errors import Refused
from annotations.core.stale_forms import RefusesStale
from annotations.exchange.catalogs import LONGEST_NAME, delete_catalog, save_catalog
from annotations.exchange.hidden_exemplars import PUBLISH_CLIPS
from annotations.jobs.models import Priority
from annotations.jobs.sending import enqueue
from annotations.matching.requests import request_check
from annotations.people.models import Level
from annotations.people.rights import person, requires
from annotations.recordings.models import Collection
from annotations.vocabulary.models import Catalog
from annotations.vocabulary.species import ECOTYPES, ORCA, species_in


class CatalogForm(forms.ModelForm[Catalog]):
    class Meta:
        model = Catalog
        fields = ["name", "credit", "licence"]
        widgets = {"credit": forms.Textarea({"rows": 3})}
        help_texts = {
            "credit": "Who recorded and labelled the calls.",
            "species": "Such as orca or humpback. Only orcas' calls count as orca presence.",
            "ecotype": f"For orcas, such as {', '.join(ECOTYPES)}.",
        }

    def clean_name(self) -> str:
        name = " ".join(self.cleaned_data["name"].split())
        if other := Catalog.objects.named(name).exclude(pk=self.instance.pk).first():
            raise forms.ValidationError(f"Another catalog is named {name if other.private else other}.")
        return name


class CatalogSettingsForm(RefusesStale, CatalogForm):
    class Meta(CatalogForm.Meta):
        fields = [*CatalogForm.Meta.fields, "species", "ecotype"]

    def clean_species(self) -> str:
        return species_in(typed := self.cleaned_data["species"], typed.lower()) or str(self.instance.species)

    def clean_ecotype(self) -> str:
        return str(self.cleaned_data["ecotype"]) if self.cleaned_data.get("species") == ORCA else ""


class StartForm(forms.Form):
    name = forms.CharField(max_length=LONGEST_NAME, label="Name of the empty catalog")
    collection = forms.ModelChoiceField(
        Collection.objects.none(), help_text="The catalog of a private collection is private until you publish it."
    )

    def __init__(self, request: HttpRequest) -> None:
        super().__init__(request.POST or None, auto_id="start_%s", label_suffix="")
        self.fields["collection"].queryset = Collection.objects.visible_to(request.user).in_archive()  # type: ignore[attr-defined]


@requires(Level.EXPERT)
def start_catalog(request: HttpRequest) -> HttpResponse:
    if (form := StartForm(request)).is_valid():
        with transaction.atomic():
            catalog = form.cleaned_data["collection"].start_catalog(" ".join(form.cleaned_data["name"].split()))
        return redirect("catalog", catalog.pk)
    return render(request, "exchange/start_catalog.html", {"form": form})


@require_POST
@requires(Level.EXPERT)
def publish_catalog(request: HttpRequest, pk: int) -> HttpResponse:
    catalog = get_object_or_404(Catalog.objects.visible_to(request.user), pk=pk)
    if "sure" not in request.POST:
        raise Refused("Confirm that the catalog is to be published.")
    Catalog.objects.filter(pk=pk).update(private=False)
    request_check()
    messages.success(request, f"{catalog} is published.")
    _request_clips(request, pk)
    return redirect("catalog", pk)


@require_POST
@requires(Level.EXPERT)
def publish_clips(request: HttpRequest, pk: int) -> HttpResponse:
    get_object_or_404(Catalog.objects.visible_to(request.user), pk=pk, private=False)
    _request_clips(request, pk)
    return redirect("catalog", pk)


def _request_clips(request: HttpRequest, catalog: int) -> None:
    """Have a worker publish the exemplars that the page counted, and none that was chosen since."""
    if ids := [int(pk) for pk in re.findall(r"[0-9]{1,18}", request.POST.get("clips", ""))]:
        enqueue(PUBLISH_CLIPS, Priority.SHORT, key=digest(ids), owner=person(request), catalog=catalog, calls=ids)
        messages.success(request, "The clips are being published. Reload this page in a moment to see them.")


@requires(Level.EXPERT)
def add_catalog(request: HttpRequest) -> HttpResponse:
    context = {"form": CatalogForm(), "most_files": settings.DATA_UPLOAD_MAX_NUMBER_FILES}
    return render(request, "exchange/add_catalog.html", context)


@requires(Level.EXPERT)
def edit_catalog(request: HttpRequest, pk: int) -> HttpResponse:
    catalog = get_object_or_404(Catalog.objects.visible_to(request.user), pk=pk)
    was = (catalog.species, catalog.ecotype)
    context = {"name": catalog.name, "form": (form := CatalogSettingsForm(request.POST or None, instance=catalog))}
    if form.is_valid():
        save_catalog(catalog)
        pass_on_species(catalog, was, catalog.labels.all())
        return redirect("catalog", pk)
    return render(request, "exchange/edit_catalog.html", context)


@require_POST
@requires(Level.EXPERT)
def remove_catalog(request: HttpRequest, pk: int) -> HttpResponse:
    if "sure" not in request.POST:
        raise Refused("Confirm that the catalog is to be deleted.")
    for catalog in Catalog.objects.visible_to(request.user).filter(pk=pk):
        delete_catalog(catalog)
        messages.success(request, f"{catalog} was deleted.")
    return redirect("catalogs")


@requires(Level.ADMIN)
def remove_sample(request: HttpRequest) -> HttpResponse:
    if request.method == "POST":
        from annotations.exchange import sample  # The simulator is slow to load.

        if sample.remove_sample():
            messages.success(request, "The simulated sample was removed.")
        return redirect("/")
    drawn = Box.objects.present().filter(recording__collection__sample__isnull=False).exclude(author=None)
    return render(request, "exchange/remove_sample.html", {"drawn": drawn})
