from tests.running import ROOT, unavailable

PHONE = {"viewport": {"width": 390, "height": 800}, "is_mobile": True, "has_touch": True}


def assert_accessible(page):
    """No serious axe-core finding, and no need to scroll sideways."""
    axe = ROOT / "node_modules" / "axe-core" / "axe.min.js"
    if not axe.exists():
        unavailable("axe-core is not installed; run npm ci")
    page.evaluate(axe.read_text())
    found = page.evaluate("axe.run()")["violations"]
    serious = {v["id"]: [n["html"] for n in v["nodes"][:3]] for v in found if v["impact"] in ("serious", "critical")}
    assert not serious, f"{page.url}: {serious}"
    assert page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"], page.url
