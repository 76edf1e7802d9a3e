/** Every call on the recording as a sortable table. Only the rows in sight exist, so thousands are as quick as ten. */

import { opinionsOf } from "../../../toolkit/calls/boxed-calls.js";
import { element, find } from "../../../toolkit/dom.js";
import { formatCount, formatDuration, formatTime } from "../../../toolkit/format.js";
import { titleOf } from "../../../toolkit/canvas/boxes.js";
import { clamp } from "../../../toolkit/canvas/scale.js";
import { waitingLine } from "../call/call-panel.js";

/** @import {Annotator} from "../../annotator.js" */
/** @import {BoxedCall} from "../../../toolkit/calls/boxed-calls.js" */

/** The same height as the stylesheet gives a row. */
const ROW_PX = 30;
const ROWS_MADE = 50;
const SPARE_ROWS = 8;

const { compare } = new Intl.Collator("en", { numeric: true });

/** @type {Record<string, (one: BoxedCall, other: BoxedCall) => number>} */
const ORDERS = {
  start: (one, other) => one.lead.start_s - other.lead.start_s,
  length: ({ lead: one }, { lead: other }) => one.end_s - one.start_s - (other.end_s - other.start_s),
  label: (one, other) => compare(one.lead.label_name ?? "", other.lead.label_name ?? ""),
  status: (one, other) => compare(one.status, other.status),
  author: (one, other) => compare(one.lead.author, other.lead.author),
};

class CallList {
  /** @type {BoxedCall[]} */
  #calls = [];
  /** The selected box whose row was last brought into view. @type {string | null} */
  #revealed = null;
  #order = { column: "start", sign: 1 };
  #scroller = find("#calls-scroller", HTMLElement);
  #table = find("#calls", HTMLTableElement);
  #deleted = find("#calls-deleted", HTMLInputElement);
  #empty = find("#calls-empty", HTMLElement);
  #annotator;

