import assert from "node:assert/strict";
import { test } from "node:test";

import { Editor } from "../../static/js/annotator/work/editor.js";
import { Outbox, ownersOfChanges } from "../../static/js/toolkit/outbox.js";
import { draw, exemplar, patch } from "../../static/js/toolkit/edits.js";
import { undoReporter, UndoStack } from "../../static/js/toolkit/undo.js";
import { Files } from "../../static/js/annotator/view/files.js";
import { tagsOf } from "../../static/js/toolkit/canvas/boxes.js";
import { ApiError } from "../../static/js/toolkit/api.js";
import { BLANK, Store } from "../../static/js/annotator/work/store.js";

const RECORDING = 7;
const BOX = { channel: 1, start_s: 1, end_s: 2, low_hz: null, high_hz: null };

/** The API's rules for versions and repeated changes. `fault` can answer in its place, or lose its answer. */
class Server {
  annotations = new Map();
  notes = new Map();
  versions = new Map();
  received = [];
  fault = null;

  send = async (change) => {
    await null;
    this.received.push(change);
    if (this.fault?.before || change.fields.pods?.includes("LONG"))
      return { status: this.fault?.status ?? 400, message: "Refused." };
    const reply = change.kind === "notes" ? this.note(change) : this.annotation(change);
    return this.fault ? { status: 0 } : reply;
  };

  note({ method, target, fields }) {
    if (method === "DELETE") return { status: this.notes.delete(target) ? 204 : 404 };
    this.notes.set(target, { id: target, ...fields });
    return { status: 201, body: this.notes.get(target) };
  }

  annotation({ id, method, target, version, fields }) {
    const current = this.annotations.get(target);
    if (!this.versions.has(id)) {
      if (method === "PATCH" && version !== current.version) return { status: 409, body: { current } };
      this.versions.set(id, this.edit(target, fields).version);
    }
    return { status: 200, body: { ...this.annotations.get(target), saved_version: this.versions.get(id) } };
  }

  edit(id, fields) {
    const before = this.annotations.get(id) ?? { ...BLANK, id, recording: RECORDING, version: 0, call: id, lead: id };
    this.annotations.set(id, { ...before, ...fields, version: before.version + 1, cursor: before.version + 1 });
    return this.annotations.get(id);
  }

  get news() {
    return {
      annotations: [...this.annotations.values()],
      notes: [...this.notes.values()],
      stretches: [],
      proposals: [],
    };
  }
}

/** A browser, whose tabs share a storage and hear of each other's writes to it. */
class Browser {
  items = new Map();
  tabs = [];
  full = false;

  open(server, username = "ada") {
    const { items } = this;
    const tell = (key, value) => this.tabs.filter((tab) => tab !== outbox).forEach((tab) => tab.notice(key, value));
    const storage = {
      get length() {
        return items.size;
      },
      key: (index) => [...items.keys()][index],
      getItem: (key) => items.get(key) ?? null,
      removeItem: (key) => items.delete(key) && tell(key, null),
      setItem: (key, value) => {
        if (this.full) throw new Error("QuotaExceededError");
        items.set(key, value);
        tell(key, value);
      },
    };
    const outbox = new Outbox(username, storage, server.send);
    this.tabs.push(outbox);
    const files = new Files({ id: RECORDING, duration_s: 60 }, {});
    const store = new Store(files, username, outbox);
    store.receive(server.news);
    const steps = new UndoStack(outbox);
    const editor = new Editor(files, store, steps);
    const change = (id, fields) => editor.change("edit", store.get(id), fields);
    return { storage, outbox, store, steps, editor, change };
  }
}

function setUp() {
  const [server, browser] = [new Server(), new Browser()];
  server.edit("old", BOX);
  return { server, browser, ...browser.open(server) };
}

test("changes show at once, and are saved in order, each on the version that the last produced", async () => {
  const { server, outbox, store, editor, change } = setUp();
  const id = editor.draw(BOX);
  change(id, { end_s: 3 });
  change(id, { label: 4 });
  assert.deepEqual([store.get(id).label, store.get(id).unsaved], [4, true]);
  await outbox.flush();
  const { version, end_s, label } = server.annotations.get(id);
  assert.deepEqual([version, end_s, label, store.get(id).unsaved, outbox.changes], [3, 3, 4, undefined, []]);
});

for (const [name, fault] of Object.entries({
  "the network is down": { before: true, status: 0 },
  "the server is restarting": { before: true, status: 502 },
  "the sign-in has expired": { before: true, status: 401 },
  "answers get lost": {},
})) {
  test(`work done while ${name} survives a reload, and two tabs store it once`, async () => {
    const { server, browser, outbox, editor, change } = setUp();
    server.fault = fault;
    const id = editor.draw(BOX);
    change(id, { label: 4 });
    for (let attempt = 0; attempt < 10; attempt++) await outbox.flush();
    assert.ok(outbox.overdue);
    browser.tabs = [];
    const tabs = [browser.open(server), browser.open(server)];
    assert.equal(tabs[0].store.get(id).label, 4);
    server.fault = null;
    await Promise.all(tabs.map((tab) => tab.outbox.flush()));
    assert.deepEqual([server.annotations.size, server.annotations.get(id).version, browser.items.size], [2, 2, 0]);
    for (const { store } of tabs) assert.deepEqual([store.get(id).label, store.get(id).unsaved], [4, undefined]);
  });
}

