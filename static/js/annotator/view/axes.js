import { drawFrequencyAxis, drawTimeAxis } from "../../toolkit/canvas/axes.js";
import { find } from "../../toolkit/dom.js";

/** Keeps the stage's axes in step with it. @param {import("../annotator.js").Annotator} annotator */
export function installAxes({ stage, files }) {
  const time = find("#time-axis", HTMLCanvasElement);
  const frequency = find("#frequency-axis", HTMLCanvasElement);
  let drawnBand = "";
  stage.painted.on(() => {
    const { scale } = stage;
    const band = [scale.view.low_hz, scale.view.high_hz, scale.height, devicePixelRatio].join();
    const starts_s = files.all.map(({ start_s }) => start_s);
    drawTimeAxis(time, scale, starts_s);
    if (band !== drawnBand) drawFrequencyAxis(frequency, scale);
    drawnBand = band;
  });
}
