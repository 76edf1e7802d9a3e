"""A small case of each long job. It returns the job's arguments, and a function that gives what the job has made."""

import shutil
import zipfile
from datetime import timedelta
from uuid import uuid4

from analysis.matching.methods import METHOD_NAMES
from annotations.calls.models import Box, Call, Exemplar
from annotations.calls.saving.dismissals import dismiss
from annotations.calls.saving.edits import Edit
from annotations.campaigns.models import Campaign, Piece
from annotations.detection.lab_models.adding import add_model
from annotations.detection.learning.changes import request_rescoring
from annotations.detection.models import LabModel, ModelState, Run, Scan
from annotations.exchange.catalogs import import_catalog
from annotations.exchange.models import Batch, Release
from annotations.exchange.releasing.freeze import reserve
from annotations.exchange.uploads import holding_folder
from annotations.game.models import Player, Puzzle
from annotations.jobs.models import Job, Priority
from annotations.jobs.sending import enqueue
from annotations.logbooks.models import ScannedPage
from annotations.logbooks.storage import held_file
from annotations.matching.groups.models import Clustering, Decision, Member
from annotations.matching.models import Features, Prediction, Trace
from annotations.matching.predictions import complete_catalogs
from annotations.people.models import Level
from annotations.presence.models import Encounter, FileLabel
from annotations.recordings.models import (
    Collection,
    Deployment,
    LongTermDay,
    NoiseLevels,
    PendingChange,
    Recording,
    Segment,
    StartSource,
    Station,
)
from annotations.studies.models import Evaluation, Study
from annotations.vocabulary.models import Pod
from tests.detection.onnx_models import loudness_model, tones
from tests.logbooks.scans import scanned
from tests.recordings.audio_files import write_noise
from tests.recordings.test_deployments import add, deploy
from tests.simulated import TYPES, box_round, scene, write_catalog
from tests.world import run_waiting_jobs

TABLE = """file,start,end,label,pod,author,whole file
a,0,1,N4,J,ann,
a,1,2,N9,,ann,
b,,,N9,,ann,yes
b,0,1,N4,,ann,
a,0,1,N4,J,ann,
a,0.1,1,N4,,bo,
b,2,99,N4,,ann,
b,2,3,N9,,bo,
a,3,4,boat,,bo,
"""


def rows(model, *fields):
    return lambda: sorted(model.objects.values_list(*fields), key=repr)


boxes = rows(Box, "recording__name", "start_s", "label__name", "deleted", "version", "pods__name", "call__start_s")


def tapes(world, **fields):
    """Two recordings of three boxes each."""
    made = [world.add_recording(name=f"{name}.wav") for name in "ab"]
    return [world.draw(tape, start_s=at, end_s=at + 0.5, **fields) for tape in made for at in range(3)]


def verified(world):
    return tapes(world, by=world.user(Level.EXPERT), label=world.label(), status="verified")


def catalog(world):
    return import_catalog(write_catalog(world.folder / "clips", TYPES[:2], 3), "Calls").catalog


def table(world, text=TABLE, **choices):
    if not Recording.objects.exists():
        for name in "ab":
            world.add_recording(name=f"{name}.wav")
    choices["labels"] = {"N9": f"new:{world.label().catalog}"}
    batch = Batch.objects.create(name=f"{Batch.objects.count()}.csv", choices=choices)
    batch.file.parent.mkdir(exist_ok=True)
    batch.file.write_text(text)
    return batch


def imported(world, *arguments, **choices):
    batch = table(world, *arguments, **choices)
    enqueue("exchange.import", Priority.LONG, batch=batch.pk, good_rows_only=True)
    run_waiting_jobs(task="exchange.import")
    return batch


def preview(world):
    return {"batch": table(world).pk}, rows(Batch, "preview")


def import_(world):
    labels, batches = rows(FileLabel, "label__name", "annotator"), rows(Batch, "preview", "unfinished")
    return {"batch": table(world).pk, "good_rows_only": True}, lambda: (boxes(), labels(), batches())


def undo(world):
    batch = imported(world)
    imported(world, "\n".join(TABLE.splitlines()[:2]))
    return {"batch": batch.pk, "editor": world.user(Level.ADMIN).pk}, boxes


