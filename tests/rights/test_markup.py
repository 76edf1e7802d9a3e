"""Markup in every name and note that people can type, on every page."""

from django.urls import reverse

from annotations.calls.models import Exemplar, Note
from annotations.exchange.models import Batch
from annotations.people.models import Level, RightsRequest, Token, User
from annotations.recordings.curation.corrections import name_stations
from annotations.recordings.models import Collection, Recording
from annotations.vocabulary.models import Catalog, Label, Pod
from tests.rights.test_every_endpoint import CASES

MARKUP = "\"'><zz>"


def test_markup_stays_text_on_every_page(world):
    admin, client = world.user(Level.ADMIN), world.client(Level.ADMIN)
    call = world.change(world.annotation, status="verified", note=MARKUP, pods=["J"])
    world.draw(by=admin, label=world.label(), note=MARKUP, start_s=2.5, end_s=3)
    Exemplar.objects.create(box=call, label=call.label)
    Note.objects.create(recording=world.recording, author=admin, text=MARKUP)
    RightsRequest.objects.create(person=world.user(Level.ACCOUNT), level=Level.ANNOTATOR, message=MARKUP)
    Token.issue(admin, MARKUP)
    Batch.objects.create(name=MARKUP, author=admin)
    name_stations(world.recording, [MARKUP])
    pages = [(reverse(case.name, args=case.args(world)), case.data(world)) for case in CASES if case.method == "get"]
    for user in User.objects.all():
        User.objects.filter(pk=user.pk).update(username=f"{MARKUP}{user.pk}")
    for model in (Collection, Catalog):
        for row in model.objects.all():
            model.objects.filter(pk=row.pk).update(name=f"{MARKUP}{row.pk}", credit=MARKUP, licence=MARKUP)
    Pod.objects.filter(name="J").update(name=MARKUP)
    for model in (Label, Recording):
        model.objects.update(name=MARKUP)

    shown = 0
    for url, query in pages:
        reply = client.get(url, query)
        if "html" in reply.get("Content-Type", "") or "svg" in reply.get("Content-Type", ""):
            assert "<zz" not in reply.text, url
            assert "default-src 'self'" in reply["Content-Security-Policy"], url
            assert "unsafe" not in reply["Content-Security-Policy"], url
            shown += "&lt;zz" in reply.text
    assert shown > 20
