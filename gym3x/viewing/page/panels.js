// The chosen step in full, the table of the steps around it, and the recent episodes.

const ROW_HEIGHT = 22,
  LISTED_EPISODES = 20;

const toneOf = (text) => (Number(text) > 0 ? "good" : Number(text) === 0 ? "" : "bad");
const rounded = (text) => (Number.isFinite(Number(text)) ? Number(text).toFixed(3) : text);
const namesFor = (names, path) => (Object.hasOwn(names, path) ? names[path] : []);

function stepTitle(row) {
  if (row.result) return `End, after step ${count(row.step)}`;
  if (row.reward !== undefined) return `Step ${count(row.step)}`;
  return row.step ? `After step ${count(row.step)}` : "Start";
}

function whereText({ about, state }, row) {
  const world = about.num > about.groupSize && `world ${Math.floor(state.slot / about.groupSize)}`;
  return [world, row.agent].filter(Boolean).join(", ");
}

/** The row whose observation this row's reward is for, where the env says that it is late. */
function causeOf({ about, rows }, row) {
  if (!about.rewardDelay || row.reward === undefined) return undefined;
  return rows.findLast(
    (other) =>
      other.episode === row.episode &&
      other.step === row.step - about.rewardDelay &&
      other.id < row.id,
  );
}

function drawStep(source, { row, view, bitmaps }) {
  const { about, state } = source,
    hasActed = row.reward !== undefined,
    cause = causeOf(source, row);
  const section = (tone, title, ...body) => h(`section.${tone}`, h("h3", title), body);
  const pictured = chosenTile(view, source);
  const isOthers = pictured.picture && pictured.slot !== state.slot;
  const isSimple = view.action.length === 1 && !view.action[0].shape.length;
  const parts = (list, names) =>
    list.map((part) => tensor(part, namesFor(names, part.path), bitmaps));
  fill(
    byId("step"),
    h(
      "section",
      h("h2", { id: "title" }, stepTitle(row), " ", h("small", `return ${row.total}`)),
      h(
        "p.dim",
        { id: "where" },
        [`Episode ${count(row.episode)}`, whereText(source, row)].filter(Boolean).join(", "),
      ),
      h(
        "p.dim",
        view.remark,
        isOthers && " The picture marks the agent that was chosen when it was taken.",
      ),
    ),
    section(
      "seen.shrinks",
      row.result ? "Last observation" : "Observation",
      h("div.scrolls", { id: "observation" }, parts(view.ob, about.obNames)),
    ),
    hasActed &&
      h(
        "div.pair",
        section(
          "did",
          "Action",
          h(
            "div",
            { id: "action" },
            isSimple
              ? h("p.big", row.action)
              : h("div.scrolls", parts(view.action, about.actionNames)),
          ),
        ),
        section(toneOf(row.reward), "Reward", h("p.big", { id: "reward" }, row.reward)),
      ),
    cause &&
      h(
        "p.dim",
        { id: "cause" },
        `This reward is for the observation of step ${count(cause.step)}: ${cause.ob}`,
      ),
    view.notes.length > 0 &&
      section(
        "did.shrinks",
        "Policy",
        h("div.scrolls", { id: "notes" }, notes(about, view, bitmaps)),
      ),
    view.info &&
      section(
        "",
        hasActed ? "Info, after the action" : "Info",
        h("pre", { id: "info" }, view.info),
      ),
  );
}

/** A note with a number for each choice of action is shown by the choices' names. */
function notes(about, view, bitmaps) {
  return view.notes.map((note) => {
    const lengthOf = (part) => namesFor(about.actionNames, part.path).length || note.shape[0];
    const action =
      note.shape.length === 1 &&
      view.action.find(
        (part) =>
          !part.shape.length && part.dtype.includes("int") && lengthOf(part) === note.shape[0],
      );
    const taken = action && /prob|logit|^q/i.test(note.path) ? Number(action.columns[0][0]) : -1;
    if (taken >= 0) note = { ...note, columns: [note.columns[0].map(rounded)] };
    return tensor(note, taken < 0 ? [] : namesFor(about.actionNames, action.path), bitmaps, taken);
  });
}

