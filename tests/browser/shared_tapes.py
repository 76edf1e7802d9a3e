"""Tapes on which several people work, and what their tests press."""

from playwright.sync_api import expect

from analysis.audio.reading import write_clip
from tests.browser.annotator import Tape
from tests.running import wait_for
from tests.simulated import box_round, scene

TAPES = ("proposals", "verdicts", "labels", "review", "search", "outage", "edits", "contour")
SET_UP = """
collection = Collection.objects.get(name="Working together")
collection.simulated = True
collection.save()
catalog = Catalog.objects.create(name="Working together", simulated=True)
for name in ("Grunt", "Creak", "Groan", "Moan"):
    catalog.label_named(name)
collection.catalogs.set(Catalog.objects.filter(simulated=True))
"""


class SharedTape(Tape):
    """Each has a year of its own, which keeps a search to it."""

    year = None

    def get(self, path):
        return self.site.api("GET", f"/api/{path}").json()

    def label(self, name):
        return next(label["id"] for label in self.get("labels/") if label["name"] == name)

    def draw(self, name, index, label="orca call", **fields):
        return self.add(name, label=self.label(label), **box_round(self.calls[index]) | fields)

    def now(self, box):
        return self.get(f"annotations/{box['id']}/")

    def change(self, name, box, **fields):
        sent = {"version": self.now(box)["version"], **fields}
        assert self.site.api("PATCH", f"/api/annotations/{box['id']}/", sent, name).ok

    def proposals(self, state="open"):
        found = self.get(f"recordings/{self.id}/proposals/?state={state}")["results"]
        return sorted((each for each in found if each["score"] >= 0.5), key=lambda each: each["start_s"])

    def scanned(self):
        wait_for(lambda: self.get(f"recordings/{self.id}/scan/")["stage"] == "done", 180)
        return self


def add_shared_tapes(site, folder):
    scenes = {
        folder / f"{name}_{1981 + n}0101T000000Z.wav": scene([78, n], duration_s=10) for n, name in enumerate(TAPES)
    }
    for path, heard in scenes.items():
        write_clip(path, heard.clip)
    site.python("Collection.objects.create(name='Working together')" + SET_UP)
    added = site.json("ingest", *scenes, "--collection", "Working together")
    made = [SharedTape(site, row["id"], heard.calls) for row, heard in zip(added, scenes.values(), strict=True)]
    for place, tape in enumerate(made):
        tape.year = 1981 + place
    return dict(zip(TAPES, made, strict=True))


def press(page, name):
    page.get_by_role("button", name=name).click()


def search_from(site, open_page, tape, box, name):
    page = open_page(site, f"/search/?call={box['id']}&year={tape.year}", name)
    expect(page.locator("#results")).to_have_attribute("aria-busy", "false")
    return page


def tile(page, box):
    return page.locator(f".tile:has([href$='{box['id']}'])")
