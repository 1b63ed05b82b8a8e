// The map: vehicles, their trails and the mission's marks, over the site. North is up.

import { $, freshCanvas, roundStep, write } from "./dom.js";
import { drawGround } from "./ground.js";

const INK = "#1d2330";
const MARGIN_PX = 46;
const LEAST_SPAN_M = 80;
const CLICK_PX = 4;
const PICK_PX = 18;
const SIGN_PX = 7;
const LOOK_AHEAD_S = 4;
const known = (point) => point.every((value) => value !== null);

export class SiteMap {
  // While this is set, a click gives it a place instead of choosing a vehicle.
  onPlace = null;
  chosen = null;
  #setting; #frame; #trail = []; #labels = []; #pen;
  #centre = [0, 0]; #scale = 1; #groundView = "";
  // Until the operator moves the map, it widens to keep the mission in sight.
  #following = true; #bounds = null;

  constructor(onChoose) {
    this.canvas = $("map");
    this.onChoose = onChoose;
    this.#listen();
    new ResizeObserver(() => this.draw()).observe(this.canvas);
  }

  set(setting) {
    this.#setting = setting;
    this.#frame = null;
    write($("credit"), setting.site.credit);
  }

  take(frame) {
    this.#frame = frame;
    const earliest = frame.time_s - this.#setting.trail_s;
    const kept = frame.afresh ? [] : this.#trail.filter(([second]) => second >= earliest);
    this.#trail = [...kept, ...frame.trail];
  }

