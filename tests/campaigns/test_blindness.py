import re

import pytest
from django.urls import reverse

from annotations.calls.models import Call, Exemplar
from annotations.campaigns.models import Campaign
from annotations.exchange.importing.plan import Choices, Plan
from annotations.exchange.importing.storage import HasProblems, import_rows
from annotations.exchange.models import Batch
from annotations.game.models import wants_a_type
from annotations.jobs.models import stand_in
from annotations.people.models import Level
from annotations.vocabulary.models import Pod
from tests.campaigns.conftest import settle
from tests.rights.test_every_endpoint import CASES, send

TOKEN = re.compile(
    r'<updated>[^<]*|name="csrfmiddlewaretoken" value="\w+"|\d+.(second|minute)s? ago|X-CSRFTOKEN"\] = "\w+"|\bnow\b'
)
LEFT_OUT = {"status", "schema", "api-docs", "game-practice", "game-drill"}
"""These are about the site itself, or deal catalog calls at random."""


def work_on(world, name, proposals, level=Level.ANNOTATOR):
    """All that a person can do to a recording, through the API."""
    client, tape = world.client(level, name), world.recording.pk
    Pod.objects.named(["ZZPOD"])
    said = {"label": world.label("N9").pk, "pods": ["ZZPOD"], "note": "zznote"}
    verdict = {"status": "verified"} if level == Level.EXPERT else {}
    replies = [
        client.post("/api/annotations/", {"recording": tape, "start_s": 1, "end_s": 2, **said, **verdict}),
        client.post(f"/api/proposals/{proposals[0].uuid}/accept/", {**said, "call_status": "proposed"}),
        client.post(f"/api/proposals/{proposals[1].uuid}/dismiss/", {"comment": "zzcomment"}),
        client.post("/api/comments/", {"call": proposals[0].uuid, "text": "@annotator @admin zzcomment"}),
        client.post("/api/notes/", {"recording": tape, "text": "zznote"}),
        client.post("/api/stretches/", {"recording": tape, "start_s": 0, "end_s": 4}),
        client.get(f"/api/recordings/{tape}/changes/", {"start": 1, "end": 2}),
        gone := client.post("/api/annotations/", {"recording": tape, "start_s": 0.2, "end_s": 0.4}),
    ]
    replies.append(client.delete(f"/api/annotations/{gone.json()['id']}/?version=1"))
    assert [reply.status_code < 300 for reply in replies] == [True] * len(replies)
    settle()
    return replies[0].json()["id"]


@pytest.fixture
def proposals(world):
    return [world.propose(start_s=2.2, end_s=2.6), world.propose(start_s=0.5, end_s=0.9)]


def test_no_address_answers_differently_once_the_others_have_worked(world, start, proposals):
    """The rights matrix's every GET as a participant or whoever else may, and the likeliest leaks as others too."""
    assert all([world.annotation, world.label("N9"), world.user(Level.EXPERT, "zzexpert"), world.user(Level.ADMIN)])
    asked = [(case, case.args(world)) for case in CASES if case.method == "get" and case.name not in LEFT_OUT]
    for case, _ in asked:
        case.data(world)
    start("annotator", "zzrival")
    urls = [f"/api/recordings/{world.recording.pk}/changes/?proposals=true&since={since}" for since in (0, 1)]
    urls += [
        f"/api/{path}"
        for x in proposals
        for path in (f"proposals/{x.uuid}/", f"annotations/{x.uuid}/history/", f"comments/?call={x.uuid}")
    ]
    urls += ["/api/exports/csv/?boxes=true&proposals=true", "/calls/?author=zzrival", "/api/annotations/?pod=zzpod"]
    urls += ["/recordings/?q=zznote"]

    def answers():
        found = {}
        for number, (case, args) in enumerate(asked):
            found[str(case), number] = send(world, case, args, max(case.level, Level.ANNOTATOR))[1]
        for level in (Level.PUBLIC, Level.ANNOTATOR, Level.ADMIN):
            found |= {(url, level): world.client(level).get(url).getvalue().decode() for url in urls}
        return {key: TOKEN.sub("", text) for key, text in found.items()}

    before = answers()
    theirs = [work_on(world, "zzrival", proposals), work_on(world, "zzexpert", proposals, Level.EXPERT)]
    after = answers()
    assert [key for key in before if before[key] != after[key]] == []
    for uuid in theirs:
        for name in ("annotation-detail", "annotation-history", "annotation-analysis", "contour"):
            assert world.client(Level.ADMIN).get(reverse(name, args=[uuid])).status_code == 404
    assert not Call.objects.filter(wants_a_type())


