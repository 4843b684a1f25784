// Where the steps come from: this file, or the program. page/messages.py describes the data.

const SILENCE_MS = 4000,
  RETRY_MS = 1000,
  MOST_VIEWS = 4000,
  MOST_REQUESTS = 12;

class Source {
  about = null;
  state = { slot: 0, isGrid: false, isPaused: false, speed: 1, episodes: [] };
  rows = [];
  /** The row to show while following the run. */
  newest = null;
  /** "file", "connecting", "open", "lost" or "ended" */
  link = "file";

  /** Whether there is a loop to pause and step. */
  get isRunning() {
    return this.link === "open" && this.about.kind !== "replay";
  }

  /** The commands that need no program. */
  send(command, value) {
    const state = this.state;
    if (command === "speed") state.speed = clamp(state.speed * (value > 0 ? 2 : 0.5), 1 / 64, 1024);
    if (command === "grid") state.isGrid = Boolean(value);
    redraw();
  }

  want() {}
}

class Recording extends Source {
  constructor(data) {
    super();
    Object.assign(this, { data, about: data.about });
    Object.assign(this.state, { isGrid: data.isGrid });
    this.slots = Object.keys(data.slots).map(Number);
    this.send("choose", data.slot);
  }

  send(command, value) {
    if (command === "choose") {
      const [first, size] = [this.slots[0], this.slots.at(-1) - this.slots[0] + 1];
      const wanted = first + ((value - first + size) % size);
      this.state.slot = this.slots.find((slot) => slot >= wanted);
      this.rows = this.data.slots[this.state.slot][0];
    }
    super.send(command, value);
  }

  view(id) {
    const { slots, tiles, pictures } = this.data;
    const withPictures = tiles[id].map((tile) => ({ ...tile, picture: pictures[tile.picture] }));
    return { id, tiles: withPictures, ...slots[this.state.slot][1][id] };
  }
}

class Program extends Source {
  link = "connecting";
  error = "";
  #views = new Map();
  #asked = new Set();
  #socket;
  #watchdog;

  constructor() {
    super();
    this.#connect();
  }

  #connect() {
    const socket = (this.#socket = new WebSocket(`ws://${location.host}/socket${location.search}`));
    socket.onmessage = ({ data }) => this.#hear(JSON.parse(data));
    socket.onclose = () => this.#lose();
    this.#expectWord();
  }

  /** A tunnel can die without closing, but the program speaks twice a second. */
  #expectWord() {
    clearTimeout(this.#watchdog);
    this.#watchdog = setTimeout(() => this.#lose(), SILENCE_MS);
  }

  #lose() {
    clearTimeout(this.#watchdog);
    this.#socket.onmessage = this.#socket.onclose = null;
    this.#socket.close(this.link === "ended" ? 1000 : 4000);
    this.#asked.clear();
    if (this.link !== "ended") {
      this.link = "lost";
      setTimeout(() => this.#connect(), RETRY_MS);
    }
    redraw();
  }

  #hear(message) {
    this.#expectWord();
    if (message.state) this.#update(message);
    for (const view of message.views ?? []) this.#views.set(view.id, view);
    for (const id of message.answered ?? []) this.#asked.delete(id);
    for (const id of this.#views.keys()) {
      if (id >= this.oldest && this.#views.size <= MOST_VIEWS) break;
      this.#views.delete(id);
    }
    if (message.file)
      download(new Blob([message.file], { type: "text/html" }), `${this.about.name}.html`);
    if (message.end) [this.link, this.error] = ["ended", message.end.error];
    if (message.goodbye) this.#lose();
    redraw();
  }

  #update({ about, state, rows, oldest, newest }) {
    if (about) {
      [this.about, this.rows] = [about, []];
      this.#views.clear();
    }
    const last = this.rows.at(-1);
    if (rows.length && last && !last.result && last.reward === undefined) {
      this.#views.delete(this.rows.pop().id); // it only awaited an action
    }
    this.rows = this.rows.filter((row) => row.id >= oldest).concat(rows);
    Object.assign(this, { state, oldest, newest, link: "open" });
    this.#socket.send("got");
  }

  send(command, ...values) {
    const words = values.map((value) => (typeof value === "boolean" ? Number(value) : value));
    if (this.link === "open") this.#socket.send([command, ...words].join(" "));
    else super.send(command, ...values);
  }

  view(id) {
    return this.#views.get(id);
  }

  /** Ask for those that are missing. Scrubbing over a slow link must not pile requests up. */
  want(ids) {
    const missing = ids.filter((id) => !this.#views.has(id) && !this.#asked.has(id));
    for (const id of this.link === "open"
      ? missing.slice(0, MOST_REQUESTS - this.#asked.size)
      : []) {
      this.#asked.add(id);
      this.send("want", id);
    }
  }
}