/** One part of an observation, action or note: its map, its pictures, or its numbers over bars. */
function tensor(part, names, bitmaps, taken = -1) {
  const { path, shape, columns, pictures } = part;
  if (!shape.length) {
    const [[text]] = columns,
      named = names[text] ? `${names[text]} (${text})` : text;
    return path ? cell(path, [named], 0) : h("p.big", named);
  }
  const facts =
    shape.length > 1 && [shape.join("×"), part.dtype, part.span].filter(Boolean).join(", ");
  const caption = h(
    "p.dim",
    [path, facts, part.more && `${count(part.more)} more not shown`].filter(Boolean).join(" · "),
  );
  if (part.map) return h("div", caption, h("pre", { class: shape.length > 1 && "map" }, part.map));
  if (pictures) {
    const drawn = pictures.map((text) => bitmaps.get(text)).filter(Boolean);
    return h(
      "div",
      caption,
      h(
        "div.planes",
        drawn.map((bitmap) => h("canvas", { bitmap, class: bitmap.width < 100 && "crisp" })),
      ),
    );
  }
  const [low, high] = rangeOf(columns.flat().map(Number)),
    scale = Math.max(1, -low, high);
  return h(
    "div",
    caption,
    h(
      "div.numbers",
      { class: columns.length > 1 && "wide" },
      (columns[0] ?? []).map((_, index) => {
        const texts = columns.map((column) => column[index]);
        return cell(
          names[index % names.length] ?? `[${index}]`,
          texts,
          texts.at(-1) / scale,
          index === taken,
        );
      }),
    ),
  );
}

function cell(name, texts, share, isTaken) {
  const isBroken = texts.some((text) => /^-?(nan|inf)$/.test(text));
  const kind = isBroken ? "broken" : isTaken ? "taken" : share < 0 && "below";
  return h(
    "div.cell",
    { class: kind, title: name, style: `--share: ${Math.round(100 * Math.abs(share)) || 0}%` },
    h("span", name),
    texts.map((text) => h("span", text)),
  );
}

function drawSteps(source, here) {
  const { rows } = source,
    box = byId("steps"),
    cause = causeOf(source, here);
  const room = Math.max(3, Math.floor((box.clientHeight - 20) / ROW_HEIGHT) - 1);
  const index = rows.findLastIndex((row) => row.id <= here.id);
  const start = clamp(index + 2 - room, 0, Math.max(0, rows.length - room));
  fill(
    box,
    h(
      "table",
      h(
        "tr",
        h("th.narrow", "Step"),
        h("th.seen", "Observation"),
        h("th.did", "Action"),
        h("th.number.good", "Reward"),
        h("th.number", "Return"),
      ),
      rows.slice(start, start + room).map((row, offset) => {
        const before = rows[start + offset - 1],
          isHere = row.id === here.id;
        const kinds = [isHere && "here", (before?.result || isGap(before, row)) && "opens"];
        return h(
          "tr",
          { class: kinds.filter(Boolean).join(" "), "data-go": row.id },
          h(
            "td",
            { class: row.result && "ending" },
            row.result ? "end" : row.action === undefined ? "next" : count(row.step),
          ),
          h("td", { class: row === cause && "cause", title: row.ob }, row.ob),
          h("td", { class: row.result && "ending", title: row.action }, row.result ?? row.action),
          h(
            "td.number",
            { class: `${toneOf(row.reward)} ${cause && isHere ? "effect" : ""}` },
            row.reward,
          ),
          h("td.number", row.total),
        );
      }),
    ),
  );
}

/** Those whose ending was kept have its words, and can be clicked. */
function drawEpisodes({ rows, state }, here) {
  const known = [
    ...state.episodes,
    ...rows.filter((row) => row.result).slice(-10 * LISTED_EPISODES),
  ];
  const episodes = [...new Map(known.map((each) => [each.episode, each])).values()];
  fill(
    byId("episodes"),
    h(
      "table",
      h(
        "tr",
        h("th.index.number", { title: "Episode" }, "#"),
        h("th.ending", "Episode's result"),
        h("th.number", "Steps"),
        h("th.number", "Return"),
      ),
      episodes
        .sort((a, b) => b.episode - a.episode)
        .slice(0, LISTED_EPISODES)
        .map((each) =>
          h(
            "tr",
            { class: each.episode === here.episode && "here", "data-go": each.id },
            h("td.number", count(each.episode)),
            h(
              "td",
              { class: !each.result && "dim", title: each.result },
              each.result ?? "not kept",
            ),
            h("td.number", count(each.step)),
            h("td.number", { class: toneOf(each.total) }, each.total),
          ),
        ),
    ),
    !episodes.length && h("p.dim", "No episode has ended yet."),
  );
}
