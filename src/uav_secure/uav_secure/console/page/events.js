// The flight's events: in the log, and on the replay's timeline.

import { $, clock, make, namesInBrief, write } from "./dom.js";
import { crowds } from "./labels.js";

const MOST_EVENTS = 1000;
const TOGETHER_S = 1;
const MOMENT_PX = 26;
// The first that fits gives a crowd of moments its colour.
const GRAVITY = ["error", "operator", "faults", "warning"];

const kindOf = ({ level, source }) => `${level} ${["operator", "faults"].includes(source) ? source : ""}`;

// Adds an event to `groups`, where what many vehicles say at once is one item. Returns that item.
function gather(groups, event) {
  for (let index = groups.length - 1; index >= 0 && event.time_s - groups[index].time_s < TOGETHER_S; index--) {
    const group = groups[index];
    if (group.sources.includes(event.source)) break;
    if (group.text !== event.text) continue;
    group.sources.push(event.source);
    return group;
  }
  groups.push({ ...event, sources: [event.source] });
  return groups.at(-1);
}

export class Log {
  #vehicles = []; #groups = [];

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
    if (afresh) {
      log.replaceChildren();
      this.#groups = [];
    }
    for (const event of events) {
      const group = gather(this.#groups, event);
      if (!group.who) {
        const routine = event.level === "info" && this.#vehicles.includes(event.source);
        group.who = make("b");
        log.prepend(make("li", { className: `${kindOf(event)} ${routine ? "routine" : ""}` },
          make("time", {}, clock(event.time_s)), group.who, make("span", {}, event.text)));
      }
      write(group.who, namesInBrief(group.sources));
    }
    while (this.#groups.length > MOST_EVENTS) {
      this.#groups.shift();
      log.lastChild.remove();
    }
  }
}

export class Player {
  #command; #playing = false; #held = false; #speed = null; #moments = []; #lengthS = 1;

  constructor(command) {
    this.#command = command;
    $("play").onclick = () => command(this.#playing ? "pause" : "play");
    $("speed").onchange = () => command("speed", $("speed").value);
    $("seek").oninput = () => command("seek", $("seek").value);
    $("seek").onpointerdown = () => (this.#held = true);
    for (const end of ["pointerup", "pointercancel"]) addEventListener(end, () => (this.#held = false));
    new ResizeObserver(() => this.#layMoments()).observe($("moments"));
  }

  set({ replay }) {
    $("player").hidden = !replay;
    if (!replay) return;
    $("seek").max = replay.length_s;
    write($("length"), clock(replay.length_s));
    this.#lengthS = replay.length_s;
    for (const event of replay.moments) gather(this.#moments, event);
    this.#layMoments();
  }

  // Moments that would cover each other share one mark, which opens a list of them.
  #layMoments() {
    const width = $("moments").clientWidth;
    const placed = this.#moments.map((moment) => ({
      ...moment, x: (width * moment.time_s) / this.#lengthS, y: 0,
      title: `${clock(moment.time_s)} ${namesInBrief(moment.sources)}: ${moment.text}`,
    }));
    $("moments").replaceChildren(...crowds(placed, MOMENT_PX).map((crowd) => {
      const kinds = crowd.map(kindOf).join(), title = crowd.map(({ title }) => title).join("\n");
      const mark = make("button", {
        title, ariaLabel: title, textContent: crowd.length > 1 ? crowd.length : "",
        className: GRAVITY.find((kind) => kinds.includes(kind)) ?? "",
        onclick: () => (crowd.length > 1 ? this.#offer(crowd) : this.#command("seek", crowd[0].time_s)),
      });
      mark.style.left = `${crowd[0].x}px`;
      return mark;
    }));
  }

  #offer(moments) {
    $("crowd").replaceChildren(...moments.map(({ title, time_s }) => make("button", {
      onclick: () => {
        $("crowd").hidePopover();
        this.#command("seek", time_s);
      },
    }, title)));
    $("crowd").showPopover();
    $("crowd").firstChild.focus();
  }

  show({ playing, speed, time_s }) {
    if ($("player").hidden) return;
    this.#playing = playing;
    write($("play"), playing ? "Pause" : "Play");
    if (speed !== this.#speed) $("speed").value = this.#speed = speed;
    if (!this.#held) $("seek").value = time_s;
  }
}
