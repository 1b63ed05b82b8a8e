// The curves, slot by slot. A gap is a slot with nothing to measure, such as a silent radio's.

import { $, freshCanvas, make, roundStep, write } from "./dom.js";

const [LEFT, RIGHT, TOP, BOTTOM] = [38, 14, 8, 18];
const LEAST_SLOTS = 20;
const figure = (value) => (value == null ? "–" : value.toFixed(Math.abs(value) < 10 ? 2 : Math.abs(value) < 100 ? 1 : 0));

export class Plots {
  #plots = []; #readings = []; #slots = 0; #changed = false;

  constructor() {
    new ResizeObserver(() => this.draw(true)).observe($("plots"));
  }

  set({ plots, slots }) {
    this.#slots = slots;
    this.#plots = plots.map(({ title, unit, curves, optional }) => {
      const keys = curves.map(() => make("span")), note = make("small"), canvas = make("canvas");
      keys.forEach((key, index) => (key.style.color = curves[index].colour));
      const panel = make("div", { className: "panel" },
        make("h2", {}, title, note), make("p", { className: "legend" }, ...keys), canvas);
      panel.hidden = optional;
      return { panel, optional, unit, curves, keys, note, canvas };
    });
    $("plots").replaceChildren(...this.#plots.map(({ panel }) => panel));
  }

  take({ afresh, readings }) {
    if (afresh) this.#readings = [];
    this.#readings.push(...readings);
    this.#changed ||= afresh || readings.length > 0;
  }

  draw(anyway = false) {
    if (!this.#changed && !anyway) return;
    this.#changed = false;
    this.#plots.forEach((plot, index) => {
      const series = plot.curves.map(({ key }) => this.#readings.map(([, values]) => values[key] ?? null));
      plot.panel.hidden = plot.optional && series[0].every((value) => value === null);
      if (plot.panel.hidden) return;
      plot.curves.forEach(({ label }, curve) => write(plot.keys[curve], `${label} ${figure(series[curve].at(-1))}`));
      const scores = index ? [] : series[0].filter((value) => value !== null);
      const mean = scores.length ? `mean ${figure(scores.reduce((a, b) => a + b) / scores.length)} ` : "";
      write(plot.note, mean + plot.unit);
      this.#drawPlot(plot, series);
    });
  }

  #drawPlot({ canvas, curves }, series) {
    const { pen, width, height } = freshCanvas(canvas);
    const values = series.flat().filter((value) => value !== null);
    const least = values.reduce((a, b) => Math.min(a, b), 0), most = values.reduce((a, b) => Math.max(a, b), least + 1);
    const step = roundStep((most - least) / 2);
    const [low, high] = [Math.floor(least / step), Math.ceil(most / step)];
    const reached = Math.max((this.#readings.at(-1)?.[0] ?? 0) + 1, LEAST_SLOTS);
    const slots = Math.min(Math.ceil(reached / roundStep(reached / 2)) * roundStep(reached / 2), this.#slots);
    const across = (slot) => LEFT + ((width - LEFT - RIGHT) * slot) / slots;
    const down = (value) => TOP + ((height - TOP - BOTTOM) * (high - value / step)) / (high - low);

    Object.assign(pen, { font: "10px system-ui, sans-serif", textAlign: "right", textBaseline: "middle" });
    for (let line = low; line <= high; line++) {
      pen.fillStyle = line ? "#eceff3" : "#b9c0cc";
      pen.fillRect(LEFT, Math.round(down(line * step)), width - LEFT - RIGHT, 1);
      pen.fillStyle = "#5d6677";
      pen.fillText(Number((line * step).toPrecision(6)), LEFT - 5, down(line * step));
    }
    pen.textAlign = "center";
    for (let slot = 0; slot <= slots; slot += roundStep(Math.max(slots / 2, 1))) {
      pen.fillText(slot || "slot 0", across(slot), height - 8);
    }
    // The first curve is drawn last, on top.
    for (let curve = curves.length - 1; curve >= 0; curve--) {
      Object.assign(pen, { strokeStyle: curves[curve].colour, lineWidth: 1.7 }).beginPath();
      series[curve].forEach((value, index, all) => {
        if (value === null) return;
        const point = [across(this.#readings[index][0]), down(value)];
        if (all[index - 1] == null) pen.moveTo(point[0] - 0.5, point[1]);
        pen.lineTo(...point);
      });
      pen.stroke();
    }
  }
}
