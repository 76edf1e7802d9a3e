"""Making a catalog from a folder of labelled calls."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from django.db import transaction

from annotations.calls.editing import add_imported
from annotations.calls.models import Annotation, Exemplar, Status
from annotations.core.errors import Refused
from annotations.matching.models import unsuitable
from annotations.people.models import User
from annotations.recordings.ingest import erase_collection, ingest_file
from annotations.recordings.models import Collection, Recording
from annotations.vocabulary.folders import LabelledFile, read_folder
from annotations.vocabulary.models import Catalog, Label, Pod

LONGEST_NAME = 100
LONGEST_LICENCE = 200


@dataclass(frozen=True)
class ImportedCatalog:
    catalog: Catalog
    problems: list[str]

    def summary(self) -> dict[str, object]:
        return {
            "id": self.catalog.pk,
            "name": self.catalog.name,
            "types": Label.objects.call_types().filter(catalog=self.catalog).count(),
            "exemplars": Annotation.objects.exemplars(Catalog.objects.filter(pk=self.catalog.pk)).count(),
            "problems": self.problems,
        }


def import_catalog(
    folder: Path,
    name: str,
    *,
    clips_in: Path | None = None,
    credit: str = "",
    licence: str = "",
    simulated: bool = False,
    editor: User | None = None,
    track: Callable[[list[LabelledFile]], Iterable[LabelledFile]] = iter,
) -> ImportedCatalog:
    """Add a folder's calls to the catalog of that name. The site keeps copies, and a repeat adds nothing."""
    found = read_folder(folder, clips_in)
    if not found.files:
        raise Refused(f"none of its calls could be used. {found.problems[0]}")
    catalog, clips = _open_catalog(name.strip(), credit, licence, simulated)
    problems = found.problems
    for file in track(found.files):
        try:
            _add_exemplar(catalog, clips, file, editor)
        except Refused as error:
            problems.append(
                f"{file.path.relative_to(folder) if folder in file.path.parents else file.path.name}: {error}"
            )
    if not catalog.labels.exists():
        erase_collection(clips)
        catalog.delete()
        raise Refused(f"none of its calls could be used. {problems[-1]}")
    return ImportedCatalog(catalog, problems)


@transaction.atomic
def _open_catalog(name: str, credit: str, licence: str, simulated: bool) -> tuple[Catalog, Collection]:
    if not 0 < len(name) <= LONGEST_NAME or len(licence) > LONGEST_LICENCE:
        raise Refused(f"a catalog's name has 1 to {LONGEST_NAME} characters, and its licence up to {LONGEST_LICENCE}")
    catalog, _ = Catalog.objects.get_or_create(name=name, defaults={"simulated": simulated})
    if catalog.simulated != simulated:
        raise Refused(f"real and simulated calls cannot share the catalog {name}; choose another name")
    clips_name = f"{name} (catalog)"
    if Collection.objects.filter(name=clips_name).exclude(clips_of=catalog).exists():
        raise Refused(f"a collection is already named {clips_name}; choose another name")
    clips, _ = Collection.objects.get_or_create(clips_of=catalog, defaults={"name": clips_name, "simulated": simulated})
    credit_catalog(catalog, credit or catalog.credit, licence or catalog.licence)
    return catalog, clips


def credit_catalog(catalog: Catalog, credit: str, licence: str) -> None:
    """Credit and licence also go on the catalog's clips, which are shown and exported as recordings."""
    catalog.credit, catalog.licence = credit, licence
    catalog.save()
    Collection.objects.filter(clips_of=catalog).update(credit=credit, licence=licence)


def _add_exemplar(catalog: Catalog, clips: Collection, file: LabelledFile, editor: User | None) -> None:
    outcome = ingest_file(file.path, clips, keep_copy=True)
    if outcome.recording is None:
        raise Refused(outcome.reason)
    _label_clip(catalog, outcome.recording, file, editor)


@transaction.atomic
def _label_clip(catalog: Catalog, clip: Recording, file: LabelledFile, editor: User | None) -> None:
    label = catalog.label_named(file.call_type, file.subtype)
    pods = Pod.objects.named(file.pods)
    known = clip.annotations.select_related("label").order_by("pk").first()
    if known and known.label != label:
        raise Refused(f"the catalog already holds this very sound, as {known.label} ({clip.name})")
    if not known:
        call = Annotation(start_s=0, end_s=clip.duration_s, label=label, status=Status.VERIFIED)
        if unsuitable(call):
            raise Refused(f"it lasts {clip.duration_s:.3g} s, which cannot be one call")
        add_imported(clip, [(call, pods)], editor)
        Exemplar.objects.create(annotation=call, group=file.group[:100])
    label.pods.add(*pods)
