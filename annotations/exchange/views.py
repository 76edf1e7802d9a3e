from django import forms
from django.conf import settings
from django.contrib import messages
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from annotations.calls.models import Annotation
from annotations.exchange.catalogs import credit_catalog
from annotations.exchange.models import Sample
from annotations.people.models import Level
from annotations.people.rights import requires
from annotations.vocabulary.models import Catalog


class CatalogForm(forms.ModelForm[Catalog]):
    class Meta:
        model = Catalog
        fields = ["name", "credit", "licence"]
        widgets = {"credit": forms.Textarea({"rows": 3})}
        help_texts = {"credit": "Who recorded and labelled the calls."}


@requires(Level.EXPERT)
def add_catalog(request: HttpRequest) -> HttpResponse:
    context = {"form": CatalogForm(), "most_files": settings.DATA_UPLOAD_MAX_NUMBER_FILES}
    return render(request, "exchange/add_catalog.html", context)


@requires(Level.EXPERT)
def edit_catalog(request: HttpRequest, pk: int) -> HttpResponse:
    form = CatalogForm(request.POST or None, instance=get_object_or_404(Catalog, pk=pk))
    if form.is_valid():
        with transaction.atomic():
            credit_catalog(form.instance, form.instance.credit, form.instance.licence)
        return redirect("catalog", pk)
    return render(request, "exchange/edit_catalog.html", {"form": form})


@requires(Level.ADMIN)
def remove_sample(request: HttpRequest) -> HttpResponse:
    if request.method == "POST":
        from annotations.exchange import sample  # The simulator is slow to load.

        if sample.remove_sample():
            messages.success(request, "The simulated sample was removed.")
        return redirect("/")
    context = {
        "present": Sample.objects.exclude(collection=None).exists(),
        "drawn": Annotation.objects.present().filter(recording__collection__sample__isnull=False).exclude(author=None),
    }
    return render(request, "exchange/remove_sample.html", context)
