// The picture or the grid, the card over it, and the keys on screen.

const TILE_GAP = 4;
const ARROWS = { ArrowLeft: "←", ArrowUp: "↑", ArrowDown: "↓", ArrowRight: "→" };
const ARROW_PLACES = {
  ArrowLeft: "2 / 1",
  ArrowUp: "1 / 2",
  ArrowDown: "3 / 2",
  ArrowRight: "2 / 3",
};
const CORNERS = [
  ["ArrowUp ArrowLeft", "↖", "1 / 1"],
  ["ArrowUp ArrowRight", "↗", "1 / 3"],
  ["ArrowDown ArrowLeft", "↙", "3 / 1"],
  ["ArrowDown ArrowRight", "↘", "3 / 3"],
];
const isNarrow = () => matchMedia("(max-width: 720px)").matches;

/** The tile of this agent, or else of another in its world. */
function tileOf({ tiles }, slot, { groupSize }) {
  const world = (each) => Math.floor(each / groupSize);
  return (
    tiles.find((tile) => tile.slot === slot) ??
    tiles.find((tile) => world(tile.slot) === world(slot))
  );
}

const chosenTile = (view, { about, state }) => tileOf(view, state.slot, about);
const tilesOnShow = (view, source) =>
  source.state.isGrid ? view.tiles : [chosenTile(view, source)];

function drawTiles(source, view, bitmaps) {
  const tiles = tilesOnShow(view, source),
    chosen = chosenTile(view, source);
  const model = tiles.map((tile) => bitmaps.get(tile.picture)).find(Boolean);
  const isGrid = tiles.length > 1,
    box = byId("tiles");
  document.body.classList.toggle("blind", !model);
  const { columns, width, height } = arrange(tiles.length, model);
  box.style.gridTemplate = model
    ? `none / repeat(${columns}, ${width}px)`
    : "none / repeat(auto-fit, minmax(96px, 1fr))";
  box.style.gridAutoRows = model ? `${height}px` : "";
  fill(
    box,
    (model || isGrid) &&
      tiles.map((tile) => {
        const bitmap = bitmaps.get(tile.picture),
          isChosen = isGrid && tile === chosen;
        const command = isGrid && (isChosen ? "grid" : `choose ${tile.slot}`);
        const title = isGrid && (isChosen ? "Enlarge" : `Choose ${tile.label}`);
        return h(
          "div.tile",
          { class: isChosen && "chosen", "data-do": command, title },
          bitmap && h("canvas", { bitmap, class: width >= 2 * bitmap.width && "crisp" }),
          isGrid && [
            h("span", tile.label),
            tile.result && h("span.result", `last: ${tile.result}`),
          ],
        );
      }),
  );
}

/** The number of columns that makes the tiles largest, and their size. */
function arrange(number, bitmap) {
  if (!bitmap) return {};
  const stage = byId("stage"),
    shape = bitmap.width / bitmap.height;
  const room = isNarrow() ? 0.5 * innerHeight : stage.clientHeight;
  let best = { width: -Infinity };
  for (let columns = 1; columns <= number; columns++) {
    const rows = Math.ceil(number / columns);
    const across = (stage.clientWidth + TILE_GAP) / columns - TILE_GAP;
    const width = Math.floor(Math.min(across, ((room + TILE_GAP) / rows - TILE_GAP) * shape));
    if (width > best.width) best = { columns, width, height: Math.floor(width / shape) };
  }
  return best;
}

function drawCard({ about, state, isRunning }, row, isGrid) {
  const card = byId("card"),
    asksForKey = state.awaitsKey && isRunning;
  card.className = asksForKey ? "good" : "ending";
  if (asksForKey) {
    fill(card, h("h2", "Press a key to start"), row.agent && h("p", `You are ${row.agent}.`));
  } else {
    fill(
      card,
      row?.result &&
        !isGrid && [h("h2", row.result), h("p", `Return ${row.total} in ${stepsText(row.step)}`)],
    );
  }
}

/** Playback does not stop for a brief episode, so its ending stays a while in a corner. */
const inset = { row: null, since: -Infinity, bitmap: null };

