// Every command, with its button and its keys; and the keys that go to a game.

const ICONS = {
  play: "M4 2l10 6-10 6z",
  pause: "M3 2h4v12H3zM9 2h4v12H9z",
  back: "M11 3v10L4 8z",
  forward: "M5 3v10l7-5z",
  lastEnding: "M2 3h2v10H2zM14 3v10L5 8z",
  nextEnding: "M12 3h2v10h-2zM2 3v10l9-5z",
};
const KEY_NAMES = {
  ArrowLeft: "←",
  ArrowRight: "→",
  ArrowUp: "↑",
  ArrowDown: "↓",
  BracketLeft: "[",
  BracketRight: "]",
  Minus: "−",
  Equal: "+",
  Slash: "?",
  PageUp: "Page Up",
  PageDown: "Page Down",
};

const isWatching = () => source.isRunning && source.about.kind === "watch";
const canChoose = () => isWatching() || source.slots?.length > 1;
const hasWorlds = () =>
  canChoose() && (source.slots?.length ?? source.about.num) > source.about.groupSize;
const hasAgents = () => canChoose() && source.about.groupSize > 1;

/** The past stays on show only if it holds that slot's world. */
function choose(slot) {
  source.send("choose", slot);
  if (source.isRunning && !(shown && tileOf(shown.view, slot, source.about))) player.follow();
}

function chooseAgent(way) {
  const size = source.about.groupSize,
    { slot } = source.state;
  choose(size > 1 ? slot - (slot % size) + ((slot + way + size) % size) : slot + way);
}

function toggleGrid() {
  source.send("grid", !source.state.isGrid);
  if (source.isRunning && !source.state.isGrid) player.follow();
}

/** `inGame` keys work even while a person plays. Without `when`, a command is always on offer. */
const COMMANDS = {
  play: {
    keys: ["KeyP", "Space"],
    inGame: ["KeyP"],
    says: "Pause or play",
    run: () => (player.isPlaying ? player.pause() : player.play()),
  },
  back: {
    keys: ["ArrowLeft"],
    says: "One step back",
    when: () => player.index > 0,
    run: () => player.goTo(player.index - 1),
  },
  forward: { keys: ["ArrowRight"], says: "One step on", run: () => player.forward() },
  step: {
    keys: ["KeyS"],
    says: "Let the env take one step",
    run: () => (source.isRunning ? player.stepEnv() : player.forward()),
  },
  lastEnding: {
    keys: ["BracketLeft"],
    says: "The ending before",
    when: () => player.ending(-1) >= 0,
    run: () => player.goTo(player.ending(-1)),
  },
  nextEnding: {
    keys: ["BracketRight"],
    says: "The next ending",
    when: () => player.ending(1) >= 0,
    run: () => player.goTo(player.ending(1)),
  },
  live: {
    keys: ["End"],
    says: "Back to the running env",
    when: () => source.isRunning,
    run: () => player.goLive(),
  },
  slower: {
    keys: ["Minus", "NumpadSubtract"],
    inGame: ["Minus", "NumpadSubtract"],
    says: "Half the speed",
    run: () => source.send("speed", -1),
  },
  faster: {
    keys: ["Equal", "NumpadAdd"],
    inGame: ["Equal", "NumpadAdd"],
    says: "Twice the speed",
    run: () => source.send("speed", 1),
  },
  fast: {
    keys: ["KeyF"],
    says: "Full speed, keeping only some steps",
    when: isWatching,
    run: () => source.send("fast", !source.state.isFast),
  },
  lastAgent: {
    keys: ["ArrowUp"],
    says: "The agent before",
    when: canChoose,
    run: () => chooseAgent(-1),
  },
  nextAgent: {
    keys: ["ArrowDown"],
    says: "The next agent",
    when: canChoose,
    run: () => chooseAgent(1),
  },
  lastWorld: {
    keys: ["PageUp"],
    says: "The world before",
    when: hasWorlds,
    run: () => choose(source.state.slot - source.about.groupSize),
  },
  nextWorld: {
    keys: ["PageDown"],
    says: "The next world",
    when: hasWorlds,
    run: () => choose(source.state.slot + source.about.groupSize),
  },
  grid: {
    keys: ["KeyG"],
    says: "One picture, or a grid",
    when: () => (isWatching() ? source.about.canTile : shown?.view.tiles.length > 1),
    run: toggleGrid,
  },
  panels: {
    keys: ["KeyO"],
    inGame: ["KeyO"],
    says: "Hide or show the panels",
    run: () => document.body.classList.toggle("bare"),
  },
  picture: {
    keys: ["F2"],
    inGame: ["F2"],
    says: "Download this step as a picture",
    when: () => shown,
    run: () => screenshot(source, shown),
  },
  save: {
    keys: [],
    says: "Download the kept steps as one page",
    when: () => source.link === "open",
    run: () => (toast("Making the page…"), source.send("save")),
  },
  help: { keys: ["Slash"], says: "This help", run: showHelp },
  close: {
    keys: ["Escape"],
    inGame: ["Escape"],
    says: "Close the viewer",
    when: () => source.link === "open",
    run: () => source.send("close"),
  },
  choose: { keys: [], run: (slot) => choose(Number(slot)) },
};

const isOffered = (name) => !COMMANDS[name].when || Boolean(COMMANDS[name].when());
const keyText = ({ keys }) =>
  keys
    .filter((code) => !code.startsWith("Numpad"))
    .map((code) => KEY_NAMES[code] ?? code.replace("Key", ""))
    .join(" or ");

