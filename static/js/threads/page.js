import { find } from "../toolkit/dom.js";
import { showSaving } from "../toolkit/alerts.js";
import { Thread } from "../toolkit/calls/thread.js";

const { call, recording, encounter } = find("#discussion", HTMLElement).dataset;
new Thread().open({ on: call ? { call } : { encounter: Number(encounter) }, recording: Number(recording), stored: true });
showSaving();
