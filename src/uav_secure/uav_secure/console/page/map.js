// The map: vehicles, their trails and the mission's marks, over the site. North is up.

import { $, freshCanvas, namesInBrief, roundStep, write } from "./dom.js";
import { drawGround } from "./ground.js";
import { boxAround, crowds, placeLabels } from "./labels.js";

const INK = "#1d2330", GREY = "#8a93a3", RED = "#c21f35";
const MARGIN_PX = 46;
const LEAST_SPAN_M = 80;
const CLICK_PX = 4;
const PICK_PX = 22;
const VEHICLE_PX = 9;
const LONGEST_LABEL = 28;
const SIGN_PX = 7;
const LOOK_AHEAD_S = 4;
const known = (point) => point.every((value) => value !== null);

export class SiteMap {
  // While this is set, a click gives it a place instead of choosing a vehicle.
  onPlace = null;
  chosen = null;
  #setting; #frame; #trail = []; #pen; #hills = null;
  // As last drawn: the labels that were asked for, the boxes that they must not cover, and the vehicles.
  #labels = []; #taken = []; #crowds = [];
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
    this.#hills = null;
    if (!setting.site.terrain) return;
    const hills = Object.assign(new Image(), { src: setting.site.terrain.picture });
    hills.onload = () => {
      [this.#hills, this.#groundView] = [hills, ""];
      this.draw();
    };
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
    const { pen, width, height } = freshCanvas(this.canvas);
    [this.#pen, this.#labels, this.#taken] = [pen, [], []];
    const { vehicles, site, marks } = this.#setting;
    const pads = vehicles.map(({ pad }) => this.#located({ at: pad }));
    for (const [{ at }] of crowds(pads, 2 * SIGN_PX)) this.#sign(at, "H");
    for (const point of site.rally_points) this.#sign(point, "R");
    vehicles.forEach((vehicle, index) => this.#drawTrail(vehicle, index));
    for (const mark of [...marks, ...this.#frame.marks]) this.#drawMark(mark);
    this.#drawVehicles();
    const metres = roundStep(120 / this.#scale), end = 14 + metres * this.#scale;
    this.#taken.push({ left: 0, right: Math.max(end, site.terrain ? 160 : 70), top: height - 34, bottom: height });
    const foot = $("map-foot");
    this.#taken.push({ left: foot.offsetLeft, right: width, top: foot.offsetTop, bottom: height });
    this.#drawLabels(width, height);
    this.#stroke([[14, height - 14], [end, height - 14]], INK, 2);
    this.#text(`${metres} m${site.terrain ? ` · contours ${site.terrain.contour_step_m} m` : ""}`, 14, height - 25, INK);
  }

  #located(thing) {
    const [x, y] = this.#toScreen(thing.at);
    return { ...thing, x, y };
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
    const ranges = this.#crowds.map(([first]) => Math.hypot(first.x - x, first.y - y)), least = Math.min(...ranges);
    if (least >= PICK_PX) return;
    // Each click on a crowd chooses the next in it.
    const names = this.#crowds[ranges.indexOf(least)].map(({ name }) => name);
    this.onChoose(names[(names.indexOf(this.chosen) + 1) % names.length]);
  }

  #drawGround() {
    const view = [this.#centre, this.#scale, this.canvas.clientWidth, this.canvas.clientHeight].join();
    if (view === this.#groundView) return;
    this.#groundView = view;
    const { pen } = freshCanvas($("ground"));
    pen.transform(this.#scale, 0, 0, -this.#scale, ...this.#toScreen([0, 0]));
    drawGround(pen, this.#setting.site, 1 / this.#scale, this.#hills);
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
    if (shape === "area") {
      this.#stroke([...points, points[0]], colour, faint ? 1 : 2, faint);
      this.#pen.fillStyle = `${colour}${faint ? "26" : "73"}`;
      this.#pen.fill();
    }
    if (shape === "disc") this.#circle(x, y, radius, `${colour}59`, colour);
    if (shape === "ring") this.#circle(x, y, radius, null, colour, faint);
    if (shape === "person") this.#circle(x, y, 6, faint ? null : colour, faint ? colour : "#fff", faint);
    if (shape === "mast") this.#stroke([[x - 6, y + 7], [x, y - 8], [x + 6, y + 7], [x - 6, y + 7]], colour, 2.5);
    if (["person", "mast"].includes(shape)) this.#taken.push(boxAround(x, y, SIGN_PX));
    if (!label) return;
    const toRim = shape === "ring" ? radius * Math.SQRT1_2 : 0;
    this.#labels.push({ label, x: x - toRim, y: y - toRim, colour, centred: radius > 0 });
  }

  // Vehicles that would cover each other are drawn as one disc with their count.
  #drawVehicles() {
    const vehicles = this.#setting.vehicles
      .map((vehicle, index) => ({ ...vehicle, ...this.#frame.vehicles[index] }))
      .filter(({ at }) => known(at))
      .map((vehicle) => this.#located({ ...vehicle, colour: vehicle.heard ? vehicle.colour : GREY }));
    for (const vehicle of vehicles) this.#drawMotion(vehicle);
    this.#crowds = crowds(vehicles, 2 * VEHICLE_PX);
    for (const crowd of this.#crowds) {
      const [{ x, y }] = crowd, names = (crashed) =>
        crowd.filter(({ phase }) => (phase === "crashed") === crashed).map(({ name }) => name);
      const [sound, wrecks] = [names(false), names(true)];
      const colour = wrecks.length ? RED : crowd.length > 1 ? INK : crowd[0].colour;
      if (crowd.some(({ name }) => name === this.chosen)) this.#circle(x, y, 15, "#ffffffaa", INK);
      if (crowd.length > 1) this.#badge(x, y, crowd.length, colour);
      else if (wrecks.length) this.#badge(x, y, "✕", colour);
      else this.#drawRotors(x, y, colour);
      this.#taken.push(boxAround(x, y, VEHICLE_PX));
      const brief = (some) => (namesInBrief(some).length > LONGEST_LABEL ? `${some.length} vehicles` : namesInBrief(some));
      if (sound.length) this.#labels.push({ label: brief(sound), x, y, colour: wrecks.length ? INK : colour });
      if (wrecks.length) this.#labels.push({ label: `${brief(wrecks)} crashed`, x, y, colour });
    }
  }

  #drawMotion({ x, y, at, estimate, velocity, colour }) {
    const [seenX, seenY] = this.#toScreen(estimate);
    if (known(estimate) && Math.hypot(seenX - x, seenY - y) > 2) {
      this.#stroke([[x, y], [seenX, seenY]], colour, 1);
      this.#circle(seenX, seenY, 7, null, colour, true);
    }
    const ahead = [0, 1].map((axis) => at[axis] + LOOK_AHEAD_S * velocity[axis]);
    this.#stroke([[x, y], this.#toScreen(ahead)], colour, 2);
  }

  #drawRotors(x, y, colour) {
    for (const across of [-4.5, 4.5]) {
      for (const down of [-4.5, 4.5]) this.#circle(x + across, y + down, 3.4, "#fff", colour);
    }
    this.#circle(x, y, 3.2, colour, colour);
  }

  // The vehicles' were asked for last, and choose first.
  #drawLabels(width, height) {
    this.#pen.font = "600 12px system-ui, sans-serif";
    const inSight = this.#labels.filter(({ x, y }) => x > 0 && x < width && y > 0 && y < height);
    const sized = inSight.map((one) => ({ ...one, width: this.#pen.measureText(one.label).width }));
    const placed = placeLabels(sized.reverse(), this.#taken, width, height);
    for (const { x, y, led, colour } of placed) if (led) this.#stroke([[x, y], led], `${colour}99`, 1);
    for (const { label, box, colour } of placed) this.#text(label, box.left, (box.top + box.bottom) / 2, colour);
  }

  #badge(x, y, text, colour) {
    this.#circle(x, y, VEHICLE_PX, colour, "#fff");
    this.#letter(text, x, y, "#fff", 10);
  }

  #sign(point, letter) {
    const [x, y] = this.#toScreen(point);
    this.#circle(x, y, SIGN_PX, "#ffffffcc", GREY);
    this.#letter(letter, x, y, "#5d6677", 9);
    this.#taken.push(boxAround(x, y, SIGN_PX));
  }

  #letter(text, x, y, fillStyle, size) {
    Object.assign(this.#pen, { font: `700 ${size}px system-ui, sans-serif`, fillStyle });
    Object.assign(this.#pen, { textAlign: "center", textBaseline: "middle" }).fillText(text, x, y + 0.5);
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
