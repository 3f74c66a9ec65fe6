// Puts the parts that the server sends in their places, and forwards what the user does. There is no KNN here.

import { patch, readPalette, setAttribute, setValue } from "./dom.js";
import { KChart } from "./kchart.js";
import { Picture } from "./picture.js";
import { channel } from "./tab.js";

const PLAY_STEP_MS = 220;
const BUSY_AFTER_MS = 350;
const boards = new WeakMap();

const SKELETON = `
<div data-place="top"></div>
<div data-part="controls" class="knn-controls"></div>
<div class="knn-main">
  <div class="knn-left knn-card">
    <div data-part="tools" class="knn-tools"></div>
    <div class="knn-pictures">
      <figure><figcaption data-part="verdict"></figcaption><div class="knn-stage knn-picture"></div></figure>
      <figure class="knn-rival"><figcaption data-part="rival_verdict"></figcaption><div class="knn-picture"></div></figure>
      <div data-place="instead"></div>
      <div data-part="notice" class="knn-notice" role="status"></div>
    </div>
    <div data-part="legend" class="knn-legend"></div>
    <div class="knn-busy" role="status" hidden><span></span><progress></progress></div>
  </div>
  <section class="knn-answer knn-card" aria-label="The answer, and why"><div data-place="side"></div><div data-part="answer"></div></section>
  <section class="knn-k-chart knn-card" aria-label="Score against k">
    <div data-part="readout" class="knn-readout"></div>
    <div class="knn-track" tabindex="0" role="slider" aria-label="k, on the chart">
      <div class="knn-plot"></div><div data-part="strip"></div><div class="knn-cursor"></div>
    </div>
  </section>
</div>`;

const plotlyLoaded = new Promise((resolve) => {
  const src = new URL("plotly.min.js", import.meta.url);
  document.head.append(Object.assign(document.createElement("script"), { src, onload: () => resolve(window.Plotly) }));
});

/** Streamlit calls this on every run of the page and on a change of theme. It returns the clean-up. */
export function mount(component) {
  const parent = component.parentElement;
  if (!boards.has(parent)) boards.set(parent, new Board(parent));
  const board = boards.get(parent);
  board.attach(component);
  return () => (board.close(), boards.delete(parent));
}

class Board {
  state = { stops: [1], k: 1, tool: "query" };
  shown = {}; // part name -> the HTML on screen
  scripted = {}; // part name -> the instance of its script
  channel = channel;
  scrubbed = null; // the k under the user's hand, until the server has caught up

  constructor(parent) {
    this.root = Object.assign(document.createElement("div"), { className: "knn-board", innerHTML: SKELETON });
    parent.append(this.root);
    this.slots = [...this.root.querySelectorAll("[data-part]")];
    this.pictures = [...this.root.querySelectorAll(".knn-picture")].map((element) => new Picture(element, this));
    this.pictures[0].element.insertAdjacentHTML("beforeend", '<div data-place="over"></div>');
    this.chart = new KChart(this.root.querySelector(".knn-k-chart"), this);
    this.busy = this.root.querySelector(".knn-busy");
    this.closing = new AbortController();
    this.listen();
    this.sizes = new ResizeObserver(() => this.resized());
    [this.pictures[0].element, this.chart.plot].forEach((element) => this.sizes.observe(element));
    plotlyLoaded.then((Plotly) => ((this.Plotly = Plotly), this.draw()));
  }

  attach(component) {
    this.component = component;
    const palette = readPalette(this.root);
    if (JSON.stringify(palette) !== JSON.stringify(this.palette)) this.palette = palette;
    if (this.name !== component.data.name) {
      this.name = component.data.name;
      if (component.data.page) this.makeRoom({ name: "page", place: "top", script: component.data.page });
      channel.show(this);
      channel.refresh();
    }
    this.draw();
  }

  close() {
    this.play(false);
    if (channel.board === this) channel.show(null);
    this.closing.abort();
    this.sizes.disconnect();
    this.root.querySelectorAll(".knn-plot").forEach((plot) => this.Plotly?.purge(plot));
    this.root.remove();
  }

