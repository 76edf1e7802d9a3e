import re

from playwright.sync_api import expect

from analysis.audio.reading import write_clip
from tests.browser.accessibility import assert_accessible
from tests.browser.annotator import AnnotatorPage, Tape
from tests.running import wait_for
from tests.simulated import scene


def test_an_annotator_works_across_three_files_as_on_one_tape(site, open_page, tmp_path):
    sound = scene(5, duration_s=90).clip
    paths = [tmp_path / f"run_20250618T23{time}Z.wav" for time in ("0000", "0030", "0100")]
    for place, path in enumerate(paths):
        write_clip(path, sound.between(30 * place, 30 * place + 30))
    first, second, third = (Tape(site, row["id"], None) for row in site.json("ingest", *paths, "--collection", "Run"))
    page = open_page(site, f"{second.path}?start=-3&end=3", "annotator")
    annotator = AnnotatorPage(page)
    annotator.ask("annotator.settings.show({ proposal_threshold: 2 })")

    def bounds(tape):
        annotator.saved()
        return [[round(box[edge], 1) for edge in ("start_s", "end_s")] for box in tape.annotations()]

    def is_open(tape):
        expect(page).to_have_url(re.compile(re.escape(tape.path)))

    annotator.draw(-1, 1)
    is_open(first)
    assert (bounds(first), annotator.view["start_s"]) == ([[29, 31]], 27)
    annotator.type_label("orca")
    page.get_by_role("heading", name="Levels").click()
    expect(page.locator("#levels")).to_contain_text("dBFS")
    with page.expect_download() as download:
        page.get_by_role("link", name="This call's figure as SVG").click()
    assert f"Runs on into {paths[1].name}" in download.value.path().read_text()
    assert_accessible(page)

    annotator.drag((29, 4000), (30.5, 4000))
    is_open(second)
    assert (bounds(first), bounds(second)) == ([], [[0.5, 1]])
    assert second.annotations()[0]["label_name"]
    history = site.api("GET", f"/api/annotations/{second.annotations()[0]['id']}/history/").json()
    assert [each["action"] for each in history] == ["changed", "changed", "drawn"]
    annotator.press("Control+z")
    is_open(first)
    assert (bounds(first), bounds(second)) == ([[29, 31]], [])

    annotator.press("Escape", *["Shift+ArrowRight"] * 2)
    is_open(second)
    expect(page.get_by_role("heading", level=1)).to_have_text(paths[1].name)
    annotator.press("Home")
    annotator.painted()
    annotator.click(0.5, 4000)
    expect(page.locator("#call-end_s")).to_have_value(re.compile(r"0:3(1\.0|0\.9)"))

    annotator.press("Escape", "Shift+T")
    page.get_by_label("Date and time").fill("2025-06-18T23:00:59")
    annotator.press("Enter")
    expect(page.locator("#position")).to_have_text("0:29.00")
    annotator.press("Space")
    is_open(third)
    wait_for(lambda: 0.2 < annotator.ask("annotator.player.position_s") < 20)
    annotator.press("Space", "Control+z", "Control+z")
    assert bounds(first) == []