test("a tab learns what another has saved without waiting for the news", async () => {
  const { server, browser, outbox, change } = setUp();
  const other = browser.open(server);
  change("old", { label: 4 });
  await outbox.flush();
  other.change("old", { label: 5 });
  await other.outbox.flush();
  assert.deepEqual([server.annotations.get("old").label, other.outbox.changes], [5, []]);
});

test("one person's work is neither shown to nor sent by the next person in that browser", async () => {
  const { server, browser, storage, outbox, editor } = setUp();
  server.fault = { before: true, status: 401 };
  editor.draw(BOX);
  await outbox.flush();
  server.fault = null;
  const next = browser.open(server, "ad");
  await next.outbox.flush();
  assert.deepEqual([next.store.calls.length, server.annotations.size], [1, 1]);
  assert.deepEqual(ownersOfChanges(storage), ["ada"]);
});

test("a conflict holds up only its own call until the person decides", async () => {
  for (const [decide, label, end_s] of [
    [({ outbox }) => outbox.discard(outbox.changes[0]), 9, 2],
    [({ outbox }) => outbox.retry(outbox.changes[0], {}, 2), 4, 5],
  ]) {
    const page = setUp();
    const { server, outbox, store, editor, change } = page;
    server.edit("old", { label: 9, note: "theirs" });
    change("old", { label: 4 });
    change("old", { end_s: 5 });
    const other = editor.draw(BOX);
    await outbox.flush();
    assert.deepEqual(
      [store.saved("old").label, store.get("old").label, server.annotations.get("old").version],
      [9, 4, 2],
    );
    assert.ok(outbox.changes[0].problem.conflict && server.annotations.has(other));
    decide(page);
    await outbox.flush();
    for (const call of [server.annotations.get("old"), store.get("old")]) {
      assert.deepEqual([call.label, call.end_s, call.note, call.unsaved], [label, end_s, "theirs", undefined]);
    }
  }
});

test("news that arrives during a drag is not overwritten by it, unless it is about something else", async () => {
  for (const [theirs, end_s] of [
    [{ end_s: 9 }, 9],
    [{ note: "theirs" }, 3],
  ]) {
    const { server, outbox, store, editor } = setUp();
    const seen = store.get("old");
    server.edit("old", theirs);
    store.receive(server.news);
    editor.change("resize", seen, { end_s: 3 });
    await outbox.flush();
    assert.equal(server.annotations.get("old").end_s, end_s);
  }
});

test("a refused change is kept with its reason, and so is one that keeps breaking the server", async () => {
  for (const status of [400, 403, 404, 500]) {
    const { server, outbox, store, editor } = setUp();
    server.fault = { before: true, status };
    const id = editor.draw(BOX);
    for (let attempt = 0; attempt < 5; attempt++) await outbox.flush();
    server.fault = null;
    await outbox.flush();
    assert.deepEqual(
      [outbox.changes[0].problem.message, store.get(id).unsaved, server.annotations.size],
      ["Refused.", true, 1],
    );
    outbox.retry(outbox.changes[0]);
    await outbox.flush();
    assert.equal(server.annotations.get(id).version, 1);
  }
});

test("with the storage full, work is held in the page, which knows that it must stay open", async () => {
  const { server, browser, outbox, editor, change } = setUp();
  browser.full = true;
  const id = editor.draw(BOX);
  change(id, { label: 4 });
  assert.ok(outbox.atRisk);
  await outbox.flush();
  assert.deepEqual([server.annotations.get(id).label, outbox.atRisk], [4, false]);
});

test("undo and redo go through drawing, labelling and deleting", async () => {
  const { server, outbox, steps, editor, change } = setUp();
  const id = editor.draw(BOX);
  change(id, { label: 4 });
  change(id, { deleted: true });
  const states = [];
  for (const direction of ["undo", "undo", "undo", "undo", "redo", "redo"]) {
    steps[direction]();
    await outbox.flush();
    states.push(server.annotations.get(id).deleted ? "gone" : server.annotations.get(id).label);
  }
  assert.deepEqual(states, [4, null, "gone", "gone", null, 4]);
});