  draw() {
    if (!this.#frame || !this.canvas.clientWidth) return;
    if (this.#following) this.#follow();
    this.#drawGround();
    const { pen, height } = freshCanvas(this.canvas);
    [this.#pen, this.#labels] = [pen, []];
    const { vehicles, site, marks } = this.#setting;
    const pads = [];
    for (const { pad } of vehicles) {
      const apart = ([x, y]) => Math.hypot(x - pad[0], y - pad[1]) * this.#scale > 2 * SIGN_PX;
      if (pads.every(apart)) pads.push(pad);
    }
    for (const pad of pads) this.#sign(pad, "H");
    for (const point of site.rally_points) this.#sign(point, "R");
    vehicles.forEach((vehicle, index) => this.#drawTrail(vehicle, index));
    for (const mark of [...marks, ...this.#frame.marks]) this.#drawMark(mark);
    vehicles.forEach((vehicle, index) => this.#drawVehicle(vehicle, this.#frame.vehicles[index]));
    this.#drawLabels();
    const metres = roundStep(120 / this.#scale);
    this.#stroke([[14, height - 14], [14 + metres * this.#scale, height - 14]], INK, 2);
    this.#text(`${metres} m`, 14, height - 25, INK);
  }

  #toScreen([x, y]) {
    const { clientWidth, clientHeight } = this.canvas;
    return [
      clientWidth / 2 + (x - this.#centre[0]) * this.#scale,
      clientHeight / 2 - (y - this.#centre[1]) * this.#scale,
    ];
  }

  #toSite(x, y) {
    const [left, bottom] = this.#toScreen([0, 0]);
    return [(x - left) / this.#scale, (bottom - y) / this.#scale];
  }

  #follow() {
    const { vehicles, marks } = this.#frame;
    const points = [
      ...this.#setting.vehicles.map(({ pad }) => pad),
      ...vehicles.map(({ at }) => at),
      ...marks.flatMap(({ at }) => at),
    ].filter(known);
    const bounds = (this.#bounds ??= [[Infinity, -Infinity], [Infinity, -Infinity]]);
    bounds.forEach((range, axis) => {
      const values = points.map((point) => point[axis]);
      const [least, most] = [Math.min(...values), Math.max(...values)];
      // With room to spare, so that the view moves seldom.
      const spare = 0.06 * Math.max(most - least, LEAST_SPAN_M);
      if (least < range[0]) range[0] = least - spare;
      if (most > range[1]) range[1] = most + spare;
    });
    this.#fit(bounds);
  }

  #fit(bounds) {
    const room = [this.canvas.clientWidth, this.canvas.clientHeight];
    this.#centre = bounds.map(([least, most]) => (least + most) / 2);
    const scales = bounds.map(([least, most], axis) =>
      Math.max(room[axis] - MARGIN_PX, 10) / Math.max(most - least, LEAST_SPAN_M));
    this.#scale = Math.min(...scales);
  }

  #zoom(factor, x = this.canvas.clientWidth / 2, y = this.canvas.clientHeight / 2) {
    const before = this.#toSite(x, y);
    this.#scale = Math.min(Math.max(this.#scale * factor, 0.01), 60);
    const after = this.#toSite(x, y);
    this.#pan(before[0] - after[0], before[1] - after[1]);
  }

  #pan(east, north) {
    this.#centre = [this.#centre[0] + east, this.#centre[1] + north];
    this.#following = false;
    this.draw();
  }

  #listen() {
    const canvas = this.canvas;
    let last = null, dragged = 0;
    canvas.onpointerdown = (event) => {
      [last, dragged] = [event, 0];
      canvas.setPointerCapture(event.pointerId);
    };
    canvas.onpointermove = (event) => {
      const [x, y] = this.#toSite(event.offsetX, event.offsetY);
      write($("pointer"), `${x.toFixed(0)} m east, ${y.toFixed(0)} m north`);
      if (!last) return;
      const [right, down] = [event.clientX - last.clientX, event.clientY - last.clientY];
      [last, dragged] = [event, dragged + Math.hypot(right, down)];
      if (dragged > CLICK_PX) this.#pan(-right / this.#scale, down / this.#scale);
    };
    canvas.onpointerup = (event) => {
      if (last && dragged <= CLICK_PX) this.#click(event.offsetX, event.offsetY);
      last = null;
    };
    canvas.onpointercancel = () => (last = null);
    canvas.onwheel = (event) => {
      event.preventDefault();
      this.#zoom(event.deltaY < 0 ? 1.2 : 1 / 1.2, event.offsetX, event.offsetY);
    };
    $("zoom-in").onclick = () => this.#zoom(1.5);
    $("zoom-out").onclick = () => this.#zoom(1 / 1.5);
    $("fit-mission").onclick = () => {
      [this.#following, this.#bounds] = [true, null];
      this.draw();
    };
    $("fit-site").onclick = () => {
      this.#fit(this.#setting.site.fence_m.map((side) => [0, side]));
      this.#pan(0, 0);
    };
  }

  #click(x, y) {
    if (this.onPlace) return this.onPlace(this.#toSite(x, y).map((m) => Math.round(m * 10) / 10));
    const ranges = this.#frame.vehicles.map(({ at }) => {
      const [across, down] = this.#toScreen(at);
      return known(at) ? Math.hypot(across - x, down - y) : Infinity;
    });
    const least = Math.min(...ranges);
    if (least < PICK_PX) this.onChoose(this.#setting.vehicles[ranges.indexOf(least)].name);
  }

  #drawGround() {
    const view = [this.#centre, this.#scale, this.canvas.clientWidth, this.canvas.clientHeight].join();
    if (view === this.#groundView) return;
    this.#groundView = view;
    const { pen } = freshCanvas($("ground"));
    pen.transform(this.#scale, 0, 0, -this.#scale, ...this.#toScreen([0, 0]));
    drawGround(pen, this.#setting.site, 1 / this.#scale);
  }

  #drawTrail({ colour }, index) {
    const points = [...this.#trail.map(([, places]) => places[index]), this.#frame.vehicles[index].at];
    this.#stroke(points.filter(known).map((point) => this.#toScreen(point)), `${colour}55`, 2);
  }

  #drawMark({ shape, at, colour, label, radius_m, faint }) {
    if (!at.every(known)) return;
    const points = at.map((point) => this.#toScreen(point));
    const [[x, y]] = points, radius = radius_m * this.#scale;
    if (shape === "line") this.#stroke(points, colour, 1.6, faint);
    if (shape === "outline") this.#stroke([...points, points[0]], `${colour}88`, 1, faint);
    if (shape === "disc") this.#circle(x, y, radius, `${colour}59`, colour);
    if (shape === "ring") this.#circle(x, y, radius, null, colour, faint);
    if (shape === "person") this.#circle(x, y, 6, faint ? null : colour, faint ? colour : "#fff", faint);
    if (shape === "mast") this.#stroke([[x - 6, y + 7], [x, y - 8], [x + 6, y + 7], [x - 6, y + 7]], colour, 2.5);
    if (!label) return;
    const toRim = shape === "ring" ? radius * Math.SQRT1_2 : 0;
    this.#labels.push({ label, x: x - toRim, y: y - toRim, colour, centred: radius > 0 });
  }

  #drawVehicle({ name, colour }, { at, estimate, velocity, heard }) {
    if (!known(at)) return;
    const [x, y] = this.#toScreen(at), tint = heard ? colour : "#8a93a3";
    const [seenX, seenY] = this.#toScreen(estimate);
    if (known(estimate) && Math.hypot(seenX - x, seenY - y) > 2) {
      this.#stroke([[x, y], [seenX, seenY]], tint, 1);
      this.#circle(seenX, seenY, 7, null, tint, true);
    }
    if (name === this.chosen) this.#circle(x, y, 15, "#ffffffaa", INK);
    const ahead = [0, 1].map((axis) => at[axis] + LOOK_AHEAD_S * velocity[axis]);
    this.#stroke([[x, y], this.#toScreen(ahead)], tint, 2);
    for (const across of [-4.5, 4.5]) {
      for (const down of [-4.5, 4.5]) this.#circle(x + across, y + down, 3.4, "#fff", tint);
    }
    this.#circle(x, y, 3.2, tint, tint);
    this.#labels.push({ label: name, x, y, colour: tint });
  }

  // Each takes the first free side of its mark. In a crowd, the vehicles' win.
  #drawLabels() {
    const taken = this.#labels.filter(({ centred }) => !centred).map(({ x, y }) => [x - 6, x + 6, y]);
    this.#pen.font = "600 12px system-ui, sans-serif";
    for (const { label, x, y, colour, centred } of this.#labels.reverse()) {
      const width = this.#pen.measureText(label).width, middle = x - width / 2;
      const beside = [[x + 13, y], [x - 13 - width, y], [middle, y + 18], [middle, y - 18]];
      const free = (centred ? [[middle, y], ...beside.slice(2)] : beside).find(([left, line]) =>
        left > 0 && left + width < this.canvas.clientWidth &&
        taken.every(([from, to, other]) => left > to || left + width < from || Math.abs(line - other) > 13));
      if (!free) continue;
      taken.push([free[0] - 2, free[0] + width + 2, free[1]]);
      this.#text(label, ...free, colour);
    }
  }

  #sign(point, letter) {
    const [x, y] = this.#toScreen(point);
    this.#circle(x, y, SIGN_PX, "#ffffffcc", "#8a93a3");
    Object.assign(this.#pen, { font: "700 9px system-ui, sans-serif", fillStyle: "#5d6677" });
    Object.assign(this.#pen, { textAlign: "center", textBaseline: "middle" });
    this.#pen.fillText(letter, x, y + 0.5);
  }

  #text(text, x, y, fillStyle) {
    const pen = Object.assign(this.#pen, { fillStyle, strokeStyle: "#ffffffdd", lineWidth: 3 });
    Object.assign(pen, { textAlign: "left", textBaseline: "middle" }).setLineDash([]);
    pen.strokeText(text, x, y);
    pen.fillText(text, x, y);
  }

  #stroke(points, strokeStyle, lineWidth, dashed = false) {
    const pen = Object.assign(this.#pen, { strokeStyle, lineWidth });
    pen.setLineDash(dashed ? [4, 5] : []);
    pen.beginPath();
    for (const [x, y] of points) pen.lineTo(x, y);
    pen.stroke();
  }

  #circle(x, y, radius, fillStyle, strokeStyle, dashed = false) {
    const pen = Object.assign(this.#pen, { fillStyle, strokeStyle, lineWidth: 1.5 });
    pen.setLineDash(dashed ? (radius > 12 ? [5, 6] : [2, 3]) : []);
    pen.beginPath();
    pen.arc(x, y, radius, 0, 2 * Math.PI);
    if (fillStyle) pen.fill();
    pen.stroke();
  }
}
