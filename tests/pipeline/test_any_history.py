"""Whatever people did and however the workers fared, an idle site's figures follow from what is stored."""

import random
from collections import defaultdict

import pytest
from django.apps import apps
from django.core.management import call_command

from annotations.calls.models import Box, Call, blinded_recordings
from annotations.matching.references import indexes
from annotations.pages.models import Breakdown, RecordingTally
from annotations.people.models import Level
from annotations.presence.models import Encounter, Hour, NoiseHour
from annotations.recordings.changes import rebuild_derived
from annotations.recordings.models import ChannelStation, CoverageDay, PendingChange, Recording, Station, UnclaimedFile
from annotations.review.models import LabelOutcome, ReviewQueueItem
from annotations.text_search.models import IndexedText
from tests.pipeline.season import AnsweringSeason, Season
from tests.presence.test_presence import rows

pytestmark = pytest.mark.django_db(transaction=True)
BY_PEOPLE = ("unverified", "verified", "uncertain")


def hours_shown(client, of="species:orca"):
    """The state and the calls of each station's hours with sound."""
    found = {}
    for station in Station.objects.all():
        if (reply := client.get("/presence/grid.csv", {"station": station.pk, "of": of})).status_code == 200:
            with_sound = (row for row in rows(reply) if row["state"] != "unrecorded")
            found |= {(station.name, row["start"][:13]): (row["state"], int(row["calls"])) for row in with_sound}
    return found


def hours_expected(recordings):
    """The rules of presence, for files that are all usable and scanned, and have one channel at each station."""
    hours = defaultdict(lambda: {"seconds": 0, "orcas": 0, "verified": False, "undecided": False})
    for link in ChannelStation.objects.filter(recording__in=recordings, segment__precision="second"):
        first_s, last_s = link.segment.start_s, link.segment.end_s
        recording, blinded = link.recording, blinded_recordings().filter(recording=link.recording).exists()

        def hour_at(second, link=link):
            return hours[link.station.name, f"{link.segment.moment_at(second):%Y-%m-%dT%H}"]

        for second in range(round(first_s), round(last_s)):
            hour_at(second)["seconds"] += 1
            hour_at(second)["undecided"] |= blinded
        for call in recording.calls.filter(channel=link.channel, status__in=[*BY_PEOPLE, "proposed"]):
            boxes = [x for x in call.boxes.present() if x.score and (not x.label or x.label.species == "orca")]
            scores = [x.score if x.learned_score is None else x.learned_score for x in boxes]
            named = call.label if call.status in BY_PEOPLE else None
            is_orca = named.species == "orca" if named else max(scores, default=0) >= 0.5
            if is_orca and first_s <= call.start_s < last_s:
                hour_at(call.start_s)["orcas"] += 1
                hour_at(call.start_s)["verified"] |= call.status == "verified"
            elif not named and any(x.score >= 0.5 for x in boxes) and first_s <= call.start_s < last_s:
                hour_at(call.start_s)["undecided"] = True
            start_s, end_s = max(call.start_s, first_s), min(call.end_s, last_s)
            if call.status in BY_PEOPLE and not named and start_s < end_s:
                hour_at(start_s)["undecided"] = hour_at(end_s - 1e-3)["undecided"] = True

    def state(seconds, orcas, verified, undecided):
        if orcas:
            return "confirmed" if verified else "detected"
        return "unusable" if seconds < 10 else "unexamined" if undecided else "absent"

    return {key: (state(**hour), hour["orcas"]) for key, hour in hours.items()}


def learned_scores():
    return list(Box.objects.order_by("pk").values_list("pk", "learned_score", "lowered_by", "call__score"))


def figures(world):
    """All that the pipeline derives, without the ids of its rows. Encounters keep theirs."""

    def table(model, *besides):
        names = [each.attname for each in model._meta.fields if each.name not in ("id", *besides)]
        return sorted(model.objects.values_list(*names), key=repr)

    admin, said = (
        world.client(Level.ADMIN),
        ("starts_at", "ends_at", "date", "first_s", "calls", "verified", "types", "guesses"),
    )
    pod = Call.objects.exclude(label__pods=None).values_list("label__pods__name", flat=True).order_by("pk").first()
    return {
        "presence": [hours_shown(admin, of) for of in ("species:orca", "ecotype:Southern Resident", f"pod:{pod}")],
        "encounters": list(Encounter.objects.present().order_by("pk").values("pk", "station", "collection", *said)),
        "dated": table(Hour),
        "noise": table(NoiseHour),
        "tallies": list(RecordingTally.objects.filter(total__gt=0).order_by("pk").values("pk", "total", "verified")),
        "statistics": table(Breakdown),
        "learned": learned_scores(),
        "queue": table(ReviewQueueItem),
        "outcomes": table(LabelOutcome),
        "coverage": [table(CoverageDay), sorted(UnclaimedFile.objects.values_list("pk"))],
        "texts": table(IndexedText),
    }