  get size() {
    const { clientWidth, clientHeight } = this.pictures[0].element;
    return [clientWidth, clientHeight];
  }

  resized() {
    if (channel.board === this && this.size[0] && String(this.size) !== this.reported) this.stream({ type: "size", size: this.size });
    this.reported = String(this.size);
    this.draw();
  }

  send(event) {
    channel.send(event);
  }

  stream(event) {
    channel.stream(event);
  }

  listen() {
    const on = (type, selector, handler) =>
      this.root.addEventListener(type, (event) => {
        const element = event.target.closest(selector);
        if (element) handler(element, event);
      });
    const forward = (element, more) => this.send({ ...JSON.parse(element.dataset.event), ...more });
    on("click", "button[data-event]", (button) => {
      if ("closes" in button.dataset) button.closest(".knn-menu").open = false;
      forward(button);
    });
    on("click", "button[data-action]", (button) => this.act(button.dataset.action));
    on("input", "input[type=text], textarea", (input) => (input.editing = true));
    on("focusout", "input, textarea", (input) => (input.editing = false));
    on("change", ":is(input, select, textarea)[data-event]", (input) => {
      input.editing = false;
      this.shown = {}; // a refused value leaves the HTML as it was, and must still be put right
      forward(input, { value: input.type === "checkbox" ? input.checked : input.value });
    });
    on("keydown", "input[inputmode=numeric]", (input, event) => {
      const next = Number(input.value) + { ArrowUp: 1, ArrowDown: -1 }[event.key];
      if (!(next >= 0)) return;
      event.preventDefault();
      input.value = next;
      input.dispatchEvent(new Event("change", { bubbles: true }));
    });
    on("input", ".knn-k-slider", (slider) => this.scrub(this.state.stops[slider.value]));
    on("change", ".knn-k-slider", () => this.commitK());
    // While k is played or dragged it is ahead of the server's, so it is sent before anything else can happen.
    const anywhere = (types, handler) => types.forEach((type) => document.addEventListener(type, handler, { capture: true, signal: this.closing.signal }));
    anywhere(["pointerdown", "focusin"], ({ target }) => target.closest?.('[data-action="play"]') || this.play(false));
    anywhere(["pointerup", "pointercancel", "keyup"], () => this.player || this.commitK());
    anywhere(["keydown"], (event) => {
      const label = { z: event.shiftKey ? "Redo" : "Undo", y: "Redo" }[event.key?.toLowerCase()];
      if (!(event.ctrlKey || event.metaKey) || !label || event.target.matches("input, textarea")) return;
      event.preventDefault(); // the browser would undo the last typing too
      this.root.querySelector(`[aria-label="${label}"]`)?.click();
    });
    for (const type of ["pointerover", "focusin"]) on(type, ".knn-k-chart, .knn-k", () => this.askForFrames());
    const closeMenus = (unless) => this.root.querySelectorAll(".knn-menu[open]").forEach((menu) => (menu.open = menu.contains(unless)));
    anywhere(["pointerdown"], (event) => closeMenus(event.target));
    on("keydown", ".knn-menu", (menu, event) => event.key === "Escape" && (closeMenus(null), menu.firstChild.focus()));
  }

  act(action) {
    const [picture] = this.pictures;
    if (action === "play") this.play(!this.player);
    else if (action === "share" || action === "lessons") this.component.setTriggerValue("wish", action);
    else if (action === "zoom-in") picture.zoom(0.6);
    else if (action === "zoom-out") picture.zoom(1 / 0.6);
    else if (action.startsWith("save ")) import("./saving.js").then(({ save }) => save(this, this.part, ...action.split(" ").slice(1)));
  }

  get k() {
    return this.scrubbed ?? this.state.k;
  }

  get stop() {
    return this.state.stops.findLastIndex((k) => k <= this.k);
  }

  /** Have the server compute the other k's ahead, so that dragging needs no round trips. */
  askForFrames() {
    const { basis, settled, pending } = channel;
    if (this.askedFor === basis || !settled || pending.length) return;
    this.askedFor = basis;
    this.stream({ type: "refresh", frames: true });
  }