test("an undo names what it takes back, and one that is refused changes nothing and holds nothing up", async () => {
  const { server, outbox, store, steps, editor, change } = setUp();
  const id = editor.draw(BOX);
  await outbox.flush();
  server.edit(id, { label: 9 });
  store.receive(server.news);
  steps.undo();
  await outbox.flush();
  assert.equal(server.received[1].undoes, server.received[0].id);
  assert.deepEqual([store.get(id).deleted, outbox.changes[0].problem.conflict], [false, true]);
  change(id, { note: "Loud" });
  await outbox.flush();
  assert.equal(server.annotations.get(id).note, "Loud");
});

test("a refused change holds up no other, and goes alone when it is discarded, undone or put right", async () => {
  for (const [settle, pods] of [
    [({ outbox }) => outbox.discard(outbox.changes[0]), []],
    [({ steps }) => [steps.undo(), steps.undo(), steps.redo()], []],
    [({ change }) => change("old", { pods: ["J"] }), ["J"]],
  ]) {
    const page = setUp();
    page.change("old", { pods: ["LONG"] });
    page.change("old", { label: 4 });
    await page.outbox.flush();
    settle(page);
    await page.outbox.flush();
    assert.deepEqual([page.store.saved("old").label, page.store.saved("old").pods, page.outbox.changes], [4, pods, []]);
  }
});

test("a change that is undone before its refusal comes is never mentioned", async () => {
  const { outbox, steps, change } = setUp();
  change("old", { pods: ["LONG"] });
  steps.undo();
  await outbox.flush();
  assert.deepEqual(outbox.changes, []);
});

test("a call is not made an exemplar if its verdict is refused", async () => {
  const { server, outbox, store, steps } = setUp();
  steps.make("verify", [exemplar(store.get("old"), true, patch(store.get("old"), { pods: ["LONG"] }))]);
  await outbox.flush();
  outbox.discard(outbox.changes[0]);
  assert.deepEqual([server.received.length, outbox.changes], [1, []]);
});

test("a proposal goes and comes back with its box, before the server says so", async () => {
  const { server, outbox, store, steps } = setUp();
  const proposal = { ...BOX, id: "found", recording: RECORDING, call: 5, cursor: 1, version: 1, state: "open" };
  store.receive({ ...server.news, proposals: [proposal] });
  steps.make("accept", [draw(proposal, { ...BOX, call: 5 }, "found")]);
  assert.equal(store.proposals.length, 0);
  await outbox.flush();
  assert.equal(store.proposals.length, 0);
  store.receive({ ...server.news, proposals: [{ ...proposal, state: "accepted", version: 2 }] });
  steps.undo();
  assert.equal(store.proposals.length, 1);
  await outbox.flush();
  assert.equal(store.proposals.length, 1);
});

test("a call has a tag for each label, and the verdict marks the one that stands", () => {
  const { server, store } = setUp();
  for (const [author, label] of [
    ["ada", 4],
    ["ben", 9],
    ["cyd", 4],
  ]) {
    const status = author === "ben" ? "verified" : "unverified";
    server.edit(author, { ...BOX, author, label, label_name: `N${label}`, status, call: 5, lead: "ben" });
  }
  store.receive(server.news);
  const tags = tagsOf(store.callOf(store.get("cyd")), false).map(({ text }) => text);
  assert.deepEqual([store.calls.length, tags], [2, ["✓ N9 · ben", "N4 · ada"]]);
});

test("a refusal is read out however deep it lies", () => {
  assert.equal(new ApiError(400, { pods: { 0: ["Too long."], 1: ["Too long."] } }).message, "Too long.");
});

test("a note can be added and removed, and both undone", async () => {
  const { server, outbox, steps, store, editor } = setUp();
  const counts = [];
  for (const act of [
    () => editor.add("notes", { text: "Boat" }),
    () => editor.remove(store.notes[0]),
    () => steps.undo(),
    () => steps.undo(),
    () => steps.redo(),
    () => steps.redo(),
  ]) {
    act();
    await outbox.flush();
    counts.push(server.notes.size);
  }
  assert.deepEqual(counts, [1, 0, 1, 0, 1, 0]);
});

test("news that set out before a save does not undo it", async () => {
  const { server, outbox, store, editor, change } = setUp();
  const [stale, deliveries] = [server.news, store.deliveries];
  change("old", { label: 4 });
  editor.add("notes", { text: "Boat" });
  await outbox.flush();
  store.receive(stale, deliveries);
  assert.deepEqual([store.get("old").label, store.notes.length], [4, 1]);
});

test("an undo is called done only once the server has done it, and a refused one says so", async () => {
  const { server, outbox, steps, change } = setUp();
  const said = [];
  const undo = async () => {
    steps.undo(undoReporter("undo", (text) => said.push(text)));
    await outbox.flush();
  };
  change("old", { label: 4 });
  change("old", { end_s: 3 });
  await outbox.flush();
  await undo();
  server.edit("old", { label: 9 });
  await undo();
  assert.deepEqual(said, ["Undoing: edit…", "Undone: edit.", "Undoing: edit…", "Not undone: edit."]);
});
