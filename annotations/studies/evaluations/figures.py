"""An evaluation's confusion matrix, as a figure for a paper."""

from typing import TYPE_CHECKING

import numpy as np

from annotations.core.figures import printable
from annotations.studies.evaluations.tables import Table

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def draw_confusion(figure: "Figure", table: Table) -> None:
    """Each cell is shaded by its share of its row."""
    axes = figure.subplots()
    axes.set(xlabel="First suggestion", ylabel="Expert's type")
    axes.set_xticks(range(len(table.headings) - 1), map(printable, table.headings[1:]), rotation=90)
    axes.set_yticks(range(len(table.rows)), [printable(str(row[0])) for row in table.rows])
    if table.rows:
        counts = np.array([row[1:] for row in table.rows], int)
        shares = 100 * counts / counts.sum(axis=1, keepdims=True)
        image = axes.imshow(shares, "Blues", vmin=0, vmax=100, aspect="auto", interpolation="none")
        for y, x in np.argwhere(counts):
            colour = "white" if shares[y, x] > 50 else "black"
            axes.text(x, y, str(counts[y, x]), ha="center", va="center", fontsize=7, color=colour, in_layout=False)
        figure.colorbar(image, label="% of the type's calls", pad=0.02)
