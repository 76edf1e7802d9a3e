import io
import os

import numpy as np
import pytest
from django.urls import reverse
from PIL import Image

from annotations.logbooks import page_images
from annotations.logbooks.attachments import attach, detach
from annotations.logbooks.models import PageLink, ScannedPage
from annotations.logbooks.storage import remove_unused_images
from annotations.logbooks.tapes import TapeFinder
from annotations.people.models import Level
from annotations.recordings.curation.moves import move_recording
from annotations.recordings.models import Recording
from tests.logbooks.scans import scanned, upload
from tests.pages.archive import collection, tape, visit, words
from tests.world import run_waiting_jobs


def added(world, name, data, **options):
    assert upload(world, name, data, **options).status_code == 202
    run_waiting_jobs(task="logbooks.add_pages")
    return list(ScannedPage.objects.filter(name=name))


def image_of(world, page, level=Level.PUBLIC):
    reply = world.client(level).get(reverse("scanned-page-image", args=[page.pk]))
    if reply.status_code == 404:
        return None
    assert (reply["Content-Type"], reply["X-Content-Type-Options"]) == ("image/jpeg", "nosniff")
    return Image.open(io.BytesIO(b"".join(reply)), formats=["JPEG"])


def side(world, number, letter, year=1987, **fields):
    return tape(world, f"{number}{letter}.wav", tape=str(number), side=letter, year=year, **fields)


@pytest.mark.parametrize(("form", "count"), [("JPEG", 1), ("PNG", 1), ("TIFF", 3), ("PDF", 2)])
def test_each_page_becomes_a_jpeg_in_order_and_only_once(world, form, count):
    data = scanned(form, count)
    pages = added(world, "log", data)
    greys = [np.mean(image_of(world, page)) for page in pages]
    assert greys == pytest.approx([240, 180, 120][:count], abs=4)
    assert added(world, "log", data) == pages


def test_a_page_is_upright_readable_and_keeps_nothing_else_of_its_file(world):
    exif = Image.Exif()
    exif[0x0112], exif[0x013B] = 6, "The photographer"
    (photo,) = added(world, "a.jpg", scanned("JPEG", exif=exif, comment="<script>") + b"<script>")
    assert image_of(world, photo).size == (80, 60)
    assert not any(text in photo.file.read_bytes() for text in (b"script", b"photographer"))
    Image.fromarray(np.full((8, 8), 128 * 257, np.uint16)).save(deep := io.BytesIO(), "TIFF")
    Image.new("RGBA", (8, 8)).save(clear := io.BytesIO(), "PNG")
    fax = scanned("TIFF", mode="1", compression="group4")
    for name, data, grey in (("16", deep.getvalue(), 128), ("clear", clear.getvalue(), 255), ("fax", fax, 240)):
        assert np.mean(image_of(world, added(world, name, data)[0])) == pytest.approx(grey, abs=6)


def test_a_file_over_a_limit_or_of_another_kind_is_refused_at_once(world, home, monkeypatch):
    monkeypatch.setattr(page_images, "MOST_PIXELS", 10_000)
    monkeypatch.setattr(page_images, "MOST_PAGES", 2)
    for data, cause in (
        (scanned("PNG", size=(101, 100)), "pixels"),
        (scanned("TIFF", 3), "more than 2 pages"),
        (scanned("PDF", 3), "more than 2 pages"),
        (b"<svg xmlns='http://www.w3.org/2000/svg'/>", "not a JPEG"),
        (b"%PDF-1.4 and no more", "damaged"),
    ):
        reply = upload(world, "log.png", data)
        assert (reply.status_code, reply.data["detail"][:9], cause in reply.data["detail"]) == (400, "log.png: ", True)
    assert not list(home.glob("incoming/*"))


def test_a_file_that_was_cut_short_adds_no_page_and_says_so(world, work):
    Image.effect_noise((200, 200), 50).save(noise := io.BytesIO(), "PNG")
    upload(world, "log.png", noise.getvalue()[:9000])
    work(allow_failure=True)
    assert "log.png: it is damaged" in words(visit(world, "scanned-pages", world.collection.pk, level=Level.EXPERT))
    assert not ScannedPage.objects.exists()


def test_a_name_offers_one_tape_or_none(world):
    a, b, _, other = side(world, 12, "A"), side(world, 12, "B"), side(world, 12, "A", 1988), side(world, 7, "A")
    finder = TapeFinder(Recording.objects.all())
    offers = {
        **dict.fromkeys(("1987_12A_p2", "Tape 012 side a 1987", "1987-12a (3)", "log_1987_T12A_001"), (a.pk,)),
        **dict.fromkeys(("1987 tape 12", "tape12-1987-page3"), (a.pk, b.pk)),
        **dict.fromkeys(("7A", "log 7", "tape7_2"), (other.pk,)),
        **dict.fromkeys(("12A", "1990 7A", "IMG_0007", "scan 7", "7A-12B", "1987-08-12", "cover"), ()),
    }
    assert {name: tuple(each.pk for each in finder.offered_for(name)) for name in offers} == offers


def test_pages_attach_as_offered_or_to_a_segment(world):
    a, b, expert = side(world, 12, "A"), side(world, 12, "B"), world.client(Level.EXPERT)
    (named,), (cover,) = added(world, "12A.png", scanned("PNG")), added(world, "cover.jpg", scanned("JPEG"))
    assert "Attach 1 as offered" in words(visit(world, "scanned-pages", world.collection.pk, level=Level.EXPERT))
    for _ in range(2):
        expert.post(reverse("attach-offered-pages", args=[world.collection.pk]), {"all": cover.pk}, "multipart")
        expert.post(reverse("edit-scanned-page", args=[cover.pk]), {"tape": "12b", "at": "14:30"}, "multipart")
    assert set(PageLink.objects.values_list("page", "recording", "at_s")) == {
        (named.pk, a.pk, None),
        (cover.pk, b.pk, 870),
    }
    assert [each["id"] for each in visit(world, "recording-pages", b.pk).data] == [cover.pk]
    refused = expert.post(reverse("edit-scanned-page", args=[cover.pk]), {"tape": "12B", "at": "99:00"}, "multipart")
    assert "outside 12B.wav" in words(refused)


def test_a_page_is_as_private_as_the_most_private_of_its_tapes(world):
    a, b, vault = side(world, 12, "A"), side(world, 12, "B"), collection("Vault", private=True)
    (page,) = added(world, "12.png", scanned("PNG"))
    attach(page, a.pk)
    attach(page, b.pk)
    move_recording(a.pk, world.collection, vault)
    assert (image_of(world, page), visit(world, "recording-pages", b.pk).data) == (None, [])
    assert "12.png" not in words(visit(world, "scanned-pages", world.collection.pk))
    assert image_of(world, page, Level.ADMIN)
    move_recording(a.pk, vault, world.collection)
    assert image_of(world, page)
    move_recording(a.pk, world.collection, vault)
    detach(page.links.get(recording=a))
    assert image_of(world, page) is None


def test_a_deleted_page_is_gone_at_once_and_its_image_later(world):
    (kept,), (page,) = added(world, "a", scanned("PNG", size=(9, 9))), added(world, "b", scanned("PNG"))
    world.client(Level.EXPERT).post(reverse("edit-scanned-page", args=[page.pk]), {"delete": ""}, "multipart")
    remove_unused_images()
    assert (image_of(world, page), page.file.exists()) == (None, True)
    for each in (kept, page):
        os.utime(each.file, (0, 0))
    remove_unused_images()
    assert (kept.file.exists(), page.file.exists()) == (True, False)
