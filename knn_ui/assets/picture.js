// The picture: a plotly figure with query pins on top. It draws what it is sent and reports gestures in data units.

import { ARROWS, clamp, follow, patch, themed } from "./dom.js";

const CONFIG = { displayModeBar: false, scrollZoom: true, doubleClick: false, showTips: false, showSendToCloud: false };
const CLICK_SLOP = 5; // pixels that a pointer may move and still click
const REACH = 12; // pixels around the pointer that an editing tool touches

export class Picture {
  constructor(element, board) {
    Object.assign(this, { element, board, drawn: {} });
    element.innerHTML = '<div class="knn-plot"></div><div class="knn-pins"></div>';
    [this.plot, this.pins] = element.children;
    element.addEventListener("pointerdown", (event) => this.press(event), true);
    element.addEventListener("pointermove", (event) => this.hint(event));
    // Plotly would claim every touch for panning, and the page could not scroll.
    element.addEventListener("touchstart", (event) => event.stopPropagation(), { capture: true, passive: true });
    this.pins.addEventListener("keydown", (event) => this.key(event));
    // A click leaves a pin under the pointer, and the wheel should still zoom there.
    this.pins.addEventListener("wheel", (event) => {
      event.preventDefault();
      this.plot.querySelector(".nsewdrag").dispatchEvent(new WheelEvent("wheel", event));
    }, { passive: false });
  }

  /** Patching a path or an image costs a fraction of redrawing the points, so redraw only when they change. */
  draw(content) {
    const { axes, points, layers } = (this.content = content);
    if (!axes || !points || !this.element.clientWidth) return;
    const { Plotly, palette, channel } = this.board;
    const { clientWidth: width, clientHeight: height } = this.element;
    const old = this.drawn;
    // A zoom made here stands until the server has heard of it.
    const adopt = !this.range || (this.adopted !== axes && channel.settled && !channel.pending.includes("axes"));
    const range = adopt ? (this.adopted = axes).range : this.range;
    const redraw = adopt || old.axes !== axes || old.points !== points || old.palette !== palette
      || old.width !== width || old.height !== height;
    Object.assign(this, { range, width, height, margin: axes.layout.margin });
    const shapes = themed(layers.flatMap((layer) => layer?.shapes ?? []).map((shape) => this.sized(shape)), palette);
    // Plotly tells images apart by their size and place, and would draw only the first of several that share both.
    const images = layers.flatMap((layer) => layer?.images ?? []).map((image, i) => ({ ...image, sizex: image.sizex * (1 + i * 1e-9) }));
    const changes = redraw ? null : differences({ shapes, images }, old);
    if (!changes) {
      const layout = { ...themed(axes.layout, palette), width, height, ...structuredClone({ shapes, images }) };
      layout.xaxis.range = range.slice(0, 2);
      layout.yaxis.range = range.slice(2);
      Plotly.react(this.plot, themed(points, palette), layout, CONFIG);
      if (!old.axes) this.watchZoom();
    } else if (Object.keys(changes).length) this.patchFigure(changes);
    this.drawn = { axes, points, palette, width, height, shapes, images };
    this.placePins();
  }

  /**
   * Told of a new path, plotly recalculates every point in case the axes must grow. Ours never do, so the path is
   * put in place directly, and setting the shape's opacity has plotly redraw that shape alone.
   */
  patchFigure(changes) {
    this.plot.layout.shapes?.forEach((shape, i) => {
      if (!(`shapes[${i}].path` in changes)) return;
      shape.path = changes[`shapes[${i}].path`];
      delete changes[`shapes[${i}].path`];
      changes[`shapes[${i}].opacity`] ??= shape.opacity ?? 1;
    });
    this.board.Plotly.relayout(this.plot, changes);
  }

  watchZoom() {
    const track = (changes) => {
      if (!Object.keys(changes).some((name) => name.includes("axis.range"))) return false;
      const live = ["xaxis", "yaxis"].flatMap((a) => [0, 1].map((i) => changes[`${a}.range[${i}]`] ?? this.plot.layout[a].range[i]));
      this.range = live;
      this.placePins();
      return true;
    };
    this.plot.on("plotly_relayouting", track);
    this.plot.on("plotly_relayout", (changes) => {
      if (!track(changes)) return;
      this.adopted = null; // if the server refuses this view, its own comes back
      this.board.stream({ type: "set", name: "view", value: this.range });
    });
  }

  zoom(factor) {
    const about = (low, high) => [-1, 1].map((side) => (low + high) / 2 + (side * factor * (high - low)) / 2);
    const [x0, x1, y0, y1] = this.range;
    this.board.Plotly.relayout(this.plot, { "xaxis.range": about(x0, x1), "yaxis.range": about(y0, y1) });
  }

  /** Data units per pixel, across and up. */
  get pixel() {
    const [x0, x1, y0, y1] = this.range;
    const { l, r, t, b } = this.margin;
    return [(x1 - x0) / (this.width - l - r), (y1 - y0) / (this.height - t - b)];
  }

  locate(event) {
    const box = this.element.getBoundingClientRect();
    const [across, up] = this.pixel;
    const [x0, , , y1] = this.range;
    return [x0 + (event.clientX - box.left - this.margin.l) * across, y1 - (event.clientY - box.top - this.margin.t) * up];
  }

  /** Name the neighbour under the pointer, where the table is too long for it to have a point of its own. */
  hint(event) {
    if (!this.range) return;
    const [at, pixel] = [this.locate(event), this.pixel];
    const near = ([place]) => place.every((value, i) => Math.abs(value - at[i]) < 6 * pixel[i]);
    this.element.title = this.content.layers.flatMap((layer) => layer?.tips ?? []).find(near)?.[1] ?? "";
  }

