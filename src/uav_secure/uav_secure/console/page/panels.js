// The panels beside the map: checklist, video, faults and events, and the replay's player.

import { $, clock, list, make, put, write } from "./dom.js";

const MOST_EVENTS = 1000;
const option = (value, label = value) => make("option", { value }, label);

export class Checklist {
  #setting; #boxes = [];

  constructor(command, redraw) {
    $("checklist").onchange = redraw;
    $("start").onclick = () =>
      command("start", this.#boxes.filter((box) => box.checked).map((box) => box.value).join("\n"));
  }

  set(setting) {
    this.#setting = setting;
    this.#boxes = setting.checklist.map((value) => make("input", { type: "checkbox", value }));
    $("checklist").replaceChildren(...this.#boxes.map((box) => make("label", {}, box, box.value)));
  }

  show({ stage, vehicles }, linked) {
    const { replay, reserve } = this.#setting;
    put($("preflight"), { hidden: Boolean(replay) || ![null, "preflight"].includes(stage) });
    const unready = vehicles.flatMap(({ phase, heard, reason }, index) =>
      heard && phase === "grounded" ? [] : [`${this.#setting.vehicles[index].name}: ${reason || phase}`]);
    const charge = Math.min(...vehicles.map(({ battery }) => battery ?? 0));
    const checks = [
      [linked && stage !== null, "The flight's nodes are up, and its clock runs"],
      [!unready.length, unready.length ? `Waiting for ${unready.slice(0, 3).join("; ")}` : "Every vehicle has passed its checks"],
      [charge > reserve, `The lowest battery has ${Math.round(charge)}%; the reserve is ${reserve}%`],
    ];
    list($("checks"), "li", checks.map(([passed, text]) => [text, passed ? "passed" : ""]));
    const ready = checks.every(([passed]) => passed) && this.#boxes.every((box) => box.checked);
    put($("start"), { disabled: !ready });
  }
}

export class Video {
  #shown = null;

  constructor(command) {
    $("camera").onchange = () => command("watch", $("camera").value);
  }

  set({ cameras }) {
    $("video-panel").hidden = !cameras.length;
    $("camera").replaceChildren(option("", "No camera"), ...cameras.map((name) => option(name)));
    this.#shown = null;
  }

  picture(jpeg) {
    URL.revokeObjectURL($("video").src);
    $("video").src = URL.createObjectURL(new Blob([jpeg], { type: "image/jpeg" }));
  }

  show({ video }, linked) {
    // Only on a change, which leaves an open menu alone.
    if (video.camera !== this.#shown) $("camera").value = this.#shown = video.camera;
    put($("camera"), { disabled: !linked });
    put($("video"), { hidden: Boolean(video.why_not) });
    write($("no-video"), video.why_not);
    const facts = video.rung ? [
      `${video.rung}p, ${Math.round(video.bitrate_kbps)} kb/s on a ${Math.round(video.rate_kbps)} kb/s link`,
      ...(video.delay_ms === null ? [] : [`${Math.round(video.delay_ms)} ms`]),
      `${Math.round(100 * video.dropped)}% lost`,
    ] : [];
    put($("video-facts"), { textContent: facts.join(" · "), className: video.rate_kbps < video.bitrate_kbps ? "poor" : "" });
    const pace = video.frames_per_s ? ` (now ${video.frames_per_s.toFixed(1)})` : "";
    write($("video-label"), `H.264 from Gazebo, up to ${video.rendered}${pace}`);
  }
}

export class Faults {
  #forms = []; #inputs = []; #map; #command;

  constructor(command, map) {
    [this.#command, this.#map] = [command, map];
    $("fault-kind").onchange = () => this.#lay();
    $("fault-form").onsubmit = (event) => {
      event.preventDefault();
      if (!this.#form.placed) this.#inject({});
      else this.#aim(!map.onPlace);
    };
    addEventListener("keydown", ({ key }) => key === "Escape" && map.onPlace && this.#aim(false));
  }

  get #form() {
    return this.#forms[$("fault-kind").selectedIndex];
  }

  set({ fault_forms, replay }) {
    this.#forms = replay ? [] : fault_forms;
    $("faults-panel").hidden = !this.#forms.length;
    $("fault-kind").replaceChildren(...this.#forms.map(({ kind, label }) => option(kind, label)));
    if (this.#forms.length) this.#lay();
  }

  show(_frame, linked) {
    put($("inject"), { disabled: !linked });
  }

  #lay() {
    const { entries } = this.#form;
    this.#inputs = entries.map(({ key: name, default: value, choices }) => {
      if (choices.length) return Object.assign(make("select", { name }, ...choices.map((c) => option(c))), { value });
      if (typeof value === "boolean") return make("input", { name, type: "checkbox", checked: value });
      return make("input", { name, type: "number", step: "any", required: true, value });
    });
    const duration = make("input", { id: "duration", type: "number", step: "any", min: 0, placeholder: "∞" });
    $("fault-entries").replaceChildren(
      ...this.#inputs.map((input, index) => make("label", {}, entries[index].label, input)),
      make("label", {}, "Lasts, s", duration));
    this.#aim(false);
  }

  #aim(aiming) {
    this.#map.onPlace = aiming ? (at) => { this.#aim(false); this.#inject({ at }); } : null;
    this.#map.canvas.classList.toggle("aiming", aiming);
    write($("inject"), aiming ? "Click the map…" : this.#form.placed ? "Place on the map" : "Inject");
  }

  #inject(effect) {
    for (const { name, type, value, checked } of this.#inputs) {
      effect[name] = type === "checkbox" ? checked : type === "number" ? Number(value) : value;
    }
    const timing = $("duration").value ? { duration_s: Number($("duration").value) } : {};
    this.#command("inject", JSON.stringify({ [this.#form.kind]: effect, ...timing }));
  }
}

const kindOf = ({ level, source }) => `${level} ${["operator", "faults"].includes(source) ? source : ""}`;

export class Log {
  #vehicles = [];

  constructor() {
    $("log-all").onchange = () => $("log").classList.toggle("all", $("log-all").checked);
  }

  set({ vehicles }) {
    this.#vehicles = vehicles.map(({ name }) => name);
    // A few vehicles' routine is worth reading; a dozen's would bury the warnings.
    $("log-all").checked = vehicles.length <= 4;
    $("log-all").onchange();
  }

  take({ afresh, events }) {
    const log = $("log");
    if (afresh) log.replaceChildren();
    for (const event of events) {
      const routine = event.level === "info" && this.#vehicles.includes(event.source);
      log.prepend(make("li", { className: `${kindOf(event)} ${routine ? "routine" : ""}` },
        make("time", {}, clock(event.time_s)), make("b", {}, event.source), make("span", {}, event.text)));
    }
    while (log.children.length > MOST_EVENTS) log.lastChild.remove();
  }
}

export class Player {
  #command; #playing = false; #held = false; #speed = null;

  constructor(command) {
    this.#command = command;
    $("play").onclick = () => command(this.#playing ? "pause" : "play");
    $("speed").onchange = () => command("speed", $("speed").value);
    $("seek").oninput = () => command("seek", $("seek").value);
    $("seek").onpointerdown = () => (this.#held = true);
    for (const end of ["pointerup", "pointercancel"]) addEventListener(end, () => (this.#held = false));
  }

  set({ replay }) {
    $("player").hidden = !replay;
    if (!replay) return;
    $("seek").max = replay.length_s;
    write($("length"), clock(replay.length_s));
    $("moments").replaceChildren(...replay.moments.map((event) => {
      const title = `${clock(event.time_s)} ${event.source}: ${event.text}`;
      const onclick = () => this.#command("seek", event.time_s);
      const tick = make("button", { title, onclick, className: kindOf(event) });
      tick.style.left = `${(100 * event.time_s) / replay.length_s}%`;
      return tick;
    }));
  }

  show({ playing, speed, time_s }) {
    if ($("player").hidden) return;
    this.#playing = playing;
    write($("play"), playing ? "Pause" : "Play");
    if (speed !== this.#speed) $("speed").value = this.#speed = speed;
    if (!this.#held) $("seek").value = time_s;
  }
}
