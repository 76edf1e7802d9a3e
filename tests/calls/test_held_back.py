"""Only a standing orca call hides the detector's proposals, inside it or on the other channel."""

import pytest

from annotations.calls.models import Call, ChangeCounter
from annotations.calls.saving.species import pass_on_species
from annotations.jobs.models import Job
from annotations.people.models import Level
from annotations.recordings.changes import rebuild_derived
from annotations.recordings.models import PendingChange, Recording
from annotations.vocabulary.models import Label
from tests.calls.test_any_order import tape  # noqa: F401
from tests.world import run_pipeline

pytestmark = pytest.mark.usefixtures("tape")


def label_named(world, name):
    return name and (Label.objects.filter(catalog=None, name=name).first() or world.label(name))


def propose_three(world):
    Job.objects.filter(task__startswith="detection.").delete()  # A scan would withdraw them.
    for start_s, end_s in ((2, 3), (6, 14), (20, 21)):
        world.propose(start_s=start_s, end_s=end_s)


@pytest.mark.parametrize(
    ("name", "status", "left"),
    [
        ("background", "unverified", 3),
        ("humpback", "verified", 3),
        ("N4", "rejected", 3),
        (None, "unverified", 3),
        ("N4", "unverified", 1),
        ("orca call", "uncertain", 1),
    ],
)
def test_a_long_box_hides_proposals_only_if_it_stands_as_an_orcas(world, name, status, left):
    propose_three(world)
    box = world.change(world.draw(start_s=0, end_s=25, label=world.label()), label=label_named(world, name))
    world.change(box, status=status)
    assert Call.objects.of_orcas().count() == left


def test_rejecting_a_call_turns_down_the_proposal_of_that_very_sound(world):
    world.propose(start_s=1.2, end_s=1.8)
    world.change(world.draw(label=world.label()), status="rejected")
    world.draw(by=world.user(Level.ANNOTATOR, "ben"))
    assert not Call.objects.of_orcas().exists()


@pytest.mark.parametrize("name", [None, "boat", "humpback"])
def test_a_box_that_is_no_orcas_leaves_the_proposal_on_the_other_channel_counted(world, name):
    world.propose(start_s=1, end_s=2, channel=2)
    world.draw(label=label_named(world, name))
    assert (Call.objects.of_orcas().without_twins().count(), Call.objects.annotated().without_twins().count()) == (1, 1)


def test_a_surer_humpback_leaves_the_orca_on_the_other_channel_counted(world):
    world.propose(channel=2, score=0.6), world.propose(score=0.99, label=label_named(world, "humpback"))
    assert Call.objects.of_orcas().without_twins().count() == 1


def test_proposals_come_and_go_when_a_labels_species_is_corrected(world):
    propose_three(world)
    label = world.draw(start_s=0, end_s=25, label=world.label()).label
    for species, count in (("humpback", 3), ("orca", 1)):
        run_pipeline()
        was, label.species = (label.species, label.ecotype), species
        label.save()
        pass_on_species(label, was, Label.objects.none())
        run_pipeline()
        assert Call.objects.of_orcas().count() == count


def test_looking_again_at_calls_that_are_right_changes_nothing(world):
    propose_three(world), world.draw(label=world.label())
    count = ChangeCounter.objects.get().count
    rebuild_derived(Recording.objects.all())
    run_pipeline()
    assert (ChangeCounter.objects.get().count, PendingChange.objects.count()) == (count, 0)
