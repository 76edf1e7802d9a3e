import csv
import io
from datetime import UTC, datetime
from xml.etree import ElementTree

from PIL import Image

from annotations.core.figures import JournalFigure
from tests.pages.archive import tape, visit


def texts(svg):
    return [each.text for each in ElementTree.fromstring(svg).iter("{http://www.w3.org/2000/svg}text")]


def test_a_long_title_wraps_and_simulated_sound_says_so_with_none():
    title = "WWWW " * 40 + "M" * 100 + "\x07"
    figure = JournalFigure("x", title, lambda figure: figure.subplots(), list, (4, 3), simulated=True)
    picture = Image.open(io.BytesIO(figure.picture("png"))).convert("L")
    assert picture.crop((picture.width - 5, 0, picture.width, picture.height // 3)).getextrema() == (255, 255)
    assert "".join(texts(figure.picture("svg"))).count("W") == 160
    assert [text for text in texts(figure.picture("svg", titled=False)) if text[0].isalpha()] == ["Simulated"]


def test_statistics_download_with_whole_years_and_counts(world):
    for name in ("sound", "annotations", "types"):
        assert visit(world, "statistics-file", name, "svg").content
    for year in (1987, 2024):
        world.draw(tape(world, start=datetime(year, 7, 1, tzinfo=UTC)), label=world.label("N4"))
    drawn = texts(visit(world, "statistics-file", "annotations", "svg", titled="no").content)
    assert {"0", "1", "1990", "2020"} <= set(drawn)
    assert not any("." in text or "by year" in text for text in drawn)
    assert "N4" in texts(visit(world, "statistics-file", "types", "svg").content)
    (row,) = csv.DictReader(io.StringIO(visit(world, "statistics-file", "types", "csv").getvalue().decode("utf-8-sig")))
    assert [row[name] for name in ("type", "calls", "1987", "2024")] == ["N4", "2", "1", "1"]


def test_a_spectrogram_downloads_as_its_numbers_and_without_its_caption(world):
    asked = {"start": 1, "end": 2}
    table = visit(world, "recording-figure-csv", world.recording.pk, **asked).getvalue().decode("utf-8-sig")
    headings, *rows = csv.reader(io.StringIO(table))
    assert (headings[:3], rows[0][1]) == (["time_s", "unit", "0.0"], "dBFS/Hz")
    assert 1 < float(rows[0][0]) < float(rows[-1][0]) < 2
    power = [10 ** (float(cell) / 10) for row in rows for cell in row[4:-2]]
    assert 0.9 < sum(power) / len(power) / (0.05**2 / 4000) < 1.1
    captions = (visit(world, "recording-figure-svg", world.recording.pk, **asked, titled=x) for x in ("yes", "no"))
    assert ["Hann window" in " ".join(texts(each.content)) for each in captions] == [True, False]
