/** The page that shows one scanned page. */

import { element, find } from "../toolkit/dom.js";
import { PageViewer } from "../toolkit/page/scanned-page-viewer.js";

const holder = find("#page-viewer", HTMLElement);
const viewer = new PageViewer();
holder.append(element("div", { class: "row" }, ...viewer.buttons), viewer.sheet);
viewer.show(holder.dataset.image ?? "", holder.dataset.name ?? "");
