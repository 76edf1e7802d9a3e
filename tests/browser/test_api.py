"""The API as its documentation shows it, on the running site."""

import json
import os
import re
import subprocess
import sys

from playwright.sync_api import expect

from tests.running import ROOT


def test_the_example_in_the_docs_labels_a_call(site):
    example = re.search(r"```python\n(.*?)```", (ROOT / "docs/reference/api.md").read_text(), re.DOTALL)[1]
    token = site.python("print(Token.issue(User.objects.get(username='annotator'), 'Example'))")
    environment = {**os.environ, "ORCHIVE_URL": site.url, "ORCHIVE_TOKEN": token}
    done = subprocess.run([sys.executable, "-c", example], env=environment, capture_output=True, text=True, timeout=120)
    assert re.search(r"^1\.5 4\.0 SIM\d+$", done.stdout, re.MULTILINE), done.stderr


def test_the_notebook_goes_from_a_token_to_a_dialect_figure(site, tmp_path):
    cells = json.loads((ROOT / "docs" / "dialects.ipynb").read_text(encoding="utf-8"))["cells"]
    code = "\n".join("".join(cell["source"]) for cell in cells if cell["cell_type"] == "code")
    token = site.python("print(Token.issue(User.objects.get(username='annotator'), 'Notebook'))")
    environment = {**os.environ, "ORCHIVE_URL": site.url, "ORCHIVE_TOKEN": token, "MPLBACKEND": "svg"}
    options = {"env": environment, "cwd": tmp_path, "capture_output": True, "text": True, "timeout": 120}
    done = subprocess.run([sys.executable, "-c", code], **options)
    assert (done.returncode, "Duration" in done.stdout) == (0, True), done.stderr
    drawn = (tmp_path / "dialects.svg").read_text(encoding="utf-8")
    assert re.search(r"SIM\d+ by station", drawn)
    assert "stroke: #08415c" in drawn


def test_the_reference_is_browsable_with_nothing_from_elsewhere(site, open_page):
    page = open_page(site, "/api/docs/")
    expect(page.get_by_text("/api/annotations/{uuid}/history/").first).to_be_visible()
    fetched = page.evaluate("performance.getEntriesByType('resource').map((entry) => entry.name)")
    assert all(url.startswith(site.url) for url in fetched)
