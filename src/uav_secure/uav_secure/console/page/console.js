// Joins the link to the parts of the page. A part is `set` once, `take`s what each frame adds to the
// past, and `show`s the latest frame.

import { commander } from "./commands.js";
import { $, clock, list, put, write } from "./dom.js";
import { Ending } from "./ending.js";
import { Log, Player } from "./events.js";
import { Faults } from "./faults.js";
import { Fleet } from "./fleet.js";
import { Link } from "./link.js";
import { SiteMap } from "./map.js";
import { Checklist, Video } from "./panels.js";
import { Plots } from "./plots.js";

const STAGES = { preflight: "Pre-flight", deploying: "Deploying", running: "On station", recovering: "Recovering", finished: "Finished" };
const ROLES = { crew: "Crew · estimates", instructor: "Instructor · truth" };
const FLIGHT_SILENCE_S = 1.5;
let setting, frame, drawing = false;
const command = commander((verb, argument) => link.send(verb, argument));

function choose(name) {
  map.chosen = name;
  fleet.choose(name);
  redraw();
}

const map = new SiteMap(choose), fleet = new Fleet(command, choose), plots = new Plots(), video = new Video(command, redraw);
const ending = new Ending();
const parts = [ending, map, fleet, plots, video, new Checklist(command, redraw), new Faults(command, map), new Log(), new Player(command)];

// What is wrong with the picture, and whether that is as it should be.
function alarm() {
  if (link.state === "refused") return ["This link has no valid token. Open the whole link that was printed for this run."];
  if (link.state === "connecting") return ["Connecting…", "calm"];
  if (link.state === "over") {
    if (setting.replay) return ["The replay was closed.", "calm"];
    if (frame.stage !== "finished") return ["The flight was stopped before every vehicle had landed."];
    return [`The flight is over. To watch it again: uav-secure replay ${setting.run}`, "calm"];
  }
  if (link.state === "lost") {
    const seconds = Math.round((performance.now() - link.heardAt) / 1000);
    return [`LINK LOST for ${seconds} s. This picture is old, and no command can be sent. Reconnecting…`];
  }
  if (frame.closed) return ["The flight is writing its report…", "calm"];
  if (!frame.stage && !setting.replay) return ["The flight's nodes are starting…", "calm"];
  if (frame.silent_s > FLIGHT_SILENCE_S) return [`NO DATA from the flight for ${Math.round(frame.silent_s)} s. This picture is old.`];
  return [""];
}

function showAlarm() {
  const [textContent, className = ""] = alarm();
  put($("alarm"), { textContent, className, hidden: !textContent });
  const stale = Boolean(textContent) && !className;
  document.body.classList.toggle("stale", stale);
  put(document, { title: `${stale ? "⚠ " : ""}${setting ? `${setting.title} · ${setting.role}` : "Console"}` });
}

function conditions({ faults = [], wind_mps: [east, north] = [0, 0], backhaul }) {
  const from = (Math.round((Math.atan2(-east, -north) * 180) / Math.PI) + 360) % 360;
  const wind = east || north ? [`${Math.hypot(east, north).toFixed(0)} m/s from ${from}°`] : [];
  const chips = faults.flatMap(({ name, stage, label }) =>
    stage === "due" ? [] : [stage === "waiting" ? [`${name} waits`, stage] : [label || name]]);
  return [...chips, ...[...wind, ...(backhaul ? [] : ["backhaul down"])].map((text) => [text])];
}

function draw() {
  drawing = false;
  if (!frame) return;
  const reached = Object.keys(STAGES).indexOf(frame.stage);
  list($("stages"), "li", Object.values(STAGES).map((label, index) =>
    [label, index < reached ? "past" : index === reached ? "now" : ""]));
  document.body.classList.toggle("preflight", reached < 1 && !setting.replay);
  write($("clock"), clock(frame.time_s));
  write($("slot"), `slot ${frame.slot} of ${setting.slots}`);
  list($("conditions"), "span", conditions(frame));
  for (const part of parts) part.show?.(frame, link.state === "up" && !frame.closed);
  map.draw();
  plots.draw();
}

// A hidden tab draws nothing, but keeps up with the flight.
function redraw() {
  if (!drawing) requestAnimationFrame(draw);
  drawing = true;
}

const link = new Link(location.hash.slice(1), {
  setting(given) {
    // After a lost link the page keeps what the operator has ticked and typed.
    if (setting) return;
    setting = given;
    write($("title"), setting.title);
    write($("subtitle"), `${setting.site.name} · policy ${setting.policy}`);
    write($("role"), `${ROLES[setting.role]}${setting.replay ? " · replay" : ""}`);
    write($("caveats"), setting.caveats.join(" "));
    $("real").hidden = !setting.real;
    for (const part of parts) part.set(setting);
  },
  frame(given) {
    if (!frame) document.body.className = `${setting.role} ${setting.replay ? "replay" : ""}`;
    frame = given;
    for (const part of parts) part.take?.(frame);
    showAlarm();
    redraw();
  },
  picture: (jpeg) => video.picture(jpeg),
  ending(given) {
    ending.learn(given);
    redraw();
  },
  state() {
    showAlarm();
    redraw();
  },
});
showAlarm();
// The two links differ only in their fragment, which alone would load nothing.
addEventListener("hashchange", () => location.reload());
