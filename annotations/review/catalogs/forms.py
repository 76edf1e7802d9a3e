"""What experts can set on a call type."""

from typing import Any

from django import forms
from django.db import transaction

from annotations.calls.saving.species import pass_on_species
from annotations.core.stale_forms import RefusesStale
from annotations.recordings.changes import record_changed_repertoires
from annotations.review.catalogs.merges import merge_targets
from annotations.vocabulary.models import LONGEST_LABEL_NAME, Alias, Catalog, Label, Pod
from annotations.vocabulary.pods import PodsField
from annotations.vocabulary.species import ORCA, species_in
from annotations.vocabulary.spelling import label_key

MOST_ALIASES = 30


class LabelForm(RefusesStale, forms.Form):
    """Adds a type or subtype to a catalog or, given a `label`, changes it."""

    name = forms.CharField(max_length=LONGEST_LABEL_NAME)
    parent: "forms.ModelChoiceField[Label]" = forms.ModelChoiceField(
        None, required=False, label="Subtype of", empty_label="None: a type of its own"
    )
    description = forms.CharField(
        max_length=5000, required=False, widget=forms.Textarea({"rows": 4}), help_text="How to know it, for its page."
    )
    aliases = forms.CharField(required=False, help_text="Other names that people may type, with commas between them.")
    pods = PodsField(required=False, help_text="Pods or matrilines that make this call, such as J, K or A30.")
    species = forms.CharField(max_length=LONGEST_LABEL_NAME, required=False, help_text="If not the catalog's.")
    ecotype = forms.CharField(max_length=LONGEST_LABEL_NAME, required=False, help_text="If not the catalog's.")

    def __init__(self, data: Any, catalog: Catalog, label: Label | None = None) -> None:
        super().__init__(data, label_suffix="")
        self.catalog, self.label = catalog, label
        if label:
            del self.fields["parent"]
            aliases, pods = (", ".join(map(str, rows.all())) for rows in (label.aliases, label.pods))
            self.initial = {"name": label.name, "aliases": aliases, "pods": pods}
            self.initial |= {"species": label.species, "ecotype": label.ecotype, "description": label.description}
        else:
            self.fields["parent"].queryset = Label.objects.call_types().filter(catalog=catalog)  # type: ignore[attr-defined]

    def clean_name(self) -> str:
        return self._free(self.cleaned_data["name"])

    def clean_aliases(self) -> list[str]:
        names = [name.strip() for name in self.cleaned_data["aliases"].split(",") if name.strip()]
        if len(names) > MOST_ALIASES or any(len(name) > LONGEST_LABEL_NAME for name in names):
            raise forms.ValidationError(f"Give up to {MOST_ALIASES} aliases of up to {LONGEST_LABEL_NAME} characters.")
        return [self._free(name) for name in names]

    def _free(self, name: str) -> str:
        if not label_key(name):
            raise forms.ValidationError(f"“{name}” needs a letter or a digit.")
        others = Label.objects.usable_with(Catalog.objects.filter(pk=self.catalog.pk))
        if taken := others.spelled(name).exclude(pk__in=[self.label.pk] if self.label else []).first():
            advice = " If the two are one type, merge them." if self.label and taken.catalog_id else ""
            raise forms.ValidationError(f"“{name}” already names {taken}.{advice}")
        return name

    @transaction.atomic
    def save(self) -> Label:
        """Store the label. A renamed one keeps its old name as an alias, so that old files still import."""
        data = self.cleaned_data
        label = self.label or Label(catalog=self.catalog, parent=data["parent"])
        names = [label.name, *data["aliases"]] if self.label else data["aliases"]
        was, kin = (label.species, label.ecotype), label.parent or self.catalog
        label.name, label.description = data["name"], data["description"]
        label.species = species_in(data["species"] or label.name, data["species"].lower() or kin.species)
        label.ecotype = (data["ecotype"] or kin.ecotype) if label.species == ORCA else ""
        label.save()
        if self.label:
            pass_on_species(label, was, label.subtypes.all())
        label.pods.set(Pod.objects.named(data["pods"]))
        record_changed_repertoires()
        label.aliases.all().delete()
        for key, name in {label_key(name): name for name in names}.items():
            if key != label.key:
                Alias.objects.create(label=label, name=name)
        return label


class MergeForm(forms.Form):
    def __init__(self, data: Any, source: Label) -> None:
        super().__init__(data, label_suffix="")
        self.fields["target"] = forms.ModelChoiceField(merge_targets(source), label="Merge into", empty_label="Choose")
        self.fields["sure"] = forms.BooleanField(label="I understand that a merge cannot be undone")