def test_a_drill_deals_no_hidden_call(world, start):
    for start_s, name in enumerate(["N4", "N4", "N9"]):
        world.change(world.draw(start_s=start_s, end_s=start_s + 0.5, label=world.label(name)), status="verified")
    url = f"/api/game/drill/?type={world.label('N4').pk}&type={world.label('N9').pk}"
    assert world.client().get(url).status_code == 200
    start("ada", "ben")
    assert world.client().get(url).status_code == 400


def test_each_sees_their_own_work_and_open_pages_catch_up_on_opening(
    world, start, open_it, proposals, command, tmp_path
):
    campaign, feed = start("ada", "ben"), f"/api/recordings/{world.recording.pk}/changes/?proposals=true"
    own = [work_on(world, name, proposals) for name in ("ada", "ben")]
    news = world.client(Level.ANNOTATOR, "ada").get(feed).json()
    assert [(box["author"], box["call_status"]) for box in news["annotations"]] == [("ada", "sealed")] * 2
    assert [len(news[name]) for name in ("proposals", "notes", "stretches", "people")] == [1, 1, 1, 0]
    (tmp_path / "more.csv").write_text(f"file,start,end\n{world.recording.name},1,2\n")
    assert "blind campaign" in command("import_annotations", tmp_path / "more.csv")[2][0]

    open_it(campaign)
    news = world.client(Level.ANNOTATOR, "ada").get(f"{feed}&since={news['cursor']}").json()
    calls = {box["id"]: box["call"] for box in news["annotations"]}
    assert (calls[own[0]] == calls[own[1]], Call.objects.annotated().count()) == (True, 2)
    assert sorted(each["state"] for each in news["proposals"]) == ["accepted", "dismissed"]
    assert [len(news[name]) for name in ("notes", "stretches")] == [2, 2]


def test_earlier_work_is_hidden_knowingly_and_comes_back_as_it_was(world, start, open_it, proposals):
    expert = world.client(Level.EXPERT)
    verified = world.change(world.annotation, status="verified")
    Exemplar.objects.create(box=verified, label=verified.label)
    far = world.draw(by=world.user(Level.ANNOTATOR, "cyd"), start_s=3.2, end_s=3.9)
    assert (
        expert.post(f"/api/annotations/{far.uuid}/regroup/", {"version": 1, "into": verified.uuid}).status_code == 200
    )
    tight = expert.post(f"/api/proposals/{proposals[0].uuid}/accept/", {"start_s": 2.55, "end_s": 2.9})
    assert (tight.status_code, expert.post(f"/api/proposals/{proposals[1].uuid}/dismiss/").status_code) == (201, 200)

    def calls():
        present = Call.objects.exclude(status="gone").order_by("start_s")
        return [(call.status, call.label, {box.pk for box in call.boxes.all()}) for call in present]

    before = calls()
    form = {"name": "Test", "blind": "on", "people": [world.user(Level.EXPERT).pk], "overlap": 0, "readers": 2}
    assert expert.post(f"/collections/{world.collection.pk}/campaign/", form, format="multipart").context["hidden"] == 2
    campaign = start("ada", "ben")
    assert [status for status, *_ in calls()] == ["proposed", "sealed", "proposed", "sealed"]
    assert (Call.objects.references().count(), Exemplar.objects.on_show().count()) == (0, 0)
    assert world.client().get("/api/annotations/").json()["results"] == []
    open_it(campaign)
    assert (calls(), Exemplar.objects.on_show().count()) == (before, 1)


def test_a_campaign_that_starts_during_an_import_leaves_none_of_it_behind(world, start, tmp_path):
    (path := tmp_path / "more.csv").write_text(f"file,start,end\n{world.recording.name},1,2\n")
    plan = Plan(path, path.name, Choices(), None)
    with pytest.raises(HasProblems):
        import_rows(
            Batch(), plan, stand_in(lambda _: Campaign.objects.exists() or start("a", "b")), good_rows_only=False
        )
    assert not Call.objects.exists()
