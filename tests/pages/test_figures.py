import csv
import io
from datetime import UTC, datetime
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image

from annotations.core.figures import JournalFigure
from annotations.matching.models import Trace
from annotations.people.models import Level
from annotations.recordings.curation.corrections import name_stations
from annotations.recordings.models import Deployment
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
    (row,) = table_of(visit(world, "statistics-file", "types", "csv"))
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


def table_of(reply):
    return list(csv.DictReader(io.StringIO(reply.getvalue().decode("utf-8-sig"))))


def test_a_types_overlaid_contours_download_each_from_its_start(world):
    call = world.draw(by=world.user(Level.EXPERT), label=world.label("N4"), status="verified").call
    Trace.objects.create(call=call, key=call.key, low=[[1.2, 700], [1.22, 900]], high=[[1.5, 6000]])
    rows = table_of(visit(world, "call-type-file", call.label_id, "csv"))
    points = [(row["voice"], float(row["time_s"]), float(row["frequency_hz"])) for row in rows]
    assert points == [("low", 0, 700), ("low", 0.02, 900), ("high", 0.3, 6000)]
    assert "1 verified call of N4" in " ".join(texts(visit(world, "call-type-file", call.label_id, "svg").content))


def test_a_long_term_spectrogram_downloads_at_the_level_of_its_sound(world, work):
    for day in ("0110", "0520"):
        name_stations(world.add_recording(name=f"2024{day}T120000Z.wav"), ["Lime Kiln"])
    work()
    Deployment.objects.update(sensitivity_db=170)
    pk, minute = Deployment.objects.get().pk, {"from": "2024-05-20T12:00:00Z", "to": "2024-05-20T12:01:00Z"}
    for view, recorded_s in (({}, 8), (minute, 4)):
        rows = table_of(visit(world, "timeline-file", pk, "csv", **view))
        assert sum(float(row["recorded_s"]) for row in rows) == pytest.approx(recorded_s, abs=0.1)
        power = [10 ** (float(cell) / 10) for row in rows for cell in list(row.values())[10:-10]]
        assert 10 * np.log10(np.mean(power)) == pytest.approx(170 + 10 * np.log10(0.05**2 / 4000), abs=0.7)
    assert {"Feb 2024", "Mar", "Apr", "May"} <= set(texts(visit(world, "timeline-file", pk, "svg").content))
    assert visit(world, "timeline-file", pk, "png", **{"from": "2020-01-01", "to": "2020-01-02"}).content
