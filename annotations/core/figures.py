"""Figures to download, drawn with matplotlib. It is slow to load, so it is imported only when one is asked for."""

import io
import threading
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from django.http import HttpResponse
from django.utils.http import content_disposition_header

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MEDIA_TYPES = {"svg": "image/svg+xml", "png": "image/png"}
STYLE: Any = {"font.size": 9, "svg.fonttype": "none", "svg.hashsalt": "orchive", "text.parse_math": False}
"""matplotlib's settings. Text stays text, and a dollar sign in a name starts no formula."""

_drawing = threading.Lock()
"""Held while a figure is drawn, since matplotlib's settings are shared by every thread."""


def figure_response(
    draw: Callable[["Figure"], None], name: str, suffix: str, inches: tuple[float, float]
) -> HttpResponse:
    import matplotlib
    from matplotlib.figure import Figure

    file = io.BytesIO()
    with _drawing, matplotlib.rc_context(STYLE):
        figure = Figure(inches, layout="constrained")
        draw(figure)
        figure.savefig(file, format=suffix, dpi=200, metadata={"Date": None} if suffix == "svg" else None)
    headers = {"Content-Disposition": content_disposition_header(True, f"{name}.{suffix}")}
    return HttpResponse(file.getvalue(), MEDIA_TYPES[suffix], headers=headers)
