"""The label that each row gets: what its cells mean on this site, with a person's choices over that."""

from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache
from typing import Any, NamedTuple

from annotations.core.cells import NO_VALUE
from annotations.core.errors import Conflict, Refused
from annotations.exchange.exporting.columns import UNCLEAR
from annotations.exchange.importing.selections import Selection
from annotations.recordings.models import Collection
from annotations.vocabulary.folders import split_subtype
from annotations.vocabulary.meanings import Meaning, Vocabulary
from annotations.vocabulary.models import LONGEST_LABEL_NAME, Catalog, Label
from annotations.vocabulary.species import ORCA, ecotype_in, species_in
from annotations.vocabulary.spelling import label_key

_DESCRIBED_BY = ("name", "species", "ecotype")


class LabelCells(NamedTuple):
    typed: str
    species: str
    catalog: str
    exported_species: str | None
    """What one of Orchive's exports says that the label's species is, which may be none at all. Otherwise None."""
    exported_ecotype: str

    @classmethod
    def of(cls, selection: Selection) -> "LabelCells":
        text = selection.text
        species = "" if (species := text.get("species", "")).lower() in NO_VALUE else species
        exported = None if (exported := text.get("label_species")) == UNCLEAR else exported
        return cls(selection.label, species, text.get("catalog", ""), exported, text.get("label_ecotype", ""))


class Labeller:
    """Gives each row its label. One that the site lacks is unsaved until `stored_label` is given it."""

    def __init__(self, chosen: Mapping[str, str], holds: int | None, *, may_add: bool, by_machine: bool) -> None:
        self._chosen, self._may_add, self._by_machine = chosen, may_add, by_machine
        self.holds = Label.objects.filter(pk=holds).first() if holds else None
        if holds and not self.holds:
            raise Refused("the label that was chosen for its rows is no longer there; choose another")
        self.meaning = lru_cache(10_000)(self._meaning)
        self._vocabulary = lru_cache(None)(_vocabulary)

    def _meaning(self, cells: LabelCells, collection: Collection | None) -> Meaning:
        vocabulary = self._vocabulary(collection, cells.catalog)
        if cells.exported_species is None:
            meaning = vocabulary.of_row(cells.typed, cells.species, by_machine=self._by_machine)
        else:
            meaning = vocabulary.of_export(cells.typed, cells.exported_species, by_machine=self._by_machine)
        meaning = self._with_choice(meaning, cells, collection)
        if meaning.unstated and self.holds and not _is_kept_from(self.holds.catalog, collection):
            return replace(meaning, label=self.holds)
        # A detector's box with no label would say that its score is for an orca.
        return (
            replace(meaning, label=vocabulary.named("unknown")) if self._by_machine and not meaning.label else meaning
        )

    def _with_choice(self, meaning: Meaning, cells: LabelCells, collection: Collection | None) -> Meaning:
        typed = cells.typed
        choice, for_species = (self._chosen.get(text, "") for text in (typed, cells.species))
        if cells.species and not choice and for_species and (meaning.unclear or for_species == "skip"):
            typed, choice = cells.species, for_species
        if choice in ("none", "skip"):
            return Meaning(unsure=meaning.unsure, skip=choice == "skip")
        if choice.isdecimal() and (label := Label.objects.filter(pk=int(choice)).first()):
            return meaning if _is_kept_from(label.catalog, collection) else Meaning(label, meaning.unsure, meaning.pods)
        # Orchive's own exports describe each label, so a site can be given those that it lacks.
        is_described = (
            meaning.unclear and not self._by_machine and (cells.catalog or cells.exported_species is not None)
        )
        name = typed.replace("?", "").strip()
        if (choice.startswith("new:") or is_described) and self._may_add and label_key(name):
            label = _new_label(name, choice[4:104] or cells.catalog[:100], cells)
            if label and not _is_kept_from(label.catalog, collection):
                return Meaning(label, meaning.unsure)
        return meaning


def _vocabulary(collection: Collection | None, catalog: str) -> Vocabulary:
    catalogs = (
        collection.applicable_catalogs() if collection else Catalog.objects.filter(simulated=False, private=False)
    )
    catalogs = catalogs.filter(pk__in=Catalog.objects.named(catalog)) or catalogs
    return Vocabulary(Label.objects.usable_with(catalogs).prefetch_related("aliases"))


def _is_kept_from(catalog: Catalog | None, collection: Collection | None) -> bool:
    return bool(catalog and catalog.private and not (collection and catalog in collection.applicable_catalogs()))


def _new_label(name: str, catalog_name: str, cells: LabelCells) -> Label | None:
    """An unsaved call type or, with no catalog, a general class. None if its name is too long, or is taken."""
    species, ecotype = cells.exported_species, cells.exported_ecotype[:LONGEST_LABEL_NAME]
    catalog = Catalog.objects.named(catalog_name).first() if catalog_name else None
    namesakes = Label.objects.filter(catalog=catalog).spelled(name) if catalog or not catalog_name else None
    if len(name) > LONGEST_LABEL_NAME or len(species or "") > LONGEST_LABEL_NAME:
        return None
    if species is not None and namesakes is not None and namesakes.exclude(species=species).exists():
        return None
    if catalog_name and not catalog:
        catalog = Catalog(name=catalog_name, species=species or species_in(catalog_name, ORCA))
        catalog.ecotype = ecotype or ecotype_in(catalog_name)
    if species is None:
        species = species_in(name, catalog.species if catalog else "")
    ecotype = ecotype or (catalog.ecotype if catalog else "")
    return Label(catalog=catalog, name=name, species=species, ecotype=ecotype if species == ORCA else "")


def label_as_json(label: Label | None) -> int | dict[str, Any] | None:
    """A stored label's id, or what is known of a new one."""
    if label is None or label.pk:
        return label.pk if label else None
    catalog = label.catalog and {name: getattr(label.catalog, name) for name in ("id", *_DESCRIBED_BY)}
    return {"catalog": catalog, **{name: getattr(label, name) for name in _DESCRIBED_BY}}


def label_from_json(kept: int | dict[str, Any] | None, stored: Mapping[int, Label]) -> Label | None:
    """The label that `label_as_json` was given. `stored` holds the site's labels by id."""
    if isinstance(kept, dict):
        return Label(**kept | {"catalog": kept["catalog"] and Catalog(**kept["catalog"])})
    if kept and kept not in stored:
        raise Conflict("A label has been merged away since the rows were planned.")
    return stored[kept] if kept else None


def stored_label(label: Label) -> Label:
    """The label itself or, for a new one, the one that is now added for it."""
    if label.pk:
        return label
    kind = {"species": label.species, "ecotype": label.ecotype}
    if not label.catalog:
        classes = Label.objects.filter(catalog=None)
        return classes.spelled(label.name).first() or classes.create(name=label.name, **kind)
    described = {name: getattr(label.catalog, name) for name in _DESCRIBED_BY}
    catalog, _ = Catalog.objects.named(label.catalog.name).get_or_create(defaults=described)
    known = list(catalog.labels.values_list("pk", flat=True))
    stored = catalog.label_named(*split_subtype(label.name))
    catalog.labels.exclude(pk__in=known).update(**kind)
    return stored
