// The place in the timeline: following the run, standing on a step, or playing the past.

const READ_AHEAD = 8;

class Player {
  /** The id of the chosen row, or null to follow the run. */
  #cursor = null;
  #timer = null;

  constructor(source) {
    this.source = source;
  }

  get isFollowing() {
    return this.#cursor === null;
  }

  get isPlaying() {
    const { isRunning, state } = this.source;
    return this.#timer !== null || (isRunning && this.isFollowing && !state.isPaused);
  }

  /** The place of the row on show, or -1 if there are none. */
  get index() {
    const { rows, newest } = this.source;
    const id = this.#cursor ?? newest ?? Infinity;
    const index = rows.findLastIndex((row) => row.id <= id);
    return index < 0 && rows.length ? 0 : index;
  }

  /** The rows whose views are worth having now. */
  get wanted() {
    const { index, source } = this;
    if (this.isFollowing && this.isPlaying) return source.rows.slice(index, index + 1);
    const around = [source.rows[index - 1], source.rows[index - 2]].filter(Boolean);
    return source.rows.slice(index, index + (this.#timer ? READ_AHEAD : 2)).concat(around);
  }

  goTo(index) {
    const { rows } = this.source;
    this.pause();
    if (rows.length) this.#cursor = rows[clamp(index, 0, rows.length - 1)].id;
  }

  goToId(id) {
    this.goTo(this.source.rows.findIndex((row) => row.id === id));
  }

  /** Past the last row, it is the env that takes a step. */
  forward() {
    if (this.index < this.source.rows.length - 1) this.goTo(this.index + 1);
    else this.stepEnv();
  }

  stepEnv() {
    this.pause();
    if (!this.source.isRunning) return;
    this.#cursor = null;
    this.source.send("step");
  }

  /** The place of the nearest ending before (-1) or after (+1) this row, or -1. */
  ending(way) {
    const { index, source } = this;
    return way > 0
      ? source.rows.findIndex((row, place) => place > index && row.result)
      : source.rows.findLastIndex((row, place) => place < index && row.result);
  }

  pause() {
    clearTimeout(this.#timer);
    this.#timer = null;
    if (!this.source.state.isPaused) this.source.send("pause", true);
    redraw();
  }

  play() {
    const { source } = this;
    const isAtEnd = this.index >= source.rows.length - 1;
    if (source.isRunning && (isAtEnd || this.isFollowing || source.about.kind === "play")) {
      return this.goLive();
    }
    if (!source.rows.length) return;
    if (!source.isRunning) source.send("pause", false);
    this.#cursor = source.rows[isAtEnd || this.isFollowing ? 0 : this.index].id;
    this.#playOn(performance.now());
  }

  goLive() {
    this.follow();
    this.source.send("pause", false);
  }

  follow() {
    clearTimeout(this.#timer);
    this.#cursor = this.#timer = null;
    redraw();
  }

  /** Show the chosen row from the time `since` for as long as it took, and then the next. */
  #playOn(since) {
    const { source } = this;
    const { about, state, rows } = source;
    const row = rows[this.index];
    const seconds = row?.lingers ? about.linger : row?.result ? 0 : 1 / about.pace;
    const due = since + (1000 * seconds) / state.speed;
    const advance = () => {
      const next = source.rows[this.index + 1];
      if (!next) return source.isRunning ? this.goLive() : this.#stop();
      if (source.link === "open" && !source.view(next.id)) this.#timer = setTimeout(advance, 10);
      else {
        this.#cursor = next.id;
        this.#playOn(Math.max(due, performance.now() - 100));
      }
    };
    this.#timer = setTimeout(advance, due - performance.now());
    redraw();
  }

  #stop() {
    this.#timer = null;
    redraw();
  }
}
