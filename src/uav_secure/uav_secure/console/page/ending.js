// What is said above everything else: who has crashed, and how the flight ended.

import { $, list, namesInBrief, put, write } from "./dom.js";

const HEADINGS = { complete: "The flight is complete", interrupted: "The flight was interrupted", failed: "The flight failed" };

export class Ending {
  #names = []; #known = false;

  set({ vehicles }) {
    this.#names = vehicles.map(({ name }) => name);
  }

  learn({ status, reason, metric, score, scored_slots, requirements, report, report_file }) {
    const having = (wanted) => requirements.filter(({ outcome }) => outcome === wanted);
    const missed = having("missed"), untested = having("not tested");
    const misses = missed.length ? `. It missed ${missed.length} of its ${requirements.length} requirements` : "";
    write($("outcome"), `${HEADINGS[status]}${reason ? `: ${reason}` : ""}${misses}.`);
    $("ending").className = status === "failed" || missed.length ? "bad" : status === "complete" ? "good" : "";
    const facts = [
      ...missed.map(({ requirement, tally }) => [`Missed: ${requirement}${tally && `. It held in ${tally}`}.`, "missed"]),
      ...(score === null ? [] : [[`Mean ${metric} ${score} over ${scored_slots} slots.`]]),
      ...(requirements.length ? [[`Requirements: ${having("met").length} met, ${untested.length} not tested.`]] : []),
    ];
    list($("results"), "span", facts);
    URL.revokeObjectURL($("report").href);
    put($("report"), { hidden: !report, title: report_file });
    if (report) $("report").href = URL.createObjectURL(new Blob([report], { type: "text/html" }));
    this.#known = true;
  }

  show({ vehicles, ended }) {
    put($("ending"), { hidden: !(ended && this.#known) });
    const crashed = this.#names.filter((_, index) => vehicles[index].phase === "crashed");
    const reason = crashed.length === 1 && vehicles.find(({ phase }) => phase === "crashed").reason;
    put($("crashes"), { hidden: !crashed.length, textContent: `CRASHED: ${namesInBrief(crashed)}${reason ? ` (${reason})` : ""}` });
  }
}