def remove_run(world):
    for name in "ab":
        imported(world, "file,start,end\n" + "".join(f"{name},{at},{at + 1}\n" for at in range(3)), detector="Theirs")
    return {"run": Run.objects.get(name="Theirs").pk, "editor": world.user(Level.ADMIN).pk}, boxes


def import_catalog_(world):
    held = "0" * 32
    folder = write_catalog(holding_folder(held), TYPES[:2])
    shutil.copy(min(folder.iterdir()), folder / f"{TYPES[0].name}-9.wav")
    (folder / f"{TYPES[0].name}-0.wav").write_text("no sound")
    arguments = {"held": held, "name": catalog(world).name, "credit": "", "licence": ""}
    write_catalog(folder, TYPES[:3], 1)
    return arguments, lambda: (boxes(), Features.objects.count())


def publish_clips(world):
    hidden = verified(world)[:3]
    for box in hidden:
        Exemplar.objects.create(box=box, label=box.label)
    world.collection.members.add(world.user(Level.EXPERT))
    world.collection.private = True
    world.collection.save()
    made = rows(Exemplar, "box__recording__name", "shown", "group")
    return {"catalog": world.catalog.pk, "calls": [box.call_id for box in hidden]}, made


def freeze(world):
    def files():
        with zipfile.ZipFile(Release.objects.get().whole_file()) as archive:
            return [(name, archive.read(name)) for name in archive.namelist()]

    verified(world)
    return {"release": reserve(Release(name="One", licence="CC0")).pk}, files


def study(world):
    made = Study.objects.create(
        catalog=catalog(world), author=world.user(Level.EXPERT), only_checked=False, min_exemplars=2, splits=2
    )
    made.collections.add(made.catalog.clips)
    return {"study": made.pk}, rows(Study, "result", "model", "passed_over")


def evaluate(world):
    made = Evaluation.objects.create(catalog=catalog(world), author=world.user(Level.EXPERT), all_methods=True)
    made.collections.add(made.catalog.clips)
    return {"evaluation": made.pk}, rows(Evaluation, "result")


def rescore(world):
    found = []
    for heard in (scene(seed, TYPES[:1]) for seed in (1, 2)):
        tape = world.add_recording(heard.clip)
        found += [world.propose(tape, **box_round(call)) for call in heard.calls]
    for box in found[:3]:
        dismiss(box, Edit(None))
    request_rescoring(world.collection.recordings.all())
    Job.objects.of("detection.rescore").delete()
    return {"collection": world.collection.pk}, rows(Box, "learned_score", "lowered_by", "call__score")


def proposals(world):
    heard = scene(1, TYPES[:2])
    tape = world.add_recording(heard.clip)
    return [world.propose(tape, **box_round(call)) for call in heard.calls]


def group_of(world, members, **fields):
    group = Clustering.objects.create(collection=world.collection).groups.create(number=1, **fields)
    for box in members:
        Member.objects.create(call=box.call, recording=box.recording, group=group, **fields)
    return group


members = rows(Member, "call", "group__number", "typicality", "x", "y", "call__label")


def sort(world):
    proposals(world)
    return {"sorting": Clustering.objects.create(collection=world.collection).pk}, members


def offer(world):
    group_of(world, proposals(world)[:2], label=world.label())
    return {"sorting": world.collection.pk}, members


def split(world):
    group = group_of(world, proposals(world))
    other = group.clustering.groups.create(number=2)
    return {
        "decision": Decision.objects.create(
            group=group, other=other, step="split", change_id=uuid4(), editor=world.user(Level.EXPERT)
        ).pk
    }, members


def spread(world):
    group_of(world, proposals(world), label=world.label())
    return {"sorting": world.collection.pk}, members


def trace(world):
    return {"calls": [box.call_id for box in proposals(world)[:3]]}, rows(Trace, "call", "low", "high")


def prepare(world):
    complete_catalogs([catalog(world)])
    for box in proposals(world):
        world.draw(box.recording, start_s=box.start_s, end_s=box.end_s)
    return {"player": Player.objects.create(person=world.user(Level.ACCOUNT)).pk}, Puzzle.objects.count


def merge(world):
    tapes(world, label=world.label("N4"))
    return {"source": world.label("N4").pk, "target": world.label("N9").pk}, boxes


