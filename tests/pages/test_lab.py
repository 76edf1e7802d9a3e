"""A lab's name, logo and words."""

import io
import re

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from PIL import ExifTags, Image

from annotations.pages.lab.logo import logo_as_png
from annotations.pages.models import Lab
from annotations.people.models import Level
from annotations.vocabulary.models import Pod
from tests.pages.archive import visit, words


def picture(size=(1200, 300), kind="JPEG", mode="RGB"):
    Image.new(mode, size).save(written := io.BytesIO(), kind)
    return written.getvalue()


def save(world, logo=None, **fields):
    """As a page that was opened before anything was set sends it."""
    files = {"logo": SimpleUploadedFile("logo.png", logo)} if logo else {}
    return world.client(Level.ADMIN).post("/lab/", fields | files, format="multipart")


def test_every_page_has_the_labs_name_and_logo_and_the_front_page_its_words(world):
    assert save(world, picture(), name="<i>Strait</i> Lab", about="See https://lab.example.org").status_code == 302
    page = visit(world, "statistics").text
    assert page.count("&lt;i&gt;Strait&lt;/i&gt; Lab") == 2
    logo = world.client(Level.PUBLIC).get(address := re.search(r"/lab/logo-\w+\.png", page)[0])
    shown = Image.open(io.BytesIO(logo.content))
    assert (shown.format, shown.size) == ("PNG", (480, 120))
    assert 'href="https://lab.example.org"' in visit(world, "home").text
    save(world, remove_logo="on")
    assert world.client(Level.PUBLIC).get(address).status_code == 404
    assert "/lab/logo" not in visit(world, "statistics").text


def test_two_admins_keep_each_others_changes(world):
    (pod,) = Pod.objects.named("J")
    save(world, name="Strait Lab", about="", **{f"pod_{pod.pk}": "Seen most often."})
    save(world, name="", about="We listen.", **{f"pod_{pod.pk}": ""})
    assert list(Lab.objects.values_list("name", "about")) == [("Strait Lab", "We listen.")]
    assert "J Seen most often." in words(visit(world, "home"))


def test_pods_are_offered_before_any_number_of_matrilines(world):
    Pod.objects.named([*(f"A{number}" for number in range(250)), "J"])
    assert visit(world, "lab", level=Level.ADMIN).context["form"].pod_fields()[0].label == "J"


def as_shown(image, kind, **options):
    image.save(file := io.BytesIO(), kind, **options)
    return Image.open(io.BytesIO(logo_as_png(file, file.tell())))


@pytest.mark.parametrize(
    ("mode", "kind", "colour", "shown"),
    [
        ("I;16", "PNG", 64 * 257, (64, 64, 64, 255)),
        ("CMYK", "JPEG", (0, 255, 255, 0), (255, 0, 0, 255)),
        ("RGBA", "PNG", (255, 0, 0, 128), (255, 0, 0, 128)),
    ],
)
def test_a_logo_keeps_its_colour(mode, kind, colour, shown):
    assert as_shown(Image.new(mode, (8, 8), colour), kind).getpixel((4, 4)) == pytest.approx(shown, abs=2)


def test_a_logo_is_turned_upright_though_another_of_its_tags_is_malformed():
    exif = Image.Exif()
    exif.update({ExifTags.Base.Orientation: 6, ExifTags.Base.Make: "Camera"})
    # The maker's name, which is text, becomes the image's width.
    malformed = exif.tobytes().replace(b"\x01\x0f\x00\x02", b"\x01\x00\x00\x02")
    assert as_shown(Image.new("RGB", (40, 20)), "JPEG", exif=malformed).size == (20, 40)


@pytest.mark.parametrize(
    ("logo", "cause"),
    [
        (b"<svg onload='alert(1)'/>", "of another kind"),
        (picture(kind="PNG")[:-200], "damaged"),
        (picture((6000, 6000), "PNG", "1"), "too many pixels"),
    ],
    ids=["svg", "cut", "huge"],
)
def test_a_bad_logo_is_refused_with_its_cause_and_what_was_typed_is_kept(world, logo, cause):
    page = save(world, logo, name="Strait Lab")
    assert cause in page.text
    assert 'value="Strait Lab"' in page.text
    assert not Lab.objects.exists()
