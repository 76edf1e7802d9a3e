from datetime import datetime, timedelta

from annotations.calls.models import Box
from annotations.calls.saving.bulk import add_imported
from annotations.exchange.catalogs import import_catalog
from annotations.pages.figures.totals import ArchiveTotals
from annotations.pages.models import Breakdown, RecordingTally
from annotations.pages.tallying import rebuild_tallies
from annotations.people.models import Level
from annotations.recordings.curation.corrections import shift_clock
from annotations.recordings.models import Recording
from annotations.review.catalogs.merges import merge
from tests.pages.archive import collection, mark, tape, visit, words
from tests.world import run_pipeline


def totals(world, **options):
    return visit(world, "statistics", **options).context["totals"]


def types(world):
    """Each type's annotations by year."""
    rows = visit(world, "statistics").context["types"]
    return {str(row["label"]): {year: n for year, n in row["sums"].by_year.items() if n} for row in rows}


def test_overlapping_stretches_count_once_on_any_channel(world):
    recording, _ = tape(world, channels=2), tape(world)
    mark(world, recording, 0, 1200)
    mark(world, recording, 600, 900)
    second_channel = mark(world, recording, 600, 1800, channel=2)
    assert totals(world) == ArchiveTotals(recordings=2, touched=1, held_s=7200, annotated_s=1800)
    assert "Fully annotated 25%" in words(visit(world, "statistics"))
    assert "Recordings touched 50%" in words(visit(world, "statistics"))
    world.client(Level.ANNOTATOR).delete(second_channel)
    assert totals(world).annotated_s == 1200


def test_a_tape_is_done_when_no_more_than_a_sliver_is_left(world):
    recording = tape(world)
    mark(world, recording, 2, 3600)
    assert totals(world).done == 0
    mark(world, recording, 0.3, 2)
    assert (totals(world).done, totals(world).annotated_s) == (1, 3600)


def test_figures_follow_every_change_to_a_call(world):
    call = world.draw(tape(world, year=1990), label=world.label("N4"))
    assert types(world) == {"N4": {1990: 1}}
    world.change(call, label=world.catalog.label_named("N9", "ii"), status="verified")
    assert (types(world), totals(world).verified) == ({"N9": {1990: 1}}, 1)
    world.change(call, status="rejected")
    assert (types(world), totals(world).total, totals(world).touched) == ({}, 0, 0)
    world.change(call, status="uncertain", label=None)
    assert types(world) == {"None": {1990: 1}}
    world.change(call, deleted=True)
    assert types(world) == {}
    assert not visit(world, "statistics").context["contributors"]


def test_figures_follow_recordings_that_are_deleted_or_dated_anew(world):
    kept, gone = tape(world, start=datetime.fromisoformat("1990-12-31 12:00")), tape(world)
    world.draw(kept, label=world.label())
    world.draw(gone, label=world.label())
    assert types(world) == {"N4": {1990: 1, None: 1}}
    shift_clock(world.collection, timedelta(days=1))
    gone.deleted = True
    gone.save()
    assert types(world) == {"N4": {1991: 1}}
    assert totals(world).recordings == 1


def test_figures_follow_a_merge_of_labels(world):
    recording, kept, merged = tape(world, year=1990), world.label("N4"), world.label("N5")
    world.draw(recording, label=kept)
    world.draw(recording, label=merged)
    assert len(types(world)) == 2
    merge(merged, kept, None)
    assert types(world) == {"N4": {1990: 2}}


def test_figures_follow_recordings_that_swap_years_with_equal_totals(world):
    first, second = tape(world, year=1990), tape(world, year=1991)
    world.draw(first, label=world.label("N4"))
    world.draw(second, label=world.label("N5"))
    assert types(world) == {"N4": {1990: 1}, "N5": {1991: 1}}
    for recording, year in ((first, 1991), (second, 1990)):
        Recording.objects.filter(pk=recording.pk).update(year=year)
    assert types(world) == {"N4": {1991: 1}, "N5": {1990: 1}}


def test_catalog_clips_and_private_collections_do_not_count(world, catalog_folder):
    import_catalog(catalog_folder, "Clips")
    private = collection("Navy", private=True)
    world.draw(tape(world, collection=private), by=world.user(Level.ANNOTATOR, "spy"), label=world.label())
    tape(world)
    assert totals(world) == ArchiveTotals(recordings=1, held_s=3600)
    assert "spy" not in visit(world, "statistics", collection=private.pk).text
    private.members.add(world.user(Level.ACCOUNT))
    assert visit(world, "statistics", level=Level.ACCOUNT).context["contributors"] == [("spy", 1, 0)]
    assert types(world) == {}


def test_simulated_recordings_are_counted_only_apart_and_are_named_as_such(world):
    sample = collection("Sample", simulated=True)
    world.draw(tape(world, collection=sample))
    assert totals(world).total == 1
    assert "Simulated. Everything on this page" in words(visit(world, "statistics"))
    tape(world)
    assert totals(world) == ArchiveTotals(recordings=1, held_s=3600)
    assert "Left out, as simulated: Sample" in words(visit(world, "statistics"))
    assert "Simulated. Everything on this page" in words(visit(world, "statistics", collection=sample.pk))


def test_a_chart_keeps_empty_years_and_draws_to_scale(world):
    tape(world, year=1990, duration_s=4 * 3600)
    mark(world, tape(world, year=1992), 0, 1800)
    chart = visit(world, "statistics").context["time_chart"]
    heights = [(column.year, column.whole_height, column.part_height) for column in chart.columns]
    assert heights == [(1990, 100, 0), (1991, 0, 0), (1992, 25, 12.5)]
    assert (chart.ticks[-1].value, chart.ticks[-1].y) == (4, 0)


def test_the_rebuild_after_a_restore_gives_what_imports_and_edits_left(world):
    def tallies():
        run_pipeline()
        rows = [list(RecordingTally.objects.order_by("pk").values_list())]
        return [*rows, set(Breakdown.objects.values_list("recording", "by", "key", "total", "verified", "newest"))]

    first, second = tape(world), tape(world)
    for _ in range(2):
        add_imported(first, [(Box(start_s=n, end_s=n + 1, label=world.label()), []) for n in range(3)], None)
    add_imported(first, [], None)
    world.change(world.draw(second, label=world.label(), pods=["A1", "A5"]), status="verified")
    mark(world, second, 0, 60)
    before = tallies()
    assert [row[:4] for row in before[0]] == [(first.pk, 6, 0, 0), (second.pk, 1, 1, 60)]
    RecordingTally.objects.all().delete()
    Breakdown.objects.update(total=99)
    rebuild_tallies()
    assert tallies() == before
