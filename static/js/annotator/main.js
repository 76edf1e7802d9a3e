/**
 * The annotator page. Other scripts can import `annotator` from here.
 *
 * A feature is a function of the `Annotator` (`annotator.js`), listed below. Its times are the open file's seconds
 * and hertz, so a feature that keeps one adds what `files.shifted` sends. `files.partAt(seconds)` gives the nearest
 * cuts, and the tape speed by which to correct what is shown. docs/contributing.md says how to add to the page.
 */

import { installCiting } from "./panels/citing.js";
import { installScannedPages } from "./panels/scanned-pages.js";
import { Annotator } from "./annotator.js";
import { installContourSection } from "./contour/section.js";
import { installConflicts } from "./panels/conflicts.js";
import { installCallBoxes } from "./panels/call/call-boxes.js";
import { installCallList } from "./panels/recording/call-list.js";
import { installCampaign } from "./panels/recording/campaign.js";
import { installCatalog } from "./panels/recording/catalog.js";
import { installCleaning } from "./panels/analysis/cleaning.js";
import { installClock } from "./panels/recording/clock.js";
import { installDetails } from "./panels/call/details.js";
import { installDiscussion } from "./panels/call/discussion.js";
import { installDisplay } from "./panels/display.js";
import { installFocus } from "./panels/focus.js";
import { installHelp } from "./panels/help.js";
import { installHistory } from "./panels/call/history.js";
import { installLabFields } from "./panels/call/lab-fields.js";
import { installLabelField } from "./panels/call/label-field.js";
import { installLevels } from "./panels/analysis/levels.js";
import { installNotes } from "./panels/recording/notes.js";
import { installViewers } from "./panels/recording/viewers.js";
import { installSimilarCalls } from "./panels/analysis/similar-calls.js";
import { installStretches } from "./panels/recording/stretches.js";
import { installSuggestions } from "./panels/analysis/suggestions.js";
import { installTabs } from "./panels/tabs.js";
import { installVerdict } from "./panels/call/verdict.js";
import { installExplanation } from "./panels/analysis/explanation.js";
import { installProposals } from "./proposals/controls.js";
import { installPlayOnArrival } from "./sound/arrival.js";
import { installTransport } from "./sound/transport.js";
import { installParts } from "./tape/panel.js";
import { installAxes } from "./view/axes.js";
import { installGestures } from "./view/gestures.js";
import { installNavigation } from "./view/navigation.js";
import { installOverview } from "./view/overview.js";
import { installReadout } from "./view/readout.js";
import { installFileBoundaries } from "./view/file-boundaries.js";
import { installBoxLayer } from "./work/box-layer.js";
import { installLabelling } from "./work/labeller.js";

/** The page's features, in the order in which their keys are listed. */
const FEATURES = [
  installAxes,
  installGestures,
  installOverview,
  installReadout,
  installNavigation,
  installClock,
  installFileBoundaries,
  installDisplay,
  installTransport,
  installBoxLayer,
  installLabelField,
  installLabelling,
  installSuggestions,
  installExplanation,
  installCleaning,
  installContourSection,
  installLevels,
  installSimilarCalls,
  installProposals,
  installPlayOnArrival,
  installVerdict,
  installCallBoxes,
  installDetails,
  installLabFields,
  installDiscussion,
  installHistory,
  installCatalog,
  installCallList,
  installNotes,
  installStretches,
  installScannedPages,
  installCiting,
  installParts,
  installCampaign,
  installViewers,
  installConflicts,
  installTabs,
  installFocus,
  installHelp,
];

export const annotator = new Annotator();
for (const install of FEATURES) install(annotator);
annotator.commands.refresh();
void annotator.firstPicture.then(() => annotator.feed.run());
