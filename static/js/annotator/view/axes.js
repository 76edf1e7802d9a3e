import { drawFrequencyAxis, drawTimeAxis } from "../../toolkit/canvas/axes.js";
import { find } from "../../toolkit/dom.js";

/**
 * A file's runs of the time axis: one, or one for each part once any has a tape speed.
 * @param {import("./files.js").PlacedFile} file
 */
function runsIn({ start_s, recording: { cuts } }) {
  if (cuts.every(([, speed]) => speed === 1)) return [{ from_s: start_s, zero_s: start_s, speed: 1 }];
  return cuts.map(([at_s, speed]) => ({ from_s: start_s + at_s, zero_s: start_s + (speed === 1 ? 0 : at_s), speed }));
}

/** Keeps the stage's axes in step with it. @param {import("../annotator.js").Annotator} annotator */
export function installAxes({ stage, files }) {
  const time = find("#time-axis", HTMLCanvasElement);
  const frequency = find("#frequency-axis", HTMLCanvasElement);
  let drawnBand = "";
  files.changed.on(() => stage.repaint());
  stage.painted.on(() => {
    const { scale } = stage;
    const { speed } = files.partAt(scale.seconds(scale.width / 2));
    const band = [scale.view.low_hz, scale.view.high_hz, scale.height, devicePixelRatio, speed].join();
    drawTimeAxis(time, scale, files.all.flatMap(runsIn));
    if (band !== drawnBand) drawFrequencyAxis(frequency, scale, speed);
    drawnBand = band;
  });
}
