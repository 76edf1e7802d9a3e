import hashlib
from collections.abc import Iterator
from typing import Any

from django import forms
from django.db import transaction
from django.db.models import Q
from django.db.models.functions import Length

from annotations.core.errors import Refused
from annotations.pages.lab.logo import LIMITS, logo_as_png
from annotations.pages.models import LONGEST_ABOUT, LONGEST_LAB_NAME, Lab
from annotations.pages.pods import listed_pods
from annotations.people.models import User
from annotations.vocabulary.models import Pod

LONGEST_POD_WORDS = 400
MOST_PODS = 200


class LabForm(forms.Form):
    """Saves only the fields that were changed on the page, so that two admins do not undo each other's work."""

    name = forms.CharField(
        required=False, max_length=LONGEST_LAB_NAME, show_hidden_initial=True, help_text="It heads every page."
    )
    about = forms.CharField(
        label="A few words about the lab",
        required=False,
        max_length=LONGEST_ABOUT,
        widget=forms.Textarea({"rows": 4}),
        show_hidden_initial=True,
    )
    logo = forms.FileField(required=False, help_text=LIMITS, widget=forms.FileInput({"accept": "image/*"}))
    remove_logo = forms.BooleanField(label="Remove the logo", required=False)

    def __init__(self, lab: Lab, admin: User, data: Any = None, files: Any = None) -> None:
        super().__init__(data, files, initial={"name": lab.name, "about": lab.about}, label_suffix="")
        if not lab.logo_hash:
            del self.fields["remove_logo"]
        pods = listed_pods(admin) | Pod.objects.exclude(description="")
        # Pods have shorter names than matrilines, of which there may be hundreds.
        pods = pods.alias(is_blank=Q(description="")).order_by("is_blank", Length("name"), "name")
        self._pods = {f"pod_{pod.pk}": pod for pod in pods[:MOST_PODS]}
        for key, pod in self._pods.items():
            self.fields[key] = forms.CharField(
                label=pod.name,
                initial=pod.description,
                required=False,
                max_length=LONGEST_POD_WORDS,
                widget=forms.Textarea({"rows": 2}),
                show_hidden_initial=True,
            )

    def lab_fields(self) -> Iterator[forms.BoundField]:
        return (field for field in self if field.name not in self._pods)

    def pod_fields(self) -> list[forms.BoundField]:
        return [self[key] for key in self._pods]

    def clean_logo(self) -> bytes:
        file = self.cleaned_data["logo"]
        try:
            return logo_as_png(file, file.size) if file else b""
        except Refused as error:
            raise forms.ValidationError(str(error)) from error

    @transaction.atomic
    def save(self) -> None:
        given = self.cleaned_data
        changes: dict[str, Any] = {name: given[name] for name in ("name", "about") if name in self.changed_data}
        if given["logo"] or given.get("remove_logo"):
            logo = given["logo"]
            changes |= {"logo": logo, "logo_hash": hashlib.sha256(logo).hexdigest()[:16] if logo else ""}
        Lab.objects.update_or_create(pk=1, defaults=changes)
        for key in self._pods.keys() & self.changed_data:
            Pod.objects.filter(pk=self._pods[key].pk).update(description=given[key])
