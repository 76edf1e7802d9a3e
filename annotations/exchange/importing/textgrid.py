"""A Praat TextGrid as a table."""

import re
from pathlib import Path

from praatio.utilities.errors import PraatioException
from praatio.utilities.textgrid_io import parseTextgridStr

from annotations.core.errors import Refused
from annotations.core.tables import Grid, read_text

OPENING = 'File type = "ooTextFile'


def textgrid(path: Path) -> Grid:
    """A row for each point, and each interval that has a text. A tier may name its channel, as Orchive's do."""
    rows: list[list[object]] = [["start", "end", "label", "channel", "tier"]]
    try:
        for tier in parseTextgridStr(re.sub(r"\r\n?", "\n", read_text(path)))["tiers"]:
            channel = re.match(r"channel (\d+)", tier["name"])
            for *times, text in tier["entries"]:
                rows.append([float(times[0]), float(times[-1]), text, channel and channel[1], tier["name"]])
    except (PraatioException, LookupError, ValueError) as error:
        raise Refused("it is a Praat file, but not a whole TextGrid") from error
    return Grid(lambda: enumerate(rows, 1))