  scrub(k) {
    this.scrubbing = true;
    if (k === this.k) return;
    this.scrubbed = k;
    if (!channel.frames[k] || channel.watched) this.stream({ type: "set", name: "k", value: k, frames: true });
    this.drawing ||= requestAnimationFrame(() => ((this.drawing = 0), this.draw()));
  }

  commitK() {
    if (this.scrubbing && this.scrubbed !== null) this.stream({ type: "set", name: "k", value: this.scrubbed, frames: true });
    this.scrubbing = false;
  }

  play(on) {
    if (!on && !this.player) return;
    clearInterval(this.player);
    this.player = on && setInterval(() => {
      if (!channel.frames[this.k] && (!channel.settled || channel.pending.length)) return;
      const next = this.state.stops[this.stop + 1];
      if (next) this.scrub(next);
      else this.play(false);
    }, PLAY_STEP_MS);
    this.root.toggleAttribute("data-playing", on);
    if (!on) this.commitK();
    else if (this.stop === this.state.stops.length - 1) this.scrub(1);
  }

  draw() {
    const { root } = this;
    if (!this.scrubbing && channel.settled && !channel.pending.length) this.scrubbed = null;
    const frame = channel.frames[this.scrubbed] ?? {};
    const part = (this.part = (name) => (name === "notice" && channel.fault) || channel.parts.get(frame[name] ?? channel.view[name]));
    if (!part("state")) return this.showBusy();
    this.state = part("state");
    setAttribute(root, "class", ["knn-board", ...this.state.classes].join(" "));
    setAttribute(root, "data-pending", channel.pending.filter((name) => !frame[name]).join(" "));
    const added = this.state.added.filter(({ name }) => part(name));
    added.forEach((each) => this.makeRoom(each));
    for (const slot of this.slots) {
      const { part: name } = slot.dataset;
      const html = part(name)?.html ?? part(name) ?? "";
      if (typeof html === "string" && this.shown[name] !== html) patch(slot, (this.shown[name] = html));
    }
    const [slider, box] = root.querySelectorAll(".knn-k-slider, .knn-k-number");
    if (slider) slider.value = this.stop;
    if (box) setValue(box, this.k);
    if (this.Plotly) {
      const more = added.filter(({ place }) => place === "layer").map(({ name }) => name);
      ["", "rival_"].forEach((side, i) => {
        const layers = [side + "regions", "disagreement", "truth", "extras", ...more, side + "mistakes", side + "neighbours"].map(part);
        this.pictures[i].draw({ axes: part("axes"), points: part("points"), pins: part("pins"), layers });
      });
      // The picture is painted first; the chart follows a frame later.
      requestAnimationFrame(() => setTimeout(() => root.isConnected && this.chart.draw(channel.parts.get(channel.view.chart))));
    }
    Object.entries(this.scripted).forEach(([name, script]) => script?.draw(part(name)));
    this.showBusy();
  }

  /** Give a part that another module has added its element and its script, when it is first shown. */
  makeRoom({ name, place, script }) {
    if (place === "layer" || this.slots.some((slot) => slot.dataset.part === name)) return;
    const slot = this.root.querySelector(`[data-place="${place}"]`).appendChild(document.createElement("div"));
    slot.dataset.part = name;
    this.slots.push(slot);
    if (script) import(`./${script}`).then((module) => ((this.scripted[name] = new module.default(slot, this)), this.draw()));
  }

  showBusy() {
    const { live, settled, pending, progress, label, view } = channel;
    const busy = !live || !settled || pending.length > 0 || !view.state || !this.Plotly;
    this.root.ariaBusy = busy;
    const [text, bar] = this.busy.children;
    text.textContent = live ? label || "Working…" : "Connecting…";
    if (progress && live) bar.value = progress;
    else bar.removeAttribute("value");
    if (busy) this.busyTimer ||= setTimeout(() => (this.busy.hidden = false), BUSY_AFTER_MS);
    if (!busy || (!pending.length && view.state && live && channel.held)) {
      this.busyTimer = clearTimeout(this.busyTimer);
      this.busy.hidden = true;
    }
  }
}