function button(name, content, attributes = {}) {
  const command = COMMANDS[name],
    keys = keyText(command);
  const title = keys ? `${command.says} (${keys})` : command.says;
  return h(
    "button",
    {
      "data-do": name,
      title,
      "aria-label": command.says,
      disabled: !isOffered(name),
      ...attributes,
    },
    content,
  );
}

const icon = (name) => h("svg", { viewBox: "0 0 16 16" }, h("path", { d: ICONS[name] }));
const toggle = (name, text, isOn) =>
  isOffered(name) && button(name, text, { "aria-pressed": String(Boolean(isOn)) });

function drawButtons(row) {
  const { about, state } = source,
    { isPlaying } = player;
  const picker = (kind, text) =>
    h("div.group", button(`last${kind}`, "‹"), h("span", text), button(`next${kind}`, "›"));
  fill(
    byId("tools"),
    hasWorlds() && picker("World", `world ${Math.floor(state.slot / about.groupSize)}`),
    hasAgents() && picker("Agent", row?.agent),
    h(
      "div.group.rest",
      toggle("grid", "Grid", state.isGrid),
      button("panels", "Panels"),
      button("picture", "Picture"),
      isOffered("save") && button("save", "Save"),
      button("help", "Help"),
      isOffered("close") && button("close", "Close"),
    ),
  );
  fill(
    byId("transport"),
    h(
      "div.group",
      ["lastEnding", "back"].map((name) => button(name, icon(name))),
      button("play", [icon(isPlaying ? "pause" : "play"), isPlaying ? "Pause" : "Play"], {
        class: "main",
      }),
      ["forward", "nextEnding"].map((name) => button(name, icon(name))),
    ),
    h(
      "div.group",
      source.isRunning && button("step", "Step"),
      toggle("live", "Live", isPlaying && player.isFollowing),
      toggle("fast", "Fast", state.isFast),
      button("slower", "−"),
      h("span", state.speed < 1 ? `1/${1 / state.speed}×` : `${state.speed}×`),
      button("faster", "+"),
    ),
  );
}

function showHelp() {
  const listed = Object.values(COMMANDS).filter((command) => command.keys.length);
  fill(
    byId("help"),
    h("h2", source.about.name),
    instructions(source.about, shown?.row),
    h(
      "p.dim",
      "A step is an observation, the action that answered it, and the reward that followed. ",
      "Drag along the timeline, or click a step or an episode. Going back pauses the env, and never rewinds it.",
    ),
    h(
      "table",
      listed.map((command) => h("tr", h("td", keyText(command)), h("td", command.says))),
    ),
    h("form", { method: "dialog" }, h("button", "Close help")),
  );
  byId("help").showModal();
}

function run(name, ...values) {
  if (isOffered(name)) COMMANDS[name].run(...values);
  redraw();
}

/** The keys that the game has been told are down, by what holds them: a key or a finger. */
const held = new Map();

function hold(holder, codes) {
  held.set(holder, codes);
  codes.forEach((code) => source.send("down", code));
}

function release(holder) {
  const codes = held.get(holder) ?? [];
  held.delete(holder);
  codes
    .filter((code) => ![...held.values()].flat().includes(code))
    .forEach((code) => source.send("up", code));
}

function onKeyDown(event) {
  const { code } = event,
    isGame = source.about?.kind === "play" && source.isRunning;
  // The right Control key is a second player's kick. Any other such key is a browser's shortcut.
  const isKick = isGame && (code === "ControlRight" || held.has("ControlRight"));
  const isShortcut = event.metaKey || event.altKey || (event.ctrlKey && !isKick);
  const isButtons =
    ["Space", "Enter"].includes(code) && event.target.matches?.("button:focus-visible");
  if (!source.about || isShortcut || isButtons || byId("help").open) return;
  const isPlaying = isGame && player.isPlaying;
  const name = Object.keys(COMMANDS).find((each) =>
    COMMANDS[each][isPlaying ? "inGame" : "keys"]?.includes(code),
  );
  if (name && (!event.repeat || ["back", "forward", "step"].includes(name))) run(name);
  if (isGame && !held.has(code)) hold(code, [code]);
  if (name || (isPlaying && !["Tab", "F5", "F11", "F12"].includes(code))) event.preventDefault();
}

function listen() {
  addEventListener("keydown", onKeyDown);
  addEventListener("keyup", (event) => release(event.code));
  addEventListener("blur", () => [...held.keys()].forEach(release));
  addEventListener("resize", redraw);
  addEventListener("click", (event) => {
    const target = event.target.closest("[data-do], [data-go]");
    if (target?.dataset.do) run(...target.dataset.do.split(" "));
    else if (target) player.goToId(Number(target.dataset.go));
    if (event.detail) document.activeElement.blur(); // or Space would press it again
  });
  byId("pad").addEventListener("pointerdown", (event) => {
    const keys = event.target.closest("[data-keys]")?.dataset.keys;
    if (keys) hold(event.pointerId, keys.split(" "));
  });
  byId("pad").addEventListener("contextmenu", (event) => event.preventDefault());
  for (const kind of ["pointerup", "pointercancel"])
    addEventListener(kind, (event) => release(event.pointerId));

  const timeline = byId("timeline");
  const scrub = (event) => player.goTo(Math.floor(event.offsetX / placeWidth(source)));
  timeline.addEventListener("pointerdown", (event) => {
    timeline.setPointerCapture(event.pointerId);
    scrub(event);
  });
  timeline.addEventListener(
    "pointermove",
    (event) => timeline.hasPointerCapture(event.pointerId) && scrub(event),
  );
}
