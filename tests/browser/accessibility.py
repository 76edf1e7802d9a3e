"""What axe-core finds on a page, and whether the page fits its screen."""

from functools import cache

from tests.running import ROOT, unavailable

PHONE = {"viewport": {"width": 390, "height": 800}, "is_mobile": True, "has_touch": True}
# Describing every element that passes would take longer than the checks. WCAG 2.2's rule is off by default.
OPTIONS = {"resultTypes": ["violations"], "rules": {"target-size": {"enabled": True}}}
RUN = "async ([part, options]) => (await axe.run(part ?? document, options)).violations"


@cache
def _axe():
    script = ROOT / "node_modules" / "axe-core" / "axe.min.js"
    return script.read_text() if script.exists() else unavailable("axe-core is not installed; run npm ci")


def findings(page, part=None):
    """A line for each rule of axe-core's that the page breaks, however slightly, and one if it scrolls sideways.

    `part` selects what axe-core looks at. A popup is checked by itself, since it covers other controls on purpose.
    """
    if not page.evaluate("'axe' in window"):
        page.evaluate(_axe())
    broken = page.evaluate(RUN, [part, OPTIONS])
    found = [f"{rule['id']}: {[node['html'][:200] for node in rule['nodes'][:3]]}" for rule in broken]
    if (width := page.evaluate("document.documentElement.scrollWidth")) > page.viewport_size["width"]:
        found.append(f"it scrolls sideways, being {width} px wide")
    return found


def assert_accessible(page):
    """For a state that only a gesture brings about. `test_every_page.py` checks each page as it opens."""
    found = findings(page)
    assert not found, "\n".join([page.url, *found])
