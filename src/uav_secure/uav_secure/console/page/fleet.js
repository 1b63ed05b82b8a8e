// The vehicles' health, and the orders to one of them or to all.

import { $, capital, enable, make, option, put, write } from "./dom.js";

const ORDERS = ["hold", "resume", "return", "land"];
// These cannot be taken back, so they are asked twice.
const CONSEQUENCES = {
  return: "It flies to its pad and lands, and does not rejoin the mission.",
  land: "It lands where it is, or on the nearest open ground, and does not rejoin the mission.",
  swapped: "It may then start its rotors and take off at any moment.",
};
const FEW = 4;

function agreed(order, name) {
  const dialog = $("confirm"), consequence = CONSEQUENCES[order];
  if (!consequence) return true;
  const asked = order === "swapped" ? `Is ${name}'s battery changed, and is everyone clear of it` : "";
  write($("question"), `${asked || `${capital(order)} ${name || "all vehicles"}`}?`);
  write($("consequence"), name ? consequence : consequence.replace("It", "Each"));
  write($("agree"), asked ? "Changed and clear" : `${capital(order)} ${name || "all"}`);
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => (dialog.onclose = () => resolve(dialog.returnValue === "yes")));
}

export class Fleet {
  #rows = []; #everyone; #picked; #reserve; #real; #command; #onChoose;

  constructor(command, onChoose) {
    [this.#command, this.#onChoose] = [command, onChoose];
    this.#everyone = this.#buttons("");
    $("everyone").append(...this.#everyone);
    $("vehicle").onchange = () => onChoose($("vehicle").value);
  }

  #buttons(name) {
    return ORDERS.map((order) => make("button", {
      className: order,
      ariaDisabled: "true",
      textContent: name ? capital(order) : `${capital(order)} all`,
      ariaLabel: `${capital(order)} ${name || "all"}`,
      onclick: async () => (await agreed(order, name)) && this.#command(order, name),
    }));
  }

  // Where the page scrolls, the list may be out of sight, so one vehicle's orders stay at the foot.
  #pick(name) {
    if (name === this.#picked?.name) return;
    this.#picked = { name, buttons: this.#buttons(name) };
    $("vehicle").value = name;
    $("picked-orders").replaceChildren(...this.#picked.buttons);
  }

  set({ vehicles, reserve, real }) {
    [this.#reserve, this.#real] = [reserve, real];
    this.#rows = vehicles.map(({ name, colour }) => {
      const row = {
        name, phase: make("span"), bar: make("i"), charge: make("span", { className: "charge" }),
        motion: make("span"), radio: make("span"), reason: make("p", { className: "reason" }),
        buttons: this.#buttons(name),
        swapped: make("button", {
          className: "swapped", hidden: true, textContent: "Battery changed", ariaLabel: `Battery changed in ${name}`,
          onclick: async () => (await agreed("swapped", name)) && this.#command("swapped", name),
        }),
      };
      row.battery = make("span", { title: "Battery" }, row.bar);
      row.item = make("li", { onclick: () => this.#onChoose(name) },
        make("div", { className: "line" }, make("button", { className: "name" }, name), row.phase, row.battery, row.charge),
        make("div", { className: "line facts" }, row.motion, row.radio),
        row.reason, row.swapped,
        make("div", { className: "orders" }, ...row.buttons));
      row.item.dataset.vehicle = name;
      row.item.style.setProperty("--colour", colour);
      return row;
    });
    $("fleet").className = vehicles.length <= FEW ? "few" : "";
    $("fleet").replaceChildren(...this.#rows.map(({ item }) => item));
    $("vehicle").replaceChildren(...vehicles.map(({ name }) => option(name)));
    this.#pick(vehicles[0].name);
  }

  choose(name) {
    for (const row of this.#rows) row.item.classList.toggle("chosen", row.name === name);
    this.#pick(name);
    if (!$("picked").checkVisibility()) $("fleet").querySelector(".chosen").scrollIntoView({ block: "nearest" });
  }

  show({ vehicles }, linked) {
    const offer = (buttons, whom) => buttons.forEach((button, index) =>
      enable(button, linked && whom.some(({ obeys }) => obeys.includes(ORDERS[index]))));
    // Whoever reaches for Hold all during a recall should be told why nothing stops.
    offer(this.#everyone, [...vehicles, { obeys: vehicles.some(({ recalled }) => recalled) ? ["hold"] : [] }]);
    vehicles.forEach((vehicle, index) => {
      const row = this.#rows[index], { height_m, velocity, battery, phase } = vehicle;
      put(row.phase, { textContent: phase, className: `phase ${vehicle.heard ? phase : "unheard"}` });
      const level = battery <= this.#reserve ? "spent" : battery <= 2 * this.#reserve ? "low" : "";
      put(row.battery, { className: `battery ${level}` });
      put(row.bar.style, { width: `${Math.round(battery)}%` });
      write(row.charge, battery === null ? "–" : `${Math.round(battery)}%`);
      const speed = Math.hypot(velocity[0], velocity[1]).toFixed(1);
      write(row.motion, height_m === null ? "no position" : `${Math.round(height_m)} m up · ${speed} m/s`);
      write(row.radio, vehicle.radio);
      write(row.reason, vehicle.reason);
      row.item.classList.toggle("crashed", phase === "crashed");
      offer(row.buttons, [vehicle]);
      // Only a real aircraft waits for the crew's word.
      put(row.swapped, { hidden: !(this.#real && phase === "swap") });
      enable(row.swapped, linked);
      if (row.name === this.#picked.name) offer(this.#picked.buttons, [vehicle]);
    });
    const working = vehicles.filter(({ phase }) => phase === "mission").length;
    const spares = vehicles.filter(({ phase }) => phase === "standby").length;
    write($("fleet-note"), spares ? `${working} on duty, ${spares} standing by` : `${working} of ${vehicles.length} in the mission`);
  }
}
