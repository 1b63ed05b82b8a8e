// The pre-flight checklist, and the commander's video.

import { $, enable, list, make, option, put, write } from "./dom.js";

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
    const hidden = Boolean(replay) || ![null, "preflight"].includes(stage);
    if (hidden && $("preflight").contains(document.activeElement)) $("everyone").firstChild.focus();
    put($("preflight"), { hidden });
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
    enable($("start"), ready);
  }
}

export class Video {
  // The server's camera, the one whose picture is on the screen, and the one that the menu was set to.
  #camera = ""; #pictured = ""; #listed = null; #asking = 0; #redraw;

  constructor(command, redraw) {
    $("camera").onchange = async () => {
      this.#asking++;
      await command("watch", $("camera").value);
      this.#asking--;
      // Whatever the answer, the menu goes back to what the server says.
      this.#listed = null;
      redraw();
    };
    this.#redraw = redraw;
  }

  set({ cameras }) {
    $("video-panel").hidden = !cameras.length;
    $("camera").replaceChildren(option("", "No camera"), ...cameras.map((name) => option(name)));
  }

  take({ video }) {
    this.#camera = video.camera;
  }

  // A picture follows the frame that names its camera.
  picture(jpeg) {
    const camera = this.#camera;
    URL.revokeObjectURL($("video").src);
    $("video").src = URL.createObjectURL(new Blob([jpeg], { type: "image/jpeg" }));
    $("video").decode().then(() => {
      this.#pictured = camera;
      this.#redraw();
    }, () => {});  // The next picture came first.
  }

  show({ video }, linked) {
    // Only on a change, which leaves an open menu alone.
    if (!linked || (!this.#asking && video.camera !== this.#listed)) $("camera").value = this.#listed = video.camera;
    put($("camera"), { disabled: !linked });
    const hidden = Boolean(video.why_not) || this.#pictured !== video.camera;
    $("screen").classList.toggle("idle", !video.camera);
    put($("video"), { hidden });
    put($("shown-camera"), { hidden, textContent: this.#pictured });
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