def remove_pod(world):
    tapes(world, pods=["Q"])
    return {"pod": Pod.objects.get(name="Q").pk, "into": Pod.objects.named(["J"])[0].pk}, boxes


def regroup(world):
    for box in tapes(world):
        apart = world.draw(box.recording, world.user(Level.EXPERT), start_s=3.2, end_s=3.7)
        Box.objects.filter(pk=apart.pk).update(start_s=box.start_s, end_s=box.end_s)
    return {"collection": world.collection.pk}, boxes


def settle(world):
    campaign = Campaign.objects.create(
        name="Summer", author=world.user(Level.EXPERT), collection=world.collection, blind=True
    )
    for box in tapes(world)[::3]:
        Piece.objects.create(campaign=campaign, recording=box.recording, channel=1, start_s=0, end_s=4)
    return {"campaign": campaign.pk}, lambda: Call.objects.visible_to(world.user(Level.EXPERT)).count()


def dated(world):
    return [add(world, f"north/2020070{day}_{hour}0000.wav") for day in (1, 2) for hour in (10, 11)]


stations = rows(
    Recording, "name", "stations__station__name", "segments__starts_at", "segments__start_source", "usable_measured"
)


def edit_many(world):
    changes = {"station": "North", "channel": 2, "target": None, "zone": "Europe/Oslo", "publish": False}
    return {"ids": [each.pk for each in dated(world)], "changes": changes}, stations


def apply_rules(world):
    dated(world)
    station = Station.objects.create(name="North")
    Deployment.objects.create(collection=world.collection, station=station, folder=str(world.folder))
    return {"collection_id": world.collection.pk}, stations


def measure_usable(world):
    dated(world)
    Recording.objects.update(usable_measured=False)
    return {}, stations


def measure_noise(world):
    deploy(world, "North", folder=world.folder)
    dated(world)
    NoiseLevels.objects.all().delete()
    return {}, lambda: [(each.pk, bytes(each.levels)) for each in NoiseLevels.objects.order_by("pk")]


def check_starts(world):
    dated(world)
    Segment.objects.update(start_source=StartSource.UNCHECKED)
    return {}, stations


def read_pieces(world):
    dated(world)
    Recording.objects.update(pieces_unread=True)
    return {}, rows(Recording, "name", "pieces_unread")


def scan_collection(world):
    dated(world)
    return {"collection": world.collection.pk, "again": True}, rows(Scan, "recording", "stage")


def long_term(world):
    deployment = deploy(world, "North", folder=world.folder)
    dated(world)
    return {"deployment_id": deployment.pk}, lambda: [(x.day, bytes(x.levels)) for x in LongTermDay.objects.all()]


def watch(world):
    for seed in range(4):
        write_noise(world.folder / f"{seed // 2}/{seed}.wav", seed)
    (world.folder / "0/bad.wav").write_text("no sound")
    deployment = deploy(world, "North", folder=world.folder, watched=True)
    return {"deployment_id": deployment.pk}, lambda: list(Recording.objects.order_by("pk").values_list("name"))


def add_pages(world):
    held_file("scan").parent.mkdir(exist_ok=True)
    held_file("scan").write_bytes(scanned("TIFF", pages=3))
    arguments = {"held": "scan", "name": "log.tif", "collection": world.collection.pk, "count": 3}
    return arguments, lambda: list(ScannedPage.objects.values_list("number", "sha256"))


def run_model(world):
    made = [world.add_recording(tones(5, at_s), name=f"{at_s}.wav") for at_s in (1, 3)]
    model = add_model(loudness_model(world.folder), None, "Loud", 8000, 1.0, ["orca"])
    return {"model": LabModel.objects.get(run__name=model["name"]).pk, "first": made[0].pk, "last": made[1].pk}, boxes


def remove_model(world):
    arguments, _ = run_model(world)
    run_waiting_jobs(task="detection.run_model")
    LabModel.objects.update(state=ModelState.REMOVING)
    return {"model": arguments["model"]}, boxes


def scan(world):
    """Three adjoining files, with calls across their seams."""
    clip = scene(1).clip
    made = [world.add_recording(clip.between(at, at + 4), name=f"20250618T2300{at:02}Z.wav") for at in (0, 4, 8)]
    Scan.objects.bulk_create(Scan(recording=each) for each in made)

    def found():
        present = Box.objects.present().order_by("recording", "start_s")
        return [(box.recording_id, round(box.start_s + box.end_s)) for box in present], rows(Scan, "stage")()

    return {"recording": made[0].pk}, found


