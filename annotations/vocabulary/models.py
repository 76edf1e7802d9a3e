from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from typing import Any, Self

from django.db import models
from django.db.models.functions import Lower

from annotations.core.errors import Refused
from annotations.core.prepared import prepared
from annotations.people.models import Level, User, Visitor, level_of
from annotations.vocabulary.pods import LONGEST_POD_NAME, parse_pods
from annotations.vocabulary.species import ORCA, ecotype_in, species_in
from annotations.vocabulary.spelling import label_key, name_key

LONGEST_LABEL_NAME = 60


class PodQuerySet(models.QuerySet["Pod"]):
    def named(self, names: Iterable[str]) -> list["Pod"]:
        """The pods with these names in any letter case, made where they are new."""
        spelled = sorted({name.strip().upper() for name in names} - {""})
        if any(len(name) > LONGEST_POD_NAME for name in spelled):
            raise Refused(f"A pod's name has at most {LONGEST_POD_NAME} characters.")
        return [self.get_or_create(name=name)[0] for name in spelled]

    def typed(self, texts: Iterable[str], editor: User | None, held: Iterable[str] = ()) -> list["Pod"]:
        """The pods that somebody typed, by name. Only an expert or a command adds one that the site lacks.

        Names in `held` are there already, and stay however they are spelled.
        """
        kept = set(held).intersection(texts := list(texts))
        names = {*kept, *parse_pods(", ".join(text for text in texts if text not in kept))}
        if editor is None or editor.level >= Level.EXPERT:
            return self.named(names)
        known = list(self.filter(name__in=names))
        if unknown := sorted(names - {pod.name for pod in known}):
            raise Refused(
                f"This site has no pod {' or '.join(unknown)}. An expert can add one; until then, use the note."
            )
        return known


class Pod(models.Model):
    """A pod, such as J, or a matriline, such as A30."""

    name = models.CharField(max_length=LONGEST_POD_NAME, unique=True)
    description = models.TextField(blank=True, db_default="", default="", help_text="Shown to everybody.")

    objects = PodQuerySet.as_manager()

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name


class CatalogQuerySet(models.QuerySet["Catalog"]):
    def visible_to(self, visitor: Visitor) -> Self:
        """The catalogs whose name, types and pods a visitor may see.

        A private one is seen where it is used, and by admins.

        Its types are on calls too, so `Collection.applicable_catalogs` keeps it to private collections.
        """
        if not isinstance(visitor, User):
            return self.filter(private=False)
        if level_of(visitor) >= Level.ADMIN:
            return self
        used = Catalog.objects.filter(
            pk=models.OuterRef("pk"), collections__private=True, collections__members=visitor.pk
        )
        return self.filter(models.Q(private=False) | models.Exists(used))

    def named(self, name: str) -> Self:
        """The catalogs of a name, in any letter case.

        Names are compared here, since SQLite knows the case of ASCII alone.
        """
        names = self.values_list("pk", "name")
        return self.filter(pk__in=[pk for pk, other in names if name_key(other) == name_key(name)])


class Catalog(models.Model):
    """The call types of one population. New ones get its species and ecotype, unless their name states another."""

    name = models.CharField(max_length=100, unique=True)
    credit = models.TextField(blank=True)
    licence = models.CharField(max_length=200, blank=True)
    simulated = models.BooleanField(default=False)
    private = models.BooleanField(default=False, db_default=False)
    species = models.CharField(max_length=LONGEST_LABEL_NAME, blank=True)
    ecotype = models.CharField(max_length=LONGEST_LABEL_NAME, blank=True)

    objects = CatalogQuerySet.as_manager()

    class Meta:
        ordering = ["simulated", "name"]
        constraints = [models.UniqueConstraint(Lower("name"), name="one_catalog_per_name")]

    def __str__(self) -> str:
        return self.name

    def save(self, *args: Any, **kwargs: Any) -> None:
        if self._state.adding:
            self.species = self.species or species_in(self.name, ORCA)
            self.ecotype = (self.ecotype or ecotype_in(self.name)) if self.species == ORCA else ""
        super().save(*args, **kwargs)

    def label_named(self, call_type: str, subtype: str = "") -> "Label":
        """The label for a call type or one of its subtypes, made where it is new."""
        if len(call_type + subtype) > LONGEST_LABEL_NAME:
            raise Refused(f"A call type's name has at most {LONGEST_LABEL_NAME} characters.")
        if not label_key(call_type):
            raise Refused("A call type's name needs a letter or a digit.")
        parent = self.label_named(call_type) if subtype else None
        name = f"{parent.name}{subtype}" if parent else call_type.strip()
        labels = Label.objects.filter(catalog=self)
        return labels.spelled(name).first() or labels.create(catalog=self, name=name, parent=parent)


