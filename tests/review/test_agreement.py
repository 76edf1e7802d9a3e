from datetime import timedelta

import pytest
from django.utils import timezone

from analysis.agreement import krippendorff_alpha
from annotations.calls.models import Box
from annotations.calls.saving.box_changes import change, draw
from annotations.calls.saving.bulk import add_imported
from annotations.calls.saving.edits import Edit
from annotations.game.models import Player, Round
from annotations.jobs.models import Job
from annotations.people.models import Level
from annotations.review.catalogs.merges import merge
from annotations.review.figures import agreement
from annotations.review.figures.agreement import Alpha, Share
from annotations.vocabulary.models import Label
from tests.world import run_pipeline

# Krippendorff (2011), "Computing Krippendorff's Alpha-Reliability": four observers, twelve units, nominal alpha 0.743.
OBSERVERS = ["123321412...", "1233224125.3", ".3332342251.", "12332441251."]


def between_people(reader):
    run_pipeline()
    return agreement.between_people(reader)


def with_experts(reader):
    run_pipeline()
    return agreement.with_experts(reader)


def test_alpha_matches_the_published_example():
    units = [[value for value in unit if value != "."] for unit in zip(*OBSERVERS, strict=True)]
    assert krippendorff_alpha(units) == pytest.approx(0.743, abs=5e-4)


def test_alpha_is_undefined_without_two_labels_and_negative_for_steady_disagreement():
    assert krippendorff_alpha([]) is krippendorff_alpha(["aa", "aa", "b"]) is None
    assert krippendorff_alpha(["ab", "ba"]) == -0.5


def test_the_published_example_drawn_as_boxes_gives_the_same_alpha(world, box, expert):
    for number, values in enumerate(OBSERVERS):
        for unit, value in enumerate(values):
            if value != ".":
                box(f"observer{number}", f"N{value}", 0.3 * unit + 0.01 * number)
    for call in Box.objects.annotations().filter(label=world.label("N2")):
        world.change(call, label=world.label("N1"), status="verified")
    found = between_people(world.user(Level.EXPERT))
    assert found["unaided"] == found["all"] == Alpha(pytest.approx(0.743, abs=5e-4), calls=11, labels=40)
    assert "<strong>0.74</strong>" in expert.get("/review/agreement/").text


def aided(world, name, label, start_s):
    fields = {"start_s": start_s, "end_s": start_s + 0.2, "label": world.label(label)}
    return draw(world.recording, fields, Edit(world.user(Level.ANNOTATOR, name), suggestion_shown=True)).box


def record(world, name="ada"):
    return with_experts(world.user(Level.EXPERT)).by_person[world.user(Level.ANNOTATOR, name).pk]


def test_labels_given_with_a_suggestion_on_show_are_counted_apart(world, box):
    calls = [box("ada", "N4", 0.0), box("ada", "N9", 1.0), aided(world, "ada", "N4", 2.0)]
    box("ben", "N4", 0.0), aided(world, "ben", "N4", 1.0), aided(world, "ben", "N4", 2.0)
    for call in calls:
        world.change(call, label=world.label("N4"), status="verified")
    assert (record(world).unaided, record(world).aided) == (Share(1, 2), Share(1, 1))
    counted = {name: alpha.calls for name, alpha in between_people(world.user(Level.EXPERT)).items()}
    assert counted == {"unaided": 1, "aided": 1, "all": 3}


def test_accuracy_counts_only_what_an_expert_has_judged_of_a_persons_own_labels(world, box):
    world.change(box("ada", "N4", 0.0), label=world.catalog.label_named("N4", "i"), status="verified")
    world.change(box("ada", Label.objects.get(name="orca call"), 0.3), label=world.label(), status="verified")
    world.change(box("ada", "N4", 0.6), status="uncertain")
    world.change(world.change(box("ada", "N4", 0.9), status="rejected"), status="unverified")
    imported = Box(start_s=3, end_s=4, label=world.label(), author=world.user(Level.ANNOTATOR, "ada"))
    add_imported(world.recording, [(imported, [])], imported.author)
    world.change(imported, status="rejected")
    world.change(world.draw(by=world.user(Level.EXPERT), label=world.label(), start_s=2, end_s=3), status="verified")
    assert with_experts(world.user(Level.EXPERT)).overall.unaided == record(world).unaided == Share(1, 1)


def test_one_verdict_judges_each_persons_label_for_the_call(world, box):
    _, right, _ = box("ada", "N4", 1.0), box("ben", "N9", 1.0), box("cy", "N9", 1.0)
    world.change(right, status="verified")
    box("late", "N9", 1.0)
    shares = [record(world, name).unaided for name in ("ada", "ben", "cy", "late")]
    assert shares == [Share(0, 1), Share(1, 1), Share(1, 1), Share(0, 0)]


