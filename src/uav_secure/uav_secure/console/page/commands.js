// From a press to one command, and from its answer to a line on the screen.

import { $, capital, isEnabled, put } from "./dom.js";

// The same command again within this time is the same press.
const ECHO_MS = 700;
const PLAIN_MS = 3000, IMPORTANT_MS = 10000;
let toastTimer;

function toast({ success, text, partly }, verb) {
  if (success && !text) return;
  const className = !success ? "refused" : partly ? "partly" : "";
  put($("toast"), { hidden: false, className, textContent: success ? text : `${capital(verb)} failed: ${text}` });
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => ($("toast").hidden = true), className ? IMPORTANT_MS : PLAIN_MS);
}

// A double click is one press, wherever its second half lands, and so is a key that is held down.
function ignoreRepeats() {
  const ignore = (event) => {
    event.preventDefault();
    event.stopPropagation();
  };
  addEventListener("click", (event) => {
    const button = event.target.closest("button");
    if (button && (!isEnabled(button) || (event.detail > 1 && !button.matches(".repeats")))) ignore(event);
  }, true);
  addEventListener("keydown", (event) => event.repeat && event.key === "Enter" && ignore(event), true);
}

// Returns `command(verb, argument)`, which resolves to the answer.
export function commander(send) {
  ignoreRepeats();
  let last = {};
  return (verb, argument = "") => {
    const words = `${verb} ${argument}`;
    if (words === last.words && performance.now() < last.echoesUntil) return last.answered;
    const sent = (last = { words, echoesUntil: Infinity }), sentAt = performance.now();
    sent.answered = send(verb, argument).then((answer) => {
      sent.echoesUntil = answer.success ? sentAt + ECHO_MS : 0;
      toast(answer, verb);
      return answer;
    });
    return sent.answered;
  };
}
