import pytest
from playwright.sync_api import expect

from tests.browser.accessibility import PHONE, assert_accessible
from tests.browser.annotator import AnnotatorPage

FIELDS = """
from annotations.calls.models import LabField
choices = [{"id": n, "name": name, "former_names": [], "retired": False} for n, name in ((1, "good"), (2, "poor"))]
LabField.objects.create(name="quality", kind="choice", choices=choices)
LabField.objects.create(name="range", kind="number")
"""


@pytest.fixture
def box(site):
    site.python(FIELDS)
    recording = site.api("GET", "/api/annotations/?status=verified").json()["results"][0]["recording"]
    box = site.api(
        "POST", "/api/annotations/", {"recording": recording, "start_s": 0, "end_s": 0.01}, "annotator"
    ).json()
    yield box
    url = f"/api/annotations/{box['id']}/"
    site.api("PATCH", url, {"version": site.api("GET", url).json()["version"], "deleted": True}, "expert")
    site.python("from annotations.calls.models import LabField; LabField.objects.all().delete()")


def test_fields_and_a_new_label_from_the_keyboard(site, open_page, box):
    url, quality, distance = (
        f"/api/annotations/{box['id']}/",
        *(f["key"] for f in site.api("GET", "/api/fields/").json()),
    )
    eve = AnnotatorPage(open_page(site, f"/recordings/{box['recording']}/?call={box['id']}", "expert"))

    def stored(*names):
        eve.saved()
        return [site.api("GET", url).json().get(name) for name in names]

    expect(eve.page.locator("#fields-section")).to_be_visible()
    eve.page.context.set_offline(True)
    eve.press("Shift+F", "p", "Enter")
    assert site.api("PATCH", url, {"version": 1, distance: 30}, "annotator").ok
    eve.page.context.set_offline(False)
    assert stored(quality, distance) == [2, 30]
    eve.press("Control+z")
    assert stored(quality, distance) == [None, 30]
    eve.press("Shift+F", "Tab", "4", "Enter")
    assert stored(distance) == [4]
    eve.press("h")
    expect(eve.page.locator("#history")).to_contain_text("quality poor")
    eve.page.get_by_role("button", name="Restore version 3").click()
    assert stored(quality, distance) == [2, 30]

    eve.type_label("walrus")
    expect(eve.page.locator("#remark")).to_contain_text("No label is spelled like")
    eve.press("ArrowDown", "Enter", "Enter")
    eve.page.get_by_label("It is").select_option("general")
    eve.page.get_by_role("dialog").get_by_label("Species").fill("Walrus")
    eve.press("Enter")
    expect(eve.label).to_have_value("walrus")
    assert stored("label_name") == ["walrus"]


def test_a_visitor_drills_a_type_from_its_page(site, open_page):
    label = site.api("GET", "/api/exemplars/").json()[0]["label"]
    page = open_page(site, f"/types/{label}/", **PHONE)
    page.get_by_role("link", name="Drill this type").tap()
    page.get_by_role("button", name="It’s A").tap()
    expect(page.locator("#mode")).to_contain_text("of 1 right")
    assert_accessible(page)
