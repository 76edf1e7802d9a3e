"""The annotator as a person uses it, and tapes to use it on."""

from base64 import b64decode
from functools import cache
from io import BytesIO

import numpy as np
import soundfile
from PIL import Image
from playwright.sync_api import expect

from analysis.audio.reading import write_clip
from tests.running import wait_for
from tests.simulated import scene

MAIN_SCRIPT = 'script[src*="annotator/main"]'
BEEP = {"start_s": 44 * 60, "end_s": 44 * 60 + 1, "hz": 700}
USE_SIMULATED_CATALOG = """
collection = Collection.objects.get(name="Annotator tests")
collection.simulated = True
collection.save()
collection.catalogs.set(Catalog.objects.filter(simulated=True))
"""


class AnnotatorPage:
    def __init__(self, page):
        self.page = page
        page.locator(MAIN_SCRIPT).wait_for(state="attached")
        self.painted()

    def ask(self, expression):
        """Evaluate JavaScript in which `annotator` is the page's Annotator."""
        module = f"import(document.querySelector('{MAIN_SCRIPT}').src)"
        return self.page.evaluate(f"{module}.then(({{ annotator }}) => ({expression}))")

    def painted(self):
        """Wait until the view is at rest, with its tiles and its calls."""
        frame = "new Promise(requestAnimationFrame)"
        ready = "annotator.viewport.view === annotator.viewport.target && annotator.spectrogram.complete"
        wait_for(lambda: self.ask(f"{frame}.then(() => {ready} && annotator.store.loaded)"), 30)

    def saved(self):
        expect(self.page.locator("#save-status")).to_have_text("All saved")

    @property
    def view(self):
        self.painted()
        return self.ask("annotator.viewport.view")

    @property
    def rows(self):
        return self.page.locator("#calls tbody tr")

    @property
    def label(self):
        return self.page.get_by_role("combobox", name="Label", exact=True)

    @property
    def alerts(self):
        return self.page.locator("#alerts")

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def point(self, seconds, hertz):
        view, stage = self.ask("annotator.viewport.view"), self.page.locator("#stage").bounding_box()
        across = (seconds - view["start_s"]) / (view["end_s"] - view["start_s"])
        down = (view["high_hz"] - hertz) / (view["high_hz"] - view["low_hz"])
        return stage["x"] + across * stage["width"], stage["y"] + down * stage["height"]

    def click(self, seconds, hertz):
        self.page.mouse.click(*self.point(seconds, hertz))

    def drag(self, start, end):
        """Drag the mouse between two places, each in seconds and hertz."""
        start, end = self.point(*start), self.point(*end)
        self.page.mouse.move(*start)
        self.page.mouse.down()
        self.page.mouse.move(*end, steps=2)
        self.page.mouse.up()

    def draw(self, start_s, end_s, low_hz=200, high_hz=9000):
        self.drag((start_s, high_hz), (end_s, low_hz))

    def touch(self, *fingers):
        """Move fingers, each from one place in seconds and hertz to another."""
        starts, ends = ([self.point(*place) for place in places] for places in zip(*fingers, strict=True))
        screen = self.page.context.new_cdp_session(self.page)
        for kind, points in (("touchStart", starts), ("touchMove", ends), ("touchEnd", [])):
            touches = [{"x": x, "y": y, "id": index} for index, (x, y) in enumerate(points)]
            screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": touches})

    def type_label(self, text):
        self.press("l")
        self.page.keyboard.type(text)
        self.press("Enter")

    def brightness(self):
        """The green of the stage's pixels, from 0 to 1, as rows."""
        self.painted()
        address = self.page.locator("#stage").evaluate("stage => stage.toDataURL()")
        return np.asarray(Image.open(BytesIO(b64decode(address.split(",")[1]))).getchannel("G")) / 255


class Tape:
    """A recording that one test has to itself."""

    def __init__(self, site, id, calls):
        self.site, self.id, self.calls = site, id, calls
        self.path = f"/recordings/{id}/"

    def annotations(self):
        found = self.site.api("GET", f"/api/annotations/?recording={self.id}").json()["results"]
        return sorted(found, key=lambda annotation: annotation["start_s"])

    def add(self, name, **fields):
        answer = self.site.api("POST", "/api/annotations/", {"recording": self.id, "channel": 1, **fields}, name)
        assert answer.status_code == 201, answer.text
        return answer.json()


def write_long_tape(path):
    """45 minutes of hiss. Channel 1 has a one-second beep at minute 44, and another in the last tenth of a second."""
    rate = 2000
    samples = np.random.default_rng(0).normal(0, 0.01, (45 * 60 * rate, 2))
    beep = 0.3 * np.sin(2 * np.pi * BEEP["hz"] * np.arange(rate) / rate)
    samples[BEEP["start_s"] * rate : BEEP["end_s"] * rate, 0] += beep
    samples[-rate // 10 :, 0] += beep[: rate // 10]
    soundfile.write(path, samples, rate)


@cache
def tapes(site):
    """The tests' tapes by name, and people of their own, whose settings and sessions they may spoil."""
    folder = site.home.parent / "annotator-tapes"
    folder.mkdir(exist_ok=True)
    names = ("labelling", "editing", "phone", "together", "offline", "expiry", "keys", "panel")
    scenes = {name: scene([77, index]) for index, name in enumerate(names)}
    paths = {name: folder / f"{name}.wav" for name in names} | {"long": folder / "long_20120206T084546Z.wav"}
    for name, heard in scenes.items():
        write_clip(paths[name], heard.clip)
    write_long_tape(paths["long"])
    added = site.json("ingest", *paths.values(), "--collection", "Annotator tests")
    site.python(USE_SIMULATED_CATALOG)
    site.add_people(ada="annotator", ben="annotator", cyd="annotator", eve="expert")
    calls = {name: heard.calls for name, heard in scenes.items()}
    return {name: Tape(site, row["id"], calls.get(name)) for name, row in zip(paths, added, strict=True)}