def predict(world):
    catalog(world)
    first, other = proposals(world)[0].recording, world.add_recording(scene(2, TYPES[:2]).clip)
    world.propose(other, **box_round(scene(2, TYPES[:2]).calls[0]))
    return {"recording": first.pk, "more": [other.pk]}, rows(Prediction, "call", "call_type", "confidence")


def describe_references(world):
    return {"recording": verified(world)[0].recording_id}, rows(Features, "call", "key")


def measure(world):
    return {"recording": verified(world)[0].recording_id}, rows(Trace, "call", "low", "high")


def check_predictions(world):
    tapes(world, label=world.label())
    world.draw(world.add_recording(collection=Collection.objects.create(name="Other")))
    return {}, lambda: list(Job.objects.of("matching.predict").order_by("pk").values_list("arguments"))


def update_derived(world):
    deploy(world, "North", folder=world.folder)
    for each in dated(world):
        world.propose(each, start_s=0.1, end_s=0.9)
    return {}, lambda: (rows(Encounter, "starts_at", "calls")(), PendingChange.objects.count())


def check_encounters(world):
    update_derived(world)
    run_waiting_jobs(task="calls.catch_up")
    Encounter.objects.update(likely_pods="Outdated")
    return {}, rows(Encounter, "starts_at", "likely_pods")


CASES = {
    "calls.catch_up": update_derived,
    "calls.regroup": regroup,
    "campaigns.settle": settle,
    "detection.remove_model": remove_model,
    "detection.rescore": rescore,
    "detection.run_model": run_model,
    "detection.scan": scan,
    "detection.scan_collection": scan_collection,
    "exchange.freeze": freeze,
    "exchange.import": import_,
    "exchange.import_catalog": import_catalog_,
    "exchange.preview": preview,
    "exchange.publish_clips": publish_clips,
    "exchange.remove_run": remove_run,
    "exchange.undo": undo,
    "game.prepare": prepare,
    "groups.offer": offer,
    "groups.sort": sort,
    "groups.split": split,
    "groups.spread": spread,
    "logbooks.add_pages": add_pages,
    "matching.check_predictions": check_predictions,
    "matching.describe_references": describe_references,
    "matching.measure": measure,
    "matching.predict": predict,
    "matching.trace": trace,
    "pages.remove_pod": remove_pod,
    "presence.check": check_encounters,
    "recordings.apply_rules": apply_rules,
    "recordings.check_starts": check_starts,
    "recordings.edit_many": edit_many,
    "recordings.long_term": long_term,
    "recordings.measure_noise": measure_noise,
    "recordings.measure_usable": measure_usable,
    "recordings.read_pieces": read_pieces,
    "recordings.watch": watch,
    "review.merge": merge,
    "studies.evaluate": evaluate,
    "studies.study": study,
}
SMALL_STEPS = {
    "annotations.calls.saving.bulk.BATCH": 2,
    "annotations.detection.tasks.QUEUED_AT_ONCE": 2,
    "annotations.detection.lab_models.running.MOST_WINDOWS": 3,
    "annotations.exchange.importing.plan.ROWS_AT_ONCE": 2,
    "annotations.game.stock.PROBES_AHEAD": 0,
    "annotations.presence.tasks.AT_ONCE": 1,
    "annotations.recordings.curation.bulk_edits.BATCH": 2,
    "annotations.recordings.deployments.assignment.AT_ONCE": 2,
    "annotations.recordings.ingest.watched_folders.ROWS_AT_ONCE": 2,
    "annotations.recordings.ingest.watched_folders.SETTLED_AFTER": timedelta(0),
    "annotations.recordings.tasks.STARTS_AT_ONCE": 2,
    "annotations.studies.evaluations.job.METHOD_NAMES": METHOD_NAMES[:2],
    "annotations.studies.evaluations.job.QUERIES_AT_ONCE": 4,
    "annotations.studies.subunits.job.CALLS_AT_ONCE": 4,
    "analysis.subunits.study.FINAL_REPEATS": 1,
}
