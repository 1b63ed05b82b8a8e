// The instructor's panel: a form to inject a fault, and the faults that can be withdrawn.

import { $, enable, make, option, put, write } from "./dom.js";

function stateOf({ stage, label, reason, withdrawn }) {
  if (withdrawn) return "is withdrawn, and about to end";
  if (stage === "waiting") return `waits: ${reason}`;
  return stage === "due" ? "has not begun" : label ? `is ${label} on the map` : "acts";
}

export class Faults {
  #forms = []; #inputs = []; #rows = new Map(); #map; #command;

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

  show({ faults = [], stage }, linked) {
    if (!this.#forms.length) return;
    const open = linked && !["recovering", "finished"].includes(stage);
    enable($("inject"), open);
    for (const [name, { item }] of this.#rows) {
      if (faults.some((fault) => fault.name === name)) continue;
      if (item.contains(document.activeElement)) $("fault-kind").focus({ preventScroll: true });
      item.remove();
      this.#rows.delete(name);
    }
    for (const fault of faults) {
      const row = this.#rows.get(fault.name) ?? this.#addRow(fault.name);
      write(row.state, stateOf(fault));
      put(row.item, { className: fault.stage });
      enable(row.button, open && !fault.withdrawn);
    }
  }

  #addRow(name) {
    const state = make("small");
    const button = make("button", { ariaLabel: `Withdraw ${name}`, onclick: () => this.#command("withdraw", name) }, "Withdraw");
    const item = make("li", {}, make("p", {}, make("b", {}, name), " ", state), button);
    $("fault-list").prepend(item);
    this.#rows.set(name, { item, state, button });
    return this.#rows.get(name);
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
