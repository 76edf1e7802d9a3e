"""Figures to download, each as SVG, PNG or the CSV of its numbers.

matplotlib is slow to load, so it is imported only when a picture is asked for.
"""

import io
import textwrap
import threading
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import date
from typing import TYPE_CHECKING, Any

from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.utils.http import content_disposition_header

from annotations.core.dates import date_ticks
from annotations.core.streams import attachment, table

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.axis import Axis
    from matplotlib.figure import Figure

MEDIA_TYPES = {"svg": "image/svg+xml", "png": "image/png"}
SUFFIX = r"(?P<suffix>svg|png|csv)"
"""The end of a figure's address, for `re_path`."""
DARK, LIGHT, GREY = "#08415c", "#f0a030", "#c9ced2"
SERIES_COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#000000", "#999999")
"""After Okabe and Ito, for colour-blind readers."""
STYLE: Any = {
    "font.size": 9,
    "axes.titlesize": 9,
    "legend.frameon": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "orchive",
    "text.parse_math": False,
}
"""matplotlib's settings. Text stays text, and a dollar sign in a name starts no formula."""
DOTS_PER_INCH = 300

_drawing = threading.Lock()
"""Held while a figure is drawn, since matplotlib's settings are shared by every thread."""


@dataclass(frozen=True)
class JournalFigure:
    """A figure and its numbers. Only the one that is asked for is made."""

    name: str
    """Of the file, without its suffix."""
    title: str
    draw: Callable[["Figure"], None]
    """Draws all but the title."""
    rows: Callable[[], Iterable[Iterable[Any]]]
    """The table, headings first."""
    inches: tuple[float, float] = (7.5, 4)
    simulated: bool = False
    """Whether it shows simulated sound, which it then says even with no title."""

    def response(self, request: HttpRequest, suffix: str) -> HttpResponseBase:
        """The download. `?titled=no` leaves the title off, for a journal that sets its own caption."""
        if suffix == "csv":
            return attachment(f"{self.name}.csv", table(self.rows()))
        picture = self.picture(suffix, titled=request.GET.get("titled") != "no")
        disposition = content_disposition_header(True, f"{self.name}.{suffix}")
        headers = {"Content-Disposition": disposition, "Cache-Control": "private, no-store"}
        return HttpResponse(picture, MEDIA_TYPES[suffix], headers=headers)

    def picture(self, suffix: str, *, titled: bool = True) -> bytes:
        import matplotlib
        from matplotlib.figure import Figure

        title = self.title if titled else ""
        if self.simulated and "simulated" not in title.lower():
            title = f"{title.rstrip()} (simulated)" if title else "Simulated"
        file = io.BytesIO()
        with _drawing, matplotlib.rc_context(STYLE):
            figure = Figure(self.inches, layout="constrained")
            self.draw(figure)
            if lines := wrapped(title, self.inches[0] - 0.2):
                # The figure grows with its title, so that the plot keeps its size.
                figure.set_figheight(self.inches[1] + 0.15 * len(lines))
                figure.suptitle("\n".join(lines), x=0.01, ha="left", fontsize=9)
            figure.savefig(file, format=suffix, dpi=DOTS_PER_INCH, metadata={"Date": None} if suffix == "svg" else None)
        return file.getvalue()


def printable(text: str) -> str:
    """Text with spaces in place of control characters, which XML cannot hold."""
    return "".join(letter if letter.isprintable() else " " for letter in text)


def wrapped(text: str, inches: float, points: float = 9) -> list[str]:
    """Some text in printable lines that are no wider than `inches`. Its own line breaks are kept."""
    from matplotlib.font_manager import FontProperties
    from matplotlib.textpath import text_to_path

    def fits(line: str) -> bool:
        return text_to_path.get_text_width_height_descent(line, FontProperties(size=points), False)[0] <= 72 * inches

    def lines_of(paragraph: str) -> list[str]:
        letters = len(paragraph) + 1
        while not all(map(fits, lines := textwrap.wrap(paragraph, letters))) and letters > 1:
            letters = int(letters * 0.95)
        return lines

    return [line for paragraph in text.splitlines() for line in lines_of(printable(paragraph))]


def tick_whole_numbers(axis: "Axis") -> None:
    """Tick an axis of counts on whole numbers only."""
    from matplotlib.ticker import MaxNLocator, StrMethodFormatter

    axis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10], integer=True, min_n_ticks=1))
    axis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))


def tick_years(axis: "Axis") -> None:
    """Tick an axis of years on whole years only."""
    tick_whole_numbers(axis)
    axis.set_major_formatter("{x:.0f}")


def tick_dates(axes: "Axes", first: date, last: date, most: int = 8) -> None:
    """Tick an x axis whose unit is days since `first`: on years or months or, in a short period, on days."""
    ticks = date_ticks(first, last, most)
    axes.set_xticks([(day - first).days for day in ticks], list(ticks.values()))