class LabelQuerySet(models.QuerySet["Label"]):
    def spelled(self, text: str) -> Self:
        """Labels that `text` names, in any spelling or by an alias."""
        key = label_key(text)
        return self.filter(models.Q(key=key) | models.Q(pk__in=Alias.objects.filter(key=key).values("label")))

    def visible_to(self, visitor: Visitor) -> Self:
        return self.usable_with(Catalog.objects.visible_to(visitor))

    def of_orcas(self) -> Self:
        return self.filter(species=ORCA)

    def call_types(self) -> Self:
        return self.filter(catalog__isnull=False, parent=None)

    def usable_with(self, catalogs: "models.QuerySet[Catalog]") -> Self:
        return self.filter(models.Q(catalog=None) | models.Q(catalog__in=catalogs))


class Label(models.Model):
    """A call type or subtype of a catalog or, without a catalog, a general class."""

    catalog = models.ForeignKey(Catalog, models.CASCADE, null=True, blank=True, related_name="labels")
    parent = models.ForeignKey("self", models.CASCADE, null=True, blank=True, related_name="subtypes")
    name = models.CharField(max_length=LONGEST_LABEL_NAME)
    key = models.CharField(max_length=200, db_index=True, editable=False)
    description = models.TextField(blank=True, db_default="", default="")
    pods = models.ManyToManyField(Pod, blank=True, related_name="labels")
    species = models.CharField(max_length=LONGEST_LABEL_NAME, blank=True)
    ecotype = models.CharField(max_length=LONGEST_LABEL_NAME, blank=True)

    objects = LabelQuerySet.as_manager()

    class Meta:
        ordering = ["key", "pk"]
        constraints = [
            models.UniqueConstraint(fields=["catalog", "key"], name="one_label_per_spelling"),
            models.UniqueConstraint(fields=["key"], condition=models.Q(catalog=None), name="one_class_per_spelling"),
        ]

    def __str__(self) -> str:
        return self.name

    def save(self, *args: Any, **kwargs: Any) -> None:
        self.key = label_key(self.name)
        if self._state.adding and not self.species and (kin := self.parent or self.catalog):
            self.species = species_in(self.name, kin.species)
            self.ecotype = (self.ecotype or kin.ecotype) if self.species == ORCA else ""
        super().save(*args, **kwargs)

    @property
    def call_type_id(self) -> int:
        """The label without its subtype."""
        return self.parent_id or self.pk

    @cached_property
    def alias_names(self) -> list[str]:
        return [alias.name for alias in self.aliases.all()]

    @cached_property
    def pod_names(self) -> list[str]:
        return [pod.name for pod in self.pods.all()]

    def with_subtypes(self) -> list[int]:
        return [self.pk, *self.subtypes.values_list("pk", flat=True)]


class Alias(models.Model):
    """Another name for a label."""

    label = models.ForeignKey(Label, models.CASCADE, related_name="aliases")
    name = models.CharField(max_length=LONGEST_LABEL_NAME)
    key = models.CharField(max_length=200, db_index=True, editable=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["label", "key"], name="one_alias_per_spelling")]

    def __str__(self) -> str:
        return self.name

    def save(self, *args: object, **kwargs: object) -> None:
        self.key = label_key(self.name)
        super().save(*args, **kwargs)  # type: ignore[arg-type]


def labels_of(catalogs: Iterable[Catalog]) -> list[Label]:
    """The general classes and some catalogs' labels, with their `alias_names` and `pod_names` loaded."""
    ids = [catalog.pk for catalog in catalogs]
    aliases, pods = defaultdict[int, list[str]](list), defaultdict[int, list[str]](list)
    for names, relation in ((aliases, _aliases_in), (pods, _pods_in)):
        for pk, name in relation(ids):
            names[pk].append(name)
    for label in (labels := _labels_in(ids)):
        label.alias_names, label.pod_names = aliases[label.pk], pods[label.pk]
    return labels


def _usable(catalogs: list[int]) -> LabelQuerySet:
    return Label.objects.usable_with(Catalog.objects.filter(pk__in=catalogs))


_labels_in = prepared(_usable)


@prepared
def _aliases_in(catalogs: list[int]) -> models.QuerySet[Alias, tuple[int, str]]:
    return Alias.objects.filter(label__in=_usable(catalogs)).order_by("pk").values_list("label", "name")


@prepared
def _pods_in(catalogs: list[int]) -> models.QuerySet[Pod, tuple[int, str]]:
    return Pod.objects.filter(labels__in=_usable(catalogs)).values_list("labels", "name")
