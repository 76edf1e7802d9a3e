"""What a page must say before a step whose effect would surprise."""

import numpy as np
import soundfile

from annotations.calls.models import Call, Exemplar
from annotations.people.models import Level
from tests.world import SECRET


def test_closing_an_account_says_which_releases_keep_the_name(world, command, tmp_path):
    world.change(world.annotation, status="verified")
    assert command("release", "First", tmp_path / "first.zip", "--licence", "CC0")[0] == 0
    named, other = (world.client(Level.ANNOTATOR, name).get("/account/close/").text for name in ("annotator", "anno"))
    assert ("Your name stays in 1 release" in named, "First" in named, "stays in" in other) == (True, True, False)


def test_a_catalogs_hidden_exemplars_are_counted_and_can_be_published_as_clips(world, work):
    admin, url = world.client(Level.ADMIN), f"/catalogs/{world.catalog.pk}/"
    box = world.change(world.annotation, status="verified", low_hz=300, high_hz=900, pods=["A30"])
    Exemplar.objects.create(box=box, label=box.label)
    world.collection.catalogs.add(world.catalog)
    for each in (world.collection, world.catalog):
        each.private = True
        each.save()
    assert "1 exemplar in private recordings would stay hidden" in admin.get(url).text
    admin.post(f"{url}publish/", {"sure": "on"}, format="multipart")
    assert "cannot see or hear 1 of its exemplars" in admin.get(url).text
    assert "There is no exemplar" in world.client().get(url).text
    for level in (Level.EXPERT, Level.ADMIN, Level.ADMIN):
        world.client(level).post(f"{url}publish-clips/", {"clips": box.call_id}, format="multipart")
        work(task="exchange.publish_clips")
        assert Call.objects.on_show().get().recording.collection.private == (level == Level.EXPERT)
    clip = Call.objects.on_show().get()
    assert (clip.label, clip.band, clip.lead.pod_names, clip.recording.starts_at) == (
        box.label,
        (300, 900),
        ["A30"],
        None,
    )
    assert np.array_equal(soundfile.read(clip.recording.file)[0], soundfile.read(box.recording.file)[0][8000:16000])
    public = world.client().get(url).text + world.client().get(clip.get_absolute_url()).text
    assert ("There is no exemplar" in public, SECRET in public) == (False, False)