async function drawInset(source, player) {
  const age = performance.now() - inset.since,
    seconds = source.about.linger;
  const { index } = player,
    isOn = player.isPlaying && !source.state.isGrid;
  const latest = source.rows.findLast((row, place) => place <= index + 1 && row.result);
  if (isOn && latest && !latest.lingers && latest.id !== inset.row?.id && age > 1000 * seconds) {
    source.want([latest.id]);
    const view = source.view(latest.id),
      picture = view && chosenTile(view, source).picture;
    if (view) {
      const bitmap = picture && (await decode(picture));
      inset.bitmap?.close();
      Object.assign(inset, { row: latest, since: performance.now(), bitmap });
    }
  }
  const { row, bitmap } = inset;
  fill(
    byId("inset"),
    isOn &&
      performance.now() - inset.since < 2000 * seconds && [
        bitmap && h("canvas", { bitmap }),
        h("h3", `Episode ${count(row.episode)}`),
        h("b", row.result),
        h("p", `Return ${row.total} in ${stepsText(row.step)}`),
      ],
  );
}

function instructions(about, row) {
  const isPlay = about.kind === "play";
  return [
    isPlay && row?.agent && h("p", h("b", `You are ${row.agent}.`)),
    about.goal && h("p", about.goal),
    isPlay && about.controls && h("p.dim", about.controls),
  ];
}

function drawPad({ about, isRunning }, row) {
  fill(byId("guide"), instructions(about, row));
  if (about.kind !== "play" || !isRunning) return fill(byId("pad"));
  const codes = about.buttons.map(([code]) => code);
  const has = (keys) => keys.split(" ").every((code) => codes.includes(code));
  const key = (name, keys, text, place) =>
    h(name, { "data-keys": keys, style: place && `--place: ${place}` }, text);
  fill(
    byId("pad"),
    h(
      "div.arrows",
      Object.keys(ARROWS)
        .filter(has)
        .map((code) => key("button", code, ARROWS[code], ARROW_PLACES[code])),
      CORNERS.filter(([keys]) => has(keys)).map((corner) => key("button.corner", ...corner)),
    ),
    h(
      "div.others",
      about.buttons
        .filter(([code]) => !ARROWS[code])
        .map(([code, name, label]) =>
          key("button", code, [
            name.length > 1 ? name.toLowerCase() : name,
            label && h("small", label),
          ]),
        ),
    ),
  );
}

/** The tiles on show at their own size, above a line that says which step this is. */
function screenshot(source, { row, view, bitmaps }) {
  const shown = tilesOnShow(view, source)
    .map((tile) => bitmaps.get(tile.picture))
    .filter(Boolean);
  const columns = Math.ceil(Math.sqrt(shown.length)),
    model = shown[0] ?? { width: 1, height: 0 };
  const sheetWidth = Math.max(640, Math.min(1600, model.width * columns));
  const width = Math.floor(sheetWidth / (columns || 1)),
    height = Math.floor((width * model.height) / model.width);
  const lines = [
    [source.about.name, whereText(source, row), stepTitle(row), `return ${row.total}`]
      .filter(Boolean)
      .join("  ·  "),
    row.result ?? (row.reward === undefined ? "" : `action ${row.action}  ·  reward ${row.reward}`),
    !shown.length && `observation ${row.ob}`,
  ].filter(Boolean);
  const top = height * Math.ceil(shown.length / (columns || 1));
  const canvas = Object.assign(create("canvas"), {
    width: sheetWidth,
    height: top + 22 * lines.length + 12,
  });
  const pen = Object.assign(canvas.getContext("2d"), {
    fillStyle: "#171c24",
    font: "14px sans-serif",
  });
  pen.fillRect(0, 0, canvas.width, canvas.height);
  shown.forEach((bitmap, index) => {
    pen.imageSmoothingEnabled = width < 2 * bitmap.width;
    pen.drawImage(
      bitmap,
      (index % columns) * width,
      Math.floor(index / columns) * height,
      width,
      height,
    );
  });
  pen.fillStyle = "#e8ecf1";
  lines.forEach((line, index) => pen.fillText(line, 10, top + 22 * (index + 1), sheetWidth - 20));
  canvas.toBlob((blob) =>
    download(blob, `${source.about.name}-episode-${row.episode}-step-${row.step}.png`),
  );
}
