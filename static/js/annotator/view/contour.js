/** The selected call's contour, drawn over it. */

import { drawContour } from "./ink.js";

/** @param {import("../annotator.js").Annotator} annotator */
export function installContour({ stage, analysis, settings, commands }) {
  stage.add(
    {
      order: 40,
      draw(context, scale) {
        const { result } = analysis;
        const { contours, channel } = settings.values;
        if (contours && result?.contour && result.bounds.channel === channel)
          drawContour(context, scale, result.contour);
      },
    },
    analysis.changed,
  );
  commands.add("Seeing", [
    {
      id: "contours",
      keys: ["k"],
      does: "Show or hide the contour",
      run: () => settings.choose({ contours: !settings.values.contours }),
    },
  ]);
}
