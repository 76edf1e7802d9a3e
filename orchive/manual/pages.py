"""The manual's files, and its Markdown as HTML."""

import re
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from pathlib import Path

from django.conf import settings
from markdown_it import MarkdownIt

CONTENTS = "README.md"


@dataclass(frozen=True)
class Heading:
    level: int
    text: str
    anchor: str


@dataclass(frozen=True)
class ManualPage:
    html: str
    headings: list[Heading]


@cache
def manual_files() -> dict[str, Path]:
    """Every page, picture and notebook, by its path within the manual."""
    root: Path = settings.MANUAL_ROOT
    return {path.relative_to(root).as_posix(): path for path in sorted(root.rglob("*")) if path.is_file()}


def anchor_of(heading: str) -> str:
    """A heading's anchor as GitHub makes it, so that one link serves there and here.

    >>> anchor_of("A type's page, and `--json`")
    'a-types-page-and---json'
    """
    return re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-")


@cache
def read_page(path: Path) -> ManualPage:
    """A Markdown file as HTML. Its tables and code can scroll sideways from the keyboard."""
    markdown = MarkdownIt("commonmark", {"html": False}).enable("table")
    tokens = markdown.parse(path.read_text(encoding="utf-8"))
    headings = []
    for token, inside in pairwise(tokens):
        if token.type == "heading_open":
            text = "".join(part.content for part in inside.children or ())
            headings.append(Heading(int(token.tag[1]), text, anchor_of(text)))
            token.attrSet("id", headings[-1].anchor)
    html = markdown.renderer.render(tokens, markdown.options, {})
    html = html.replace("<table>", '<div class="table" tabindex="0"><table>').replace("</table>", "</table></div>")
    return ManualPage(html.replace("<pre>", '<pre tabindex="0">'), headings)
