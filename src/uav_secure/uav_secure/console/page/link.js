// The WebSocket to the server. It reconnects by itself, and never keeps a command for later.

const SILENCE_MS = 1000;
const GIVE_UP_MS = 8000;
const RETRY_MS = 1000;
const BAD_TOKEN = 4401;

export class Link {
  // connecting, up, lost, refused or over
  state = "connecting";
  heardAt = performance.now();
  #socket; #handlers; #triedAt; #count = 0; #pending = new Map();
  // On the server's clock: the last frame, the flight's last data before it, and our last command.
  #sentS = 0; #seenS = 0; #givenS = 0;

  constructor(token, handlers) {
    this.token = token;
    this.#handlers = handlers;
    this.#connect();
    setInterval(() => this.#watch(), 200);
  }

  // Resolves to the reply.
  send(verb, argument = "") {
    if (this.state !== "up") return Promise.resolve({ success: false, text: "there is no link" });
    const number = ++this.#count;
    this.#givenS = Math.max(this.#sentS + (performance.now() - this.heardAt) / 1000, this.#givenS + 0.001);
    const times = { seen_s: this.#seenS, given_s: this.#givenS };
    this.#socket.send(JSON.stringify({ number, verb, argument: String(argument), ...times }));
    return new Promise((resolve) => this.#pending.set(number, resolve));
  }

  #connect() {
    const address = new URL("line", location.href);
    address.protocol = address.protocol.replace("http", "ws");
    const socket = (this.#socket = new WebSocket(address));
    this.#triedAt = performance.now();
    socket.onopen = () => socket.send(this.token);
    socket.onmessage = ({ data }) => this.#receive(data);
    socket.onclose = ({ code }) => this.#drop(code);
  }

  #receive(data) {
    if (typeof data !== "string") return this.#handlers.picture(data);
    const { setting, frame, reply, ending, over } = JSON.parse(data);
    if (setting) this.#handlers.setting(setting);
    if (frame) {
      [this.#sentS, this.heardAt] = [frame.sent_s, performance.now()];
      this.#seenS = frame.sent_s - (frame.silent_s ?? 0);
      this.#socket.send("seen");
      this.state = "up";
      this.#handlers.frame(frame);
    }
    if (reply) {
      this.#pending.get(reply.number)?.(reply);
      this.#pending.delete(reply.number);
    }
    if (ending) this.#handlers.ending(ending);
    if (over) {
      this.#enter("over");
      this.#socket.close();
    }
  }

  #drop(code) {
    this.#socket.onclose = this.#socket.onmessage = null;
    this.#socket.close();
    this.#triedAt = Infinity;
    for (const resolve of this.#pending.values()) {
      resolve({ success: false, text: "the link was lost before any answer; it may have been obeyed" });
    }
    this.#pending.clear();
    if (this.state === "over") return;
    this.#enter(code === BAD_TOKEN ? "refused" : "lost");
    if (code !== BAD_TOKEN) setTimeout(() => this.#connect(), RETRY_MS);
  }

  // A link can die without closing.
  #watch() {
    if (this.state === "over" || this.state === "refused") return;
    const now = performance.now();
    const patience = this.state === "connecting" ? GIVE_UP_MS : SILENCE_MS;
    if (now - Math.max(this.heardAt, this.#triedAt) > GIVE_UP_MS) this.#drop();
    else if (now - this.heardAt > patience) this.#enter("lost");
  }

  #enter(state) {
    this.state = state;
    this.#handlers.state();
  }
}
