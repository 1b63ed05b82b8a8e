// Every word reaches the page through textContent, so that names stay text.

export const $ = (id) => document.getElementById(id);

export function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

// Writes only what changed, since most of a frame repeats the last.
export function put(element, properties) {
  for (const [key, value] of Object.entries(properties)) {
    if (element[key] !== value) element[key] = value;
  }
}

export const write = (element, textContent) => put(element, { textContent });

export const option = (value, label = value) => make("option", { value }, label);

// A button that is `disabled` drops the focus, so ours are only marked, and their clicks ignored.
export const enable = (button, enabled) => put(button, { ariaDisabled: String(!enabled) });
export const isEnabled = (button) => button.ariaDisabled !== "true";

// Such as "bs, ue0–ue3, ue7".
export function namesInBrief(names) {
  const runs = [];
  for (const name of names.toSorted((a, b) => a.localeCompare(b, "en", { numeric: true }))) {
    const before = name.replace(/\d+$/, (number) => number - 1);
    if (before !== name && runs.at(-1)?.at(-1) === before) runs.at(-1).push(name);
    else runs.push([name]);
  }
  return runs.map((run) => (run.length > 2 ? `${run[0]}–${run.at(-1)}` : run.join(", "))).join(", ");
}

// Fills a list from [text, class] pairs.
export function list(parent, tag, rows) {
  while (parent.children.length > rows.length) parent.lastChild.remove();
  rows.forEach(([textContent, className = ""], index) => {
    put(parent.children[index] ?? parent.appendChild(make(tag)), { textContent, className });
  });
}

export function clock(seconds) {
  const whole = Math.floor(seconds);
  return `${Math.floor(whole / 60)}:${String(whole % 60).padStart(2, "0")}`;
}

export const capital = (word) => word[0].toUpperCase() + word.slice(1);

// The greatest of 1, 2 and 5 times a power of ten that is within a limit.
export function roundStep(limit) {
  const power = 10 ** Math.floor(Math.log10(limit));
  return power * ([5, 2].find((factor) => factor * power <= limit) ?? 1);
}

// A cleared canvas whose units are CSS pixels.
export function freshCanvas(canvas) {
  const [width, height, ratio] = [canvas.clientWidth, canvas.clientHeight, devicePixelRatio];
  put(canvas, { width: Math.round(width * ratio), height: Math.round(height * ratio) });
  const pen = canvas.getContext("2d");
  pen.reset();
  pen.scale(ratio, ratio);
  pen.lineJoin = pen.lineCap = "round";
  return { pen, width, height };
}
