"""Made-up scans."""

import io

from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse
from PIL import Image

from annotations.people.models import Level


def scanned(form, pages=1, size=(60, 80), mode="RGB", **options):
    """A file whose pages are ever darker."""
    first, *rest = (Image.new("L", size, 240 - 60 * (page % 4)).convert(mode) for page in range(pages))
    first.save(file := io.BytesIO(), form, **({"save_all": True, "append_images": rest} if rest else {}), **options)
    return file.getvalue()


def upload(world, name, data, collection=None, level=Level.EXPERT):
    url = reverse("scanned-page-upload", args=[(collection or world.collection).pk])
    return world.client(level).post(url, {"file": SimpleUploadedFile(name, data)}, format="multipart")
