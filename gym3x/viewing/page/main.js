// Draws the page whenever anything changes. The picture and the panels always change together.

const IDLE_SECONDS = 1.5;

/** The step on show: its row, its view, and that view's pictures by their text. */
let shown = null;
let isDirty = false,
  isDrawing = false,
  hasStarted = false;

function redraw() {
  isDirty = true;
  if (isDrawing) return;
  isDrawing = true;
  requestAnimationFrame(async () => {
    isDirty = false;
    await draw().finally(() => (isDrawing = false));
    if (isDirty) redraw();
  });
}

async function draw() {
  if (source.about) {
    if (!hasStarted && !source.isRunning && source.link !== "ended") player.play();
    if (source.about.kind === "frames") document.body.classList.add("bare");
    hasStarted = true;
    source.want(player.wanted.map((row) => row.id));
    const row = source.rows[player.index],
      view = row && source.view(row.id),
      { slot } = source.state;
    if (view) {
      const before = shown?.bitmaps ?? new Map(),
        bitmaps = await decodeAll(view, before);
      if (slot !== source.state.slot) return redraw();
      shown = { row, view, bitmaps, slot };
      before.forEach((bitmap, text) => bitmaps.has(text) || bitmap?.close());
    }
    document.title = `${source.about.name} · gym3x`;
    fill(byId("name"), source.about.name);
    drawButtons(shown?.row);
    drawPad(source, shown?.row);
    drawTimeline(source, player.index);
  }
  drawStatus();
  if (shown?.slot === source.state.slot) {
    drawCard(source, shown.row, tilesOnShow(shown.view, source).length > 1);
    drawTiles(source, shown.view, shown.bitmaps);
    drawStep(source, shown);
    drawSteps(source, shown.row);
    drawEpisodes(source, shown.row);
    await drawInset(source, player);
  }
}

async function decodeAll(view, known) {
  const inParts = [...view.ob, ...view.action, ...view.notes].flatMap(
    (part) => part.pictures ?? [],
  );
  const texts = new Set(
    [...tilesOnShow(view, source).map((tile) => tile.picture), ...inParts].filter(Boolean),
  );
  return new Map(
    await Promise.all(
      [...texts].map(async (text) => [text, known.get(text) ?? (await decode(text))]),
    ),
  );
}

function drawStatus() {
  const [tone, status, notice] = situation();
  byId("status").className = byId("notice").className = tone;
  fill(byId("status"), status);
  fill(byId("notice"), notice);
}

/** A colour, a few words, and a sentence if something needs explaining. */
function situation() {
  const { link, about, state, error } = source,
    row = source.rows[player.index];
  const lacks =
    row && !source.view(row.id) ? " This step never reached the page, so another is on show." : "";
  if (link === "connecting") return ["", "Connecting"];
  if (link === "lost") {
    return [
      "did",
      "Reconnecting",
      `The connection is lost: a tunnel dropped, or the program was killed. Trying again…${lacks}`,
    ];
  }
  if (link === "ended" && error)
    return ["bad", "Crashed", `The program failed with ${error}${lacks}`];
  if (link === "ended")
    return ["", "Finished", `The viewer has closed. You can still go over the steps here.${lacks}`];
  if (!source.isRunning) return ["seen", link === "file" ? "Recording" : "Replay"];
  if (state.idle > IDLE_SECONDS) {
    const why =
      "It may be compiling a kernel, which takes up to a minute the first time, or doing other work.";
    return [
      "did",
      "Waiting",
      `The program has not stepped the env for ${count(state.idle)} s. ${why}`,
    ];
  }
  if (state.awaitsKey) return ["good", "Ready"];
  if (!player.isFollowing) return ["did", "In the past; the env is paused"];
  if (state.isPaused) return ["did", "Paused"];
  return ["good", `${about.kind === "play" ? "Playing" : "Live"}, ${count(state.rate)} steps/s`];
}

const recording = JSON.parse(byId("recording").textContent);
const source = recording ? new Recording(recording) : new Program();
const player = new Player(source);
listen();
redraw();