  /** @param {Annotator} annotator */
  constructor(annotator) {
    const { store, selection, feed, say } = (this.#annotator = annotator);
    store.changed.on(() => {
      this.#sort();
      this.#scrollToSelection();
    });
    feed.changed.on(() => this.#show());
    selection.changed.on(() => {
      this.#scrollToSelection();
      this.#show();
    });
    this.#scroller.addEventListener("scroll", () => this.#show());
    this.#table.addEventListener("keydown", (event) => this.#press(event));
    this.#table.tBodies[0].addEventListener("click", (event) => this.#click(event));
    for (const heading of this.#table.querySelectorAll("th"))
      heading.addEventListener("click", () => this.#sortBy(heading));
    this.#deleted.addEventListener("change", async () => {
      this.#sort();
      if (this.#deleted.checked) await feed.fetchChanges(1).catch((error) => say(error.message));
    });
    this.#sort();
  }

  /** @param {HTMLTableCellElement} heading */
  #sortBy(heading) {
    const column = heading.dataset.column ?? "";
    this.#order = { column, sign: column === this.#order.column ? -this.#order.sign : 1 };
    for (const other of this.#table.querySelectorAll("th")) other.ariaSort = null;
    heading.ariaSort = this.#order.sign > 0 ? "ascending" : "descending";
    this.#scroller.scrollTop = 0;
    this.#sort();
  }

  #sort() {
    const { store, may } = this.#annotator;
    const { column, sign } = this.#order;
    const calls = this.#deleted.checked ? store.deleted.map((box) => store.callOf(box)) : store.calls;
    this.#calls = calls.toSorted((one, other) => sign * ORDERS[column](one, other));
    find("#calls-count", HTMLElement).textContent = store.calls.length.toLocaleString("en");
    this.#table.ariaRowCount = String(this.#calls.length + 1);
    const advice = may.annotate ? "No calls yet. Drag a box round one." : "Nobody has marked a call here yet.";
    this.#empty.hidden = this.#calls.length > 0;
    this.#empty.replaceChildren(
      !store.loaded ? waitingLine("Loading the calls…") : this.#deleted.checked ? "No call has been deleted." : advice,
    );
    this.#show();
  }

  #show() {
    const first = clamp(Math.floor(this.#scroller.scrollTop / ROW_PX) - SPARE_ROWS, 0, this.#calls.length);
    const shown = this.#calls.slice(first, first + ROWS_MADE);
    const [body] = this.#table.tBodies;
    // Rows are reused, since a click is lost if its row is replaced between press and release.
    while (body.rows.length > shown.length) body.deleteRow(-1);
    shown.forEach((call, place) =>
      this.#fill(body.rows[place] ?? body.appendChild(this.#blankRow()), call, first + place),
    );
    body.style.setProperty("--above", `${first * ROW_PX}px`);
    body.style.setProperty("--below", `${(this.#calls.length - first - shown.length) * ROW_PX}px`);
    const active = body.querySelector("[aria-selected=true]");
    if (active) this.#table.setAttribute("aria-activedescendant", active.id);
    else this.#table.removeAttribute("aria-activedescendant");
  }

  #blankRow() {
    return element("tr", {}, ...Object.keys(ORDERS).map((column) => element("td", { class: column })));
  }

  /** @param {HTMLTableRowElement} row @param {BoxedCall} call @param {number} index */
  #fill(row, call, index) {
    const { outbox, recording, files } = this.#annotator;
    const { lead, boxes } = call;
    const status =
      outbox.overdue && boxes.some((box) => box.unsaved) ? "unsaved" : lead.deleted ? "deleted" : call.status;
    const start = formatTime(lead.start_s) + (recording.channels > 1 ? ` ch${lead.channel}` : "");
    const labels = opinionsOf(call).map((box) => titleOf({ ...box, status: "unverified" }, "—"));
    const authors = [...new Set(boxes.map((box) => box.author))].filter(Boolean);
    [start, formatDuration(files.trueLength(lead)), labels.join(" / "), status, authors.join(", ")].forEach(
      (text, place) => {
        if (row.cells[place].textContent !== text) row.cells[place].textContent = text;
      },
    );
    const [, , label, , author] = row.cells;
    author.title = authors.join(", ");
    if (call.comments) {
      label.dataset.comments = String(call.comments);
      label.ariaLabel = `${label.textContent}, ${formatCount(call.comments, "comment")}`;
    } else {
      delete label.dataset.comments;
      label.ariaLabel = null;
    }
    Object.assign(row, {
      id: `call-${lead.id}`,
      ariaRowIndex: String(index + 2),
      ariaSelected: String(this.#isSelected(call)),
    });
    row.dataset.status = status;
  }

  /** @param {BoxedCall} call */
  #isSelected = ({ boxes }) => boxes.some(({ id }) => id === this.#annotator.selection.id);

  /** Brings a newly selected call's row into view. A linked or fresh call is selected before it has one. */
  #scrollToSelection() {
    const { id } = this.#annotator.selection;
    if (id === this.#revealed) return;
    const index = this.#calls.findIndex(this.#isSelected);
    this.#revealed = index >= 0 ? id : null;
    const { scrollTop, clientHeight } = this.#scroller;
    if (index >= 0) this.#scroller.scrollTop = clamp(scrollTop, (index + 2) * ROW_PX - clientHeight, index * ROW_PX);
  }

  /** @param {MouseEvent} event */
  #click({ target, detail }) {
    const call = target instanceof Element && this.#calls[Number(target.closest("tr")?.ariaRowIndex) - 2];
    if (!call) return;
    this.#annotator.goToCall(call);
    if (detail === 2) this.#annotator.commands.run("play-call");
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
    const step = { ArrowDown: 1, ArrowUp: -1, PageDown: 10, PageUp: -10 }[event.key];
    if (!step || !this.#calls.length) return;
    event.preventDefault();
    const index = this.#calls.findIndex(this.#isSelected);
    this.#annotator.goToCall(this.#calls[clamp(index + step, 0, this.#calls.length - 1)]);
  }
}

/** @param {Annotator} annotator */
export function installCallList(annotator) {
  new CallList(annotator);
}
