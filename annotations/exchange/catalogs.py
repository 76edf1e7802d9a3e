"""Making a catalog from a folder of labelled calls, renaming it, and deleting it."""

from dataclasses import dataclass
from itertools import chain, count
from pathlib import Path

from django.db import transaction
from django.db.models import ProtectedError

from analysis.audio.damage import UNFINISHED
from annotations.calls.choices import Status
from annotations.calls.models import Box, Call, Exemplar
from annotations.calls.saving.bulk import add_imported
from annotations.core.errors import Refused, unexpected
from annotations.core.refusals import explain
from annotations.jobs.models import Job, stand_in
from annotations.people.models import User
from annotations.recordings.changes import record_changed_repertoires
from annotations.recordings.ingest.erasing import erase_collection, erase_recording
from annotations.recordings.ingest.files import ingest_file
from annotations.recordings.models import Collection, Recording
from annotations.vocabulary.folders import LabelledFile, read_folder
from annotations.vocabulary.models import Catalog, Label, Pod

LONGEST_NAME = 100
LONGEST_LICENCE = 200
COPYING_SHARE = 0.7
"""The share of a job's progress that copying the clips takes. The rest is describing the calls."""


@dataclass(frozen=True)
class ImportedCatalog:
    catalog: Catalog
    added: int
    problems: list[str]
    notes: list[str]

    def summary(self) -> dict[str, object]:
        return {
            "id": self.catalog.pk,
            "name": self.catalog.name,
            "types": Label.objects.call_types().filter(catalog=self.catalog).count(),
            "exemplars": Call.objects.exemplars([self.catalog]).count(),
            "added": self.added,
            "problems": self.problems,
            "notes": self.notes,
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
    job: Job | None = None,
) -> ImportedCatalog:
    """Add a folder's calls to the catalog of that name. The site keeps copies, and a repeat adds nothing."""
    found = read_folder(folder, clips_in)
    if not found.files:
        raise Refused(f"none of its calls could be used. {found.problems[0]}")
    catalog, clips = open_catalog(" ".join(name.split()), credit, licence, simulated)
    job, added, first, problems, notes = job or stand_in(), 0, 0, found.problems, found.notes
    if job.saved.get("catalog") == catalog.pk:
        added, first, problems, notes = (job.saved[name] for name in ("added", "done", "problems", "notes"))
    for done, file in enumerate(found.files[first:], first + 1):
        shown = file.path.relative_to(folder) if folder in file.path.parents else file.path.name
        try:
            clip, is_new = add_exemplar(catalog, clips, file, editor)
        except Refused as error:
            problems.append(f"{shown}: {error}")
        except Exception as error:
            # What stops every file, such as a full disk, stops the import.
            if explain(error):
                raise
            problems.append(f"{shown}: {unexpected(error)}")
        else:
            added += is_new
            if not is_new:
                notes.append(f"{shown}: the catalog already holds this sound ({clip.name})")
            if clip.damage:
                notes.append(f"{shown}: it is an exemplar, but listen to it. {clip.damage}")
        place = {"catalog": catalog.pk, "done": done, "added": added, "problems": problems, "notes": notes}
        job.checkpoint(COPYING_SHARE * done / len(found.files), **place)
    if not catalog.labels.exists():
        delete_catalog(catalog)
        raise Refused(f"none of its calls could be used. {problems[-1]}")
    return ImportedCatalog(catalog, added, problems, notes)


@transaction.atomic
def open_catalog(name: str, credit: str, licence: str, simulated: bool) -> tuple[Catalog, Collection]:
    if not 0 < len(name) <= LONGEST_NAME or len(licence) > LONGEST_LICENCE:
        raise Refused(f"a catalog's name has 1 to {LONGEST_NAME} characters, and its licence up to {LONGEST_LICENCE}")
    catalog, _ = Catalog.objects.named(name).get_or_create(defaults={"name": name, "simulated": simulated})
    if catalog.private:
        raise Refused("imported clips are public, so a private catalog takes none; publish it, or choose another name")
    if catalog.simulated != simulated:
        raise Refused(f"real and simulated calls cannot share the catalog {name}; choose another name")
    defaults = {"name": _clips_name(catalog), "simulated": simulated}
    clips, _ = Collection.objects.get_or_create(clips_of=catalog, defaults=defaults)
    catalog.credit, catalog.licence = credit or catalog.credit, licence or catalog.licence
    save_catalog(catalog)
    return catalog, clips


@transaction.atomic
def save_catalog(catalog: Catalog) -> None:
    """Save a catalog, and put its name, credit and licence on its clips, which are shown and exported as recordings."""
    catalog.save()
    clips = Collection.objects.filter(clips_of=catalog)
    clips.update(name=_clips_name(catalog), credit=catalog.credit, licence=catalog.licence)


def _clips_name(catalog: Catalog) -> str:
    names = (f"{catalog} (catalog{number})" for number in chain([""], (f" {n}" for n in count(2))))
    return next(name for name in names if not Collection.objects.filter(name=name).exclude(clips_of=catalog).exists())


def delete_catalog(catalog: Catalog) -> None:
    """Delete a catalog with its types, its own clips and its reports. Nobody's work on a recording is lost this way."""
    try:
        with transaction.atomic():
            for clips in Collection.objects.filter(clips_of=catalog):
                Call.objects.filter(recording__collection=clips).delete()
                erase_collection(clips)
            catalog.delete()
    except ProtectedError as error:
        raise Refused(
            f"{catalog} cannot be deleted, because calls in the archive have or once had its types. To stop using it, "
            "choose other catalogs in each collection's settings."
        ) from error


def add_exemplar(
    catalog: Catalog, clips: Collection, file: LabelledFile, editor: User | None
) -> tuple[Recording, bool]:
    """Add a file as an exemplar, and return its clip and whether that is new.

    Clips are public, so one that is left out is erased again.
    """
    outcome = ingest_file(file.path, clips, keep_copy=True)
    if (clip := outcome.recording) is None:
        raise Refused(outcome.reason)
    try:
        return clip, _label_clip(catalog, clip, file, editor)
    finally:
        if not clip.boxes.exists():
            erase_recording(clip)


@transaction.atomic
def _label_clip(catalog: Catalog, clip: Recording, file: LabelledFile, editor: User | None) -> bool:
    label = catalog.label_named(file.call_type, file.subtype)
    pods = Pod.objects.named(file.pods)
    known = clip.boxes.select_related("label").order_by("pk").first()
    if known and (known.deleted or clip.deleted):
        raise Refused(f"this very sound was deleted from the catalog, where an expert can bring it back ({clip.name})")
    if known and known.label != label:
        raise Refused(f"the catalog already holds this very sound, as {known.label} ({clip.name})")
    if not known:
        box = Box(start_s=0, end_s=clip.duration_s, label=label, status=Status.VERIFIED)
        box.low_hz, box.high_hz = file.band or (None, None)
        if clip.damage not in ("", UNFINISHED):
            raise Refused(f"an exemplar must be a whole call. {clip.damage}")
        if box.why_not_analysable:
            raise Refused(f"it lasts {clip.duration_s:.3g} s, which cannot be one call")
        add_imported(clip, [(box, pods)], editor)
        Exemplar.objects.create(box=box, label=label, chosen_by=editor, group=file.group[:100])
    if set(pods) - set(label.pods.all()):
        label.pods.add(*pods)
        record_changed_repertoires()
    return not known