def test_a_record_cannot_be_mended_after_the_verdict(world, box):
    ada, rejected, doubted = world.user(Level.ANNOTATOR, "ada"), box("ada", "N4", 1.0), box("ada", "N4", 2.0)
    world.change(world.change(rejected, status="rejected"), by=ada, deleted=True)
    world.change(world.change(doubted, status="uncertain"), by=ada, label=world.label("N9"))
    world.change(doubted, status="verified")
    assert record(world).unaided == Share(0, 2)


def test_private_collections_count_only_for_those_who_can_see_them(world, box):
    box("ben", "N9", 1.0)
    world.change(box("ada", "N4", 1.0), status="verified")
    world.collection.private = True
    world.collection.save()
    for level, count in ((Level.EXPERT, 0), (Level.ADMIN, 2)):
        reader = world.user(level)
        assert with_experts(reader).overall.judged == between_people(reader)["all"].labels == count


def test_a_large_archives_figures_are_counted_by_a_worker_for_each_audience(world, box, expert, work, monkeypatch):
    def page():
        run_pipeline()
        return expert.get("/review/agreement/").text

    world.change(box("ada", "N4", 1.0), status="verified")
    world.change(box("ada", "N4", 2.0), status="verified", label=world.label("N9"))
    assert "<td>N4</td><td>N9</td>" in page()
    monkeypatch.setattr("annotations.review.figures.report.MOST_COUNTED_AT_ONCE", 1)
    Job.objects.all().delete()
    assert "being counted" in page()
    work()
    assert all(text in page() for text in ("<strong>50%</strong>", "<td>N4</td><td>N9</td>", "Counted "))
    assert Job.objects.count() == 1

    world.change(box("ada", "N4", 3.0), status="rejected")
    run_pipeline()
    Job.objects.exclude(task="review.agreement").delete()
    Job.objects.update(finished_at=timezone.now() - timedelta(hours=1))
    assert "<strong>50%</strong>" in page()
    work()
    assert "<strong>33%</strong>" in page()

    world.collection.private = True
    world.collection.save()
    assert "being counted" in page()
    world.collection.members.add(world.user(Level.EXPERT))
    work()
    world.collection.members.clear()
    assert "being counted" in page()
    work()
    assert "No volunteer's label has had a verdict" in page()


def test_admins_see_accuracy_and_game_skill_beside_each_person(world, box):
    world.change(box("ada", "N4", 1.0), status="verified")
    world.change(box("ada", "N4", 2.0), status="rejected")
    player = Player.objects.create(person=world.user(Level.ANNOTATOR, "ada"))
    where = {"collection": world.collection, "recording": world.recording}
    sides = {"left_type": world.label("N4"), "right_type": world.label("N9")}
    Round.objects.bulk_create(Round(player=player, probe=True, outcome=0, **where, **sides) for _ in range(9))
    run_pipeline()
    page = world.client(Level.ADMIN).get("/people/").text
    assert "<strong>50%</strong>" in page
    assert "from 9 probes" in page


def test_volunteers_see_what_became_of_their_work(world, box):
    def judge(call, comment, **fields):
        call.refresh_from_db()
        change(call, call.version, fields, Edit(world.user(Level.EXPERT), comment=comment))

    corrected, undone, _waiting = box("ada", "N4", 0.0), box("ada", "N4", 1.0), box("ada", "N4", 2.0)
    judge(corrected, "It <rises> at the end", status="verified", label=world.label("N9"), end_s=0.5)
    judge(undone, "A slip of the finger", status="rejected")
    judge(undone, "", status="unverified")
    judge(undone, "", status="verified")
    judge(box("ben", "N4", 3.0), "For Ben alone", status="rejected")
    ada = world.client(Level.ANNOTATOR, "ada")
    run_pipeline()
    page = ada.get("/my-work/")
    counts = {"reviewed": 2, "verified": 1, "corrected": 1, "uncertain": 0, "rejected": 0, "waiting": 1}
    assert page.context["counts"] == counts
    assert "You said N4. It is <strong>N9</strong>" in page.text
    assert "It &lt;rises&gt; at the end" in page.text
    assert page.text.count("The box was adjusted") == 1
    assert "slip" not in page.text
    assert "Ben alone" not in page.text
    assert [each.call for each in ada.get("/my-work/?outcome=corrected").context["reviewed_boxes"]] == [corrected.call]
    world.collection.private = True
    world.collection.save()
    assert not ada.get("/my-work/").context["reviewed_boxes"]


def test_a_merge_turns_no_label_into_a_corrected_one(world, box):
    for start_s, (given, verified) in enumerate([("N4", "N4"), ("N4", "N9"), ("N9", "N4"), ("N1", "N4")]):
        world.change(box("ada", given, start_s), status="verified", label=world.label(verified))
    run_pipeline()
    merge(world.label("N4"), world.label("N9"), None)
    run_pipeline()
    page = world.client(Level.ANNOTATOR, "ada").get("/my-work/")
    assert [page.context["counts"][kind] for kind in ("verified", "corrected")] == [3, 1]
    assert page.text.count("You said") == 1