def assert_presence_follows_the_rules(world, season):
    assert not PendingChange.objects.exists()
    archive = Recording.objects.in_archive().filter(deleted=False)
    assert hours_shown(world.client(Level.ADMIN)) == hours_expected(archive), season.story
    assert hours_shown(world.client()) == hours_expected(archive.filter(collection__private=False)), season.story


def assert_encounters_are_those_of_the_calls(command, season):
    """The command counts from the calls themselves. It joins a station's collections, so each is asked for."""
    for collection in season.collections:
        counted = command("encounters", "--collection", collection.name, "--json")[1]
        stored = Encounter.objects.present().filter(collection=collection)
        assert sorted((row["recording"], row["start_s"], row["calls"], row["date"] or "") for row in counted) == sorted(
            (each.anchor_id, round(each.anchor_s, 3), each.calls, each.start.iso_date) for each in stored
        ), season.story


def assert_counts_agree(world, season):
    admin, label = world.client(Level.ADMIN), season.any(season.catalog.labels)
    for query in ({}, {"label": label.pk}, {"status": "verified"}, {"species": "orca"}, {"author": "ada"}):
        for collection in season.collections:
            asked = {**query, "collection": collection.pk}
            shown = {str(call.lead_id) for call in admin.get("/calls/", asked).context["calls"]}
            assert shown == {row["id"] for row in rows(admin.get("/api/exports/csv/", asked))}, asked
            if query.keys() <= {"label", "status"}:
                boxes = admin.get("/api/annotations/", {**asked, "page_size": 200}).json()["results"]
                counted = Call.objects.annotated().without_twins().values_list("lead", flat=True)
                assert shown == {box["id"] for box in boxes} & set(map(str, counted)), asked
            if not query:
                totals = RecordingTally.objects.filter(recording__collection=collection, recording__deleted=False)
                assert sum(tally.total for tally in totals) == len(shown)


def assert_hiding_makes_no_absence(world, season, work):
    def absent():
        return {key for key, (state, _) in hours_shown(world.client(Level.ADMIN)).items() if state == "absent"}

    before = absent()
    season.blind()
    work()
    assert absent() <= before


def forget_the_workers_memory():
    indexes.site_references.cache_clear()
    indexes.search_index.cache_clear()


def rebuild_from_nothing(work):
    for model in apps.get_models():
        if getattr(model, "derived", False):
            model.objects.all().delete()
    forget_the_workers_memory()
    rebuild_derived(Recording.objects.all())
    work()


def restore_a_backup(command, work, settings, folder):
    assert command("backup", folder / "site.zip")[0] == 0
    call_command("flush", interactive=False)
    settings.ORCHIVE_HOME = folder / "new-home"
    settings.ORCHIVE_HOME.mkdir()
    forget_the_workers_memory()
    assert command("restore", folder / "site.zip")[0] == 0
    work()


@pytest.mark.parametrize("seed", [0, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(1, 4))])
def test_an_idle_sites_figures_follow_from_what_is_stored(
    world, command, work, catalog_folder, settings, tmp_path, seed
):
    season = Season(world, command, catalog_folder, random.Random(seed))
    for _ in range(3):
        for _ in range(20):
            season.act()
            season.work_a_little()
        work()
        assert_presence_follows_the_rules(world, season)
        assert_encounters_are_those_of_the_calls(command, season)
        assert_counts_agree(world, season)
        grown = figures(world)
        rebuild_from_nothing(work)
        assert figures(world) == grown, season.story
    assert_hiding_makes_no_absence(world, season, work)
    original = figures(world)
    restore_a_backup(command, work, settings, tmp_path)
    assert figures(world) == original, season.story


@pytest.mark.slow
def test_learned_scores_follow_from_the_answers_that_stand(world, command, work, catalog_folder, settings, tmp_path):
    season = AnsweringSeason(world, command, catalog_folder, random.Random(0))
    work()
    for _ in range(12):
        season.act()
        season.work_a_little()
    work()
    assert Call.objects.lowered().exists(), season.story
    assert_presence_follows_the_rules(world, season)
    grown = learned_scores()
    Box.objects.update(learned_score=None, lowered_by=None)
    rebuild_from_nothing(work)
    assert learned_scores() == grown, season.story
    restore_a_backup(command, work, settings, tmp_path)
    assert learned_scores() == grown, season.story


@pytest.mark.slow
def test_no_kind_of_action_relies_on_a_later_one_to_have_it_counted(world, command, work, catalog_folder):
    season = Season(world, command, catalog_folder, random.Random(0))
    for action in ["draw"] * 6 + list(Season.ACTIONS):
        season.act(action)
        work()
        assert_presence_follows_the_rules(world, season)
        assert_encounters_are_those_of_the_calls(command, season)