  confine([x, y]) {
    const [x0, x1, y0, y1] = this.range;
    return [clamp(x, x0, x1), clamp(y, y0, y1)];
  }

  contains(point) {
    return this.confine(point).every((value, i) => value === point[i]);
  }

  /** Marks have a size in pixels, which only the browser knows. All the marks of a shape make one path. */
  sized({ marks, radius, ...shape }) {
    if (!marks) return shape;
    const [w, h] = this.pixel.map((size) => size * radius);
    const ring = ([x, y]) => {
      const [left, right, top, bottom] = [x - w, x + w, y + (4 * h) / 3, y - (4 * h) / 3];
      return `M${left},${y}C${left},${top} ${right},${top} ${right},${y}C${right},${bottom} ${left},${bottom} ${left},${y}Z`;
    };
    const cross = ([x, y]) => `M${x - w},${y - h}L${x + w},${y + h}M${x - w},${y + h}L${x + w},${y - h}`;
    return { ...shape, path: marks.map(shape.name === "mistakes" ? cross : ring).join("") || "M0,0" };
  }

  placePins() {
    const [across, up] = this.pixel;
    patch(this.pins, this.content.pins ?? "");
    for (const pin of this.pins.children) {
      const moved = this.moved?.letter === pin.dataset.letter && (this.moved.held || !this.board.channel.settled);
      const [x, y] = (pin.at = moved ? this.moved.at : JSON.parse(pin.dataset.at));
      pin.hidden = !this.contains([x, y]);
      pin.style.left = `${this.margin.l + (x - this.range[0]) / across}px`;
      pin.style.top = `${this.margin.t + (this.range[3] - y) / up}px`;
    }
  }

  movePin(letter, at, held) {
    this.moved = { letter, at, held };
    this.board.stream({ type: "drag", letter, at });
    this.placePins();
  }

  press(event) {
    if (!this.range || event.button !== 0 || !event.isPrimary) return;
    const pin = event.target.closest(".knn-pin");
    const start = this.locate(event);
    if (!pin && !this.contains(start)) return;
    if (!pin) document.activeElement?.blur(); // plotly and the tools would leave the keyboard in the last field used
    const editing = !pin && this.board.state.tool !== "query";
    let dragged = false;
    const travel = (to) => (dragged ||= Math.hypot(to.clientX - event.clientX, to.clientY - event.clientY) > CLICK_SLOP);
    const here = (to) => this.confine(this.locate(to));
    if (pin) {
      const { letter } = pin.dataset;
      follow(event, (to) => travel(to) && this.movePin(letter, here(to), true), () => {
        if (dragged) this.moved.held = false;
        else this.board.send({ type: "select", value: letter });
      });
    } else if (editing) {
      event.preventDefault(); // no mouse events follow, so plotly does not pan
      const reach = this.pixel.map((size) => size * REACH);
      this.board.send({ type: "stroke", points: [start], reach, begin: true });
      let last = event;
      const extend = (to) => this.board.stream({ type: "stroke", points: between(last, (last = to)).map(here), reach });
      follow(event, (to) => travel(to) && extend(to), () => {});
    } else {
      follow(event, travel, (_, cancelled) => dragged || cancelled || this.board.send({ type: "place", at: start }));
    }
  }

  key(event) {
    const { letter } = event.target.dataset;
    const arrow = ARROWS[event.key];
    if (arrow) {
      const pixels = event.shiftKey ? 40 : 8;
      this.movePin(letter, this.confine(event.target.at.map((v, i) => v + arrow[i] * pixels * this.pixel[i])), false);
    } else if (event.key === "Delete" || event.key === "Backspace") this.board.send({ type: "remove", letter });
    else if (event.key === "Enter" || event.key === " ") this.board.send({ type: "select", value: letter });
    else return;
    event.preventDefault();
  }

  /** The figure with the pins drawn into it, and a scale for any ramp. */
  get figure() {
    const { $paper, $ink } = this.board.palette;
    const annotations = [...this.pins.children].filter((pin) => !pin.hidden).map((pin) => ({
      x: pin.at[0], y: pin.at[1], text: `<b>${pin.dataset.letter}</b>`,
      showarrow: false, bgcolor: $ink, borderpad: 3, font: { color: $paper },
    }));
    const data = this.plot.data.map((trace) => (trace.marker?.colorscale ? { ...trace, marker: { ...trace.marker, showscale: true } } : trace));
    return { data, layout: { ...this.plot.layout, annotations } };
  }
}

/** A quick hand is reported only now and then. These are the places that it passed, too close to miss a row. */
function between(from, to) {
  const [across, down] = [to.clientX - from.clientX, to.clientY - from.clientY];
  const length = Math.ceil(Math.hypot(across, down) / (REACH / 2)) || 1;
  return Array.from({ length }, (_, i) => ({ clientX: from.clientX + (across * (i + 1)) / length, clientY: from.clientY + (down * (i + 1)) / length }));
}

/** The relayout that turns the old shapes and images into the new, or null if they are not the same ones. */
function differences(lists, old) {
  const changes = {};
  for (const [list, items] of Object.entries(lists)) {
    if (items.length !== old[list].length || items.some((item, i) => item.name !== old[list][i].name)) return null;
    items.forEach((item, i) => {
      for (const [name, value] of Object.entries(item)) {
        const was = old[list][i][name];
        const same = typeof value === "object" ? JSON.stringify(value) === JSON.stringify(was) : value === was;
        if (!same) changes[`${list}[${i}].${name}`] = value;
      }
    });
  }
  return changes;
}
