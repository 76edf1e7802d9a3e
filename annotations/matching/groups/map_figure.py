"""The map of a collection's groups, as a figure to download."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from itertools import cycle
from typing import TYPE_CHECKING, Any

import numpy as np
from django.utils.text import slugify

from annotations.core.figures import GREY, SERIES_COLOURS, JournalFigure, printable
from annotations.matching.groups.models import MAP_SIDE, Clustering, Group, MemberQuerySet
from annotations.matching.groups.sheets import members_of
from annotations.people.models import Visitor

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_DRAWN_AS_SHAPES = 5000
"""More points than this go into an SVG as one image, which an editor can still open."""


def map_figure(clustering: Clustering, visitor: Visitor) -> JournalFigure:
    """The calls of the last sorting that a visitor may see, each at its place and in its group's colour."""
    members, collection = members_of(clustering, visitor).exclude(x=None), clustering.collection
    groups = clustering.groups.select_related("label").in_bulk()
    title = f"Calls of {collection}, by likeness. Near points sound alike, and the axes have no unit."
    draw, rows = partial(_draw, members, groups), partial(_rows, members, groups, collection.simulated)
    name = slugify(f"groups {collection}", allow_unicode=True)
    return JournalFigure(name, title, draw, rows, (6, 6), collection.simulated)


def _rows(members: MemberQuerySet, groups: dict[int, Group], simulated: bool) -> Iterator[list[Any]]:
    yield ["call", "file", "start_s", "status", "group", "group_name", "stray", "x", "y", "simulated"]
    columns = ("call__lead", "recording__name", "call__start_s", "call__status", "group", "dropped", "x", "y")
    for *call, pk, stray, x, y in members.order_by("group", "pk").values_list(*columns).iterator(2000):
        yield [*call, groups[pk].number, groups[pk].name, stray, x / MAP_SIDE, y / MAP_SIDE, simulated]


def _draw(members: MemberQuerySet, groups: dict[int, Group], figure: "Figure") -> None:
    places: dict[int, list[Any]] = defaultdict(list)
    for pk, stray, x, y in members.values_list("group", "dropped", "x", "y"):
        places[0 if stray or groups[pk].loose else pk].append((x, y))
    many = sum(map(len, places.values())) > MOST_DRAWN_AS_SHAPES
    axes = figure.subplots(subplot_kw={"xticks": [], "yticks": [], "aspect": "equal"})
    dots = partial(axes.scatter, s=2 if many else 12, linewidths=0, rasterized=many)
    if rest := places.pop(0, None):
        dots(*np.transpose(rest), color=GREY, label="Strays and leftovers")
        figure.legend(loc="outside lower center")
    for pk, colour in zip(sorted(places), cycle(SERIES_COLOURS[:6]), strict=False):
        dots(*np.transpose(places[pk]), color=colour)
        words = printable(groups[pk].name) or str(groups[pk].number)
        axes.annotate(words, tuple(np.median(places[pk], axis=0)), (0, 6), textcoords="offset points", ha="center")
    # As on the page, y runs downwards.
    axes.set(xlim=(-0.05 * MAP_SIDE, 1.05 * MAP_SIDE), ylim=(1.05 * MAP_SIDE, -0.05 * MAP_SIDE))
