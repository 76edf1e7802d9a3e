/** The annotator page. Other scripts can import `annotator` from here. */

import { Annotator } from "./annotator.js";
import { installContourSection } from "./contour/section.js";
import { installAlerts } from "./panels/alerts.js";
import { installCallList } from "./panels/call-list.js";
import { installCatalog } from "./panels/catalog.js";
import { installCleaning } from "./panels/cleaning.js";
import { installDetails } from "./panels/details.js";
import { installDisplay } from "./panels/display.js";
import { installFocus } from "./panels/focus.js";
import { installHelp } from "./panels/help.js";
import { installHistory } from "./panels/history.js";
import { installLabelField } from "./panels/label-field.js";
import { installNotes } from "./panels/notes.js";
import { installPresence } from "./panels/presence.js";
import { installSimilar } from "./panels/similar.js";
import { installStretches } from "./panels/stretches.js";
import { installSuggestions } from "./panels/suggestions.js";
import { installTabs } from "./panels/tabs.js";
import { installVerdict } from "./panels/verdict.js";
import { installWhy } from "./panels/why.js";
import { installProposals } from "./proposals/deciding.js";
import { installTransport } from "./sound/transport.js";
import { installAxes } from "./view/axes.js";
import { installContour } from "./view/contour.js";
import { installGestures } from "./view/gestures.js";
import { installNavigation } from "./view/navigation.js";
import { installOverview } from "./view/overview.js";
import { installReadout } from "./view/readout.js";
import { installDrawing } from "./work/drawing.js";
import { installLabelling } from "./work/labelling.js";

/** The list of keys follows this order. */
const FEATURES = [
  installAxes,
  installGestures,
  installOverview,
  installReadout,
  installNavigation,
  installDisplay,
  installContour,
  installTransport,
  installDrawing,
  installLabelField,
  installLabelling,
  installSuggestions,
  installWhy,
  installCleaning,
  installContourSection,
  installSimilar,
  installProposals,
  installVerdict,
  installDetails,
  installHistory,
  installCatalog,
  installCallList,
  installNotes,
  installStretches,
  installPresence,
  installAlerts,
  installTabs,
  installFocus,
  installHelp,
];

export const annotator = new Annotator();
for (const install of FEATURES) install(annotator);
annotator.commands.refresh();
void annotator.sync.run(annotator.firstPicture);
