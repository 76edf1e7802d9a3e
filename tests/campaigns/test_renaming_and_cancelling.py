import pytest

from annotations.calls.models import Call, is_blinded
from annotations.campaigns.blinding import resume_settling
from annotations.campaigns.models import Assignment, Campaign
from annotations.jobs.models import Job
from annotations.people.models import Level
from annotations.review.models import CampaignCall
from tests.campaigns.conftest import settle
from tests.pages.archive import words


@pytest.fixture
def send(world):
    """Sends one of a campaign's forms as a browser would, and returns the words of the page that follows."""

    def send(campaign, action, **fields):
        page = campaign.get_absolute_url()
        headers = {"Referer": f"http://testserver{page}", "Accept": "text/html"}
        reply = world.client(Level.EXPERT).post(f"{page}{action}/", fields, "multipart", headers=headers, follow=True)
        assert reply.status_code == 200
        return words(reply)

    return send


def test_a_campaign_takes_a_new_name_unless_it_is_taken_or_somebody_has_just_renamed_it(world, start, send):
    world.add_recording()
    summer, _ = start("ada", "ben", blind=""), start("ada", "ben", name="Winter", blind="")
    seen = world.client(Level.EXPERT).get(summer.get_absolute_url()).context["rename"]["seen"].value()
    assert "has a campaign of this name" in send(summer, "rename", name=" Winter ", seen=seen)
    for _ in range(2):
        assert "Somebody has changed" not in send(summer, "rename", name="July", seen=seen)
    assert "Somebody has changed" in send(summer, "rename", name="August", seen=seen)
    assert sorted(Campaign.objects.values_list("name", flat=True)) == ["July", "Winter"]


def test_cancelling_a_blind_campaign_keeps_and_shows_the_work_and_frees_its_name_and_sound(world, start, send):
    world.recording.refresh_from_db()
    campaign, ada = start("ada", "ben"), world.client(Level.ANNOTATOR, "ada")
    world.draw(by=world.user(Level.ANNOTATOR, "ada"), label=world.label())
    assert not Call.objects.visible_to(None).annotated().exists()
    for _ in range(2):
        assert "It was cancelled on" in send(campaign, "cancel", sure="on")
    settle()
    assert Call.objects.visible_to(None).annotated().count() == 1
    piece = Assignment.objects.get(person__username="ada")
    assert "It was cancelled on" in words(ada.post(f"/assignments/{piece.pk}/done/", follow=True))
    assert not ada.get("/").context["standings"]
    assert "Agreement" not in send(campaign, "open", sure="on")
    assert "no figures" in world.client(Level.EXPERT).get(f"/campaigns/{campaign.pk}/agreement/").text
    form = {"name": "Summer", "people": [piece.person_id], "overlap": 0, "readers": 2}
    world.client(Level.EXPERT).post(f"/collections/{world.collection.pk}/campaign/", form, "multipart")
    assert Campaign.objects.filter(name="Summer").count() == 2


def test_a_cancelled_campaign_leaves_the_review_queue_and_its_filter(world, start, send):
    world.draw()
    campaign = start("ada", "ben", blind="")
    assert "Review all its calls" in send(campaign, "rename", name="Summer")
    send(campaign, "cancel", sure="on")
    settle()
    assert not CampaignCall.objects.exists()
    assert not world.client(Level.EXPERT).get("/review/").context["campaigns"]


def test_a_campaign_that_has_been_opened_is_not_cancelled(world, start, open_it, send):
    world.add_recording()
    open_it(campaign := start("ada", "ben"))
    page = send(campaign, "cancel", sure="on")
    assert "It was not cancelled, since it has been opened." in page
    assert "Review all its calls" not in page
    assert not Campaign.objects.get().cancelled


def test_a_backup_made_before_the_recordings_were_opened_does_not_leave_them_blind(world, start, send):
    recording = world.add_recording()
    send(start("ada", "ben"), "cancel", sure="on")
    Job.objects.all().delete()
    assert is_blinded(recording)
    resume_settling()
    settle()
    assert not is_blinded(recording)
    resume_settling()
    assert not Job.objects.filter(task="campaigns.settle").unfinished().exists()
