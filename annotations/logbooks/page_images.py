"""Making a JPEG of each page of a scanned file. Nothing else of the file is ever served.

A PDF is a program of sorts, and can hang or crash its reader. So it is read in a process of its own, which runs this
module and needs no Django.
"""

import io
import subprocess
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from PIL import Image, UnidentifiedImageError

from annotations.core.errors import Refused
from annotations.core.pictures import DAMAGE, as_seen

LARGEST_FILE = 200 * 2**20
MOST_PAGES = 500
MOST_PIXELS = 80_000_000
"""A3 at 600 dots per inch."""
LONGEST_SIDE = 5000
PDF_DOTS_PER_INCH = 300
PDF_COUNTED_WITHIN_S, PDF_PAGE_WITHIN_S = 10, 60
FORMATS = ["JPEG", "PNG", "TIFF"]
LIMITS = (
    f"JPEG, PNG, TIFF or PDF, each of up to {LARGEST_FILE // 2**20} MB and {MOST_PAGES} pages, "
    f"with up to {MOST_PIXELS // 10**6} million pixels on a page."
)
TOO_MANY_PIXELS = f"a page has more than {MOST_PIXELS // 10**6} million pixels; scan it at a lower resolution"
_REFUSED = 3


def count_pages(path: Path) -> int:
    """How many pages a file has. It reads only headers, and refuses a file that is over a limit."""
    count = int(_ask_pdf_reader(path, PDF_COUNTED_WITHIN_S)) if _is_pdf(path) else _count_images(path)
    if count > MOST_PAGES:
        raise Refused(f"it has more than {MOST_PAGES} pages; split it")
    return count


def page_as_jpeg(path: Path, number: int) -> bytes:
    """One page, counted from 1: upright, at most `LONGEST_SIDE` across, and without the file's metadata."""
    if _is_pdf(path):
        return _ask_pdf_reader(path, PDF_PAGE_WITHIN_S, str(number))
    with _opened(path) as image:
        image.seek(number - 1)
        return _jpeg(as_seen(image))


def thumbnail(path: Path, side: int) -> bytes:
    with Image.open(path, formats=["JPEG"]) as image:
        image.thumbnail((side, side))
        return _jpeg(image)


def _is_pdf(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(1024).lstrip(b"\xef\xbb\xbf \r\n").startswith(b"%PDF-")


@contextmanager
def _opened(path: Path) -> Iterator[Image.Image]:
    with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
        try:
            yield Image.open(file, formats=FORMATS)
        except Image.DecompressionBombError as error:
            raise Refused(TOO_MANY_PIXELS) from error
        except UnidentifiedImageError as error:
            raise Refused("it is not a JPEG, PNG, TIFF or PDF; save it as one of those") from error
        except DAMAGE as error:
            raise Refused("it is damaged, or was cut short") from error


def _count_images(path: Path) -> int:
    """Only a TIFF has pages. A JPEG's other frames are previews, and a PNG's an animation."""
    with _opened(path) as image:
        for count in range(1, MOST_PAGES + 2):
            if image.width * image.height > MOST_PIXELS:
                raise Refused(TOO_MANY_PIXELS)
            if image.format != "TIFF":
                break
            try:
                image.seek(count)
            except EOFError:
                break
        return count


def _jpeg(image: Image.Image) -> bytes:
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    image = image.convert("L" if image.mode in ("1", "L", "I", "F") else "RGB")
    image.thumbnail((LONGEST_SIDE, LONGEST_SIDE), Image.Resampling.LANCZOS)
    image.info.clear()
    image.save(written := io.BytesIO(), "JPEG", quality=88)
    return written.getvalue()


def _ask_pdf_reader(path: Path, within_s: float, *page: str) -> bytes:
    command = [sys.executable, "-m", __name__, str(path.resolve()), *page]
    try:
        done = subprocess.run(command, capture_output=True, timeout=within_s, cwd=Path(__file__).parents[2])
    except subprocess.TimeoutExpired as error:
        raise Refused(f"it could not be read within {within_s} s; save its pages as images") from error
    if done.returncode:
        raise Refused(done.stdout.decode() if done.returncode == _REFUSED else "it is damaged, or needs a password")
    return done.stdout


def _read_pdf(path: str, number: str = "") -> bytes:
    """A page as a JPEG or, with no number, the count of pages."""
    import pypdfium2

    document = pypdfium2.PdfDocument(path)
    if not number:
        return str(len(document)).encode()
    page = document[int(number) - 1]
    for picture in page.get_objects([pypdfium2.raw.FPDF_PAGEOBJ_IMAGE]):
        width, height = picture.get_px_size()
        if width * height > MOST_PIXELS:
            raise Refused(TOO_MANY_PIXELS)
    return _jpeg(page.render(min(PDF_DOTS_PER_INCH / 72, LONGEST_SIDE / max(page.get_size()))).to_pil())


if __name__ == "__main__":
    try:
        sys.stdout.buffer.write(_read_pdf(*sys.argv[1:]))
    except Refused as refusal:
        sys.stdout.write(str(refusal))
        sys.exit(_REFUSED)
