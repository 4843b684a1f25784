// Rewards as bars and the return as a line, with endings, gaps and the chosen step marked.

const FEWEST_PLACES = 30,
  LABEL_HEIGHT = 16;

/** Whether steps between these two rows were not kept, or the episode was restarted. */
function isGap(before, row) {
  if (!before || row.result || row.reward === undefined) return false;
  const expected = before.result ? [before.episode + 1, 1] : [before.episode, before.step + 1];
  return row.episode !== expected[0] || row.step !== expected[1];
}

/** The width of one row's place. A live timeline fills from the left. */
function placeWidth({ rows, isRunning }) {
  return byId("timeline").clientWidth / Math.max(rows.length, isRunning ? FEWEST_PLACES : 1);
}

/** The finite range of these numbers, which always holds 0. */
function rangeOf(values) {
  const finite = values.filter(Number.isFinite);
  return [finite.reduce((a, b) => Math.min(a, b), 0), finite.reduce((a, b) => Math.max(a, b), 0)];
}

function drawTimeline(source, index) {
  const canvas = byId("timeline"),
    { rows } = source,
    pen = canvas.getContext("2d");
  const [width, height, pitch] = [canvas.clientWidth, canvas.clientHeight, placeWidth(source)];
  const style = getComputedStyle(canvas),
    color = (name) => style.getPropertyValue(`--${name}`);
  [canvas.width, canvas.height] = [width * devicePixelRatio, height * devicePixelRatio];
  pen.scale(devicePixelRatio, devicePixelRatio);
  const box = (name, ...shape) => Object.assign(pen, { fillStyle: color(name) }).fillRect(...shape);
  const middle = (place) => (place + 0.5) * pitch;

  // Rewards and returns each fill the height, on either side of one zero line.
  const rewards = rows.map((row) => Number(row.reward ?? 0)),
    totals = rows.map((row) => Number(row.total));
  const [rewardRange, totalRange] = [rangeOf(rewards), rangeOf(totals)];
  const [top, bottom] = [LABEL_HEIGHT + 8, height - 4];
  const [hasLoss, hasGain] = [
    rewardRange[0] < 0 || totalRange[0] < 0,
    rewardRange[1] > 0 || totalRange[1] > 0,
  ];
  const zero = hasLoss ? (hasGain ? (top + bottom) / 2 : top) : bottom;
  const reach = hasLoss && hasGain ? zero - top : bottom - top;
  const rise = (value, [low, high]) => (reach * value) / (Math.max(-low, high) || 1);

  box("backdrop", 0, LABEL_HEIGHT, width, height);
  box("line", 0, zero, width, 1);
  const [good, bad] = [color("good"), color("bad")],
    barWidth = Math.max(2, 0.8 * pitch);
  pen.globalAlpha = rewards.filter(Boolean).length < rows.length / 4 ? 1 : 0.45;
  rewards.forEach((reward, place) => {
    const size = Number.isFinite(reward) ? rise(reward, rewardRange) : zero - top;
    pen.fillStyle = reward > 0 && Number.isFinite(reward) ? good : bad;
    if (reward !== 0)
      pen.fillRect(
        middle(place) - barWidth / 2,
        zero,
        barWidth,
        -Math.sign(size) * Math.max(1.5, Math.abs(size)),
      );
  });
  pen.globalAlpha = 1;
  pen.beginPath();
  rows.forEach((row, place) => {
    const isJoined = place && !rows[place - 1].result && row.episode === rows[place - 1].episode;
    pen[isJoined ? "lineTo" : "moveTo"](middle(place), zero - rise(totals[place], totalRange));
  });
  Object.assign(pen, { strokeStyle: color("seen"), lineWidth: 1.5 }).stroke();

  const endings = rows.filter((row) => row.result).length,
    [ending, dim] = [color("ending"), color("dim")];
  const gaps = rows.map((row, place) => isGap(rows[place - 1], row));
  rows.forEach((row, place) => {
    pen.fillStyle = row.result ? ending : dim;
    if (row.result)
      pen.fillRect(middle(place) - 1, LABEL_HEIGHT, 2, endings > width / 12 ? 6 : height);
    if (gaps[place]) pen.fillRect(place * pitch, height - 3, Math.max(1, pitch / 2), 3);
  });
  if (index >= 0) {
    box("text", middle(index) - 1, LABEL_HEIGHT, 2, height);
    box("text", middle(index) - 4, LABEL_HEIGHT, 8, 5);
  }

  const span = ([low, high]) => (low === high ? "0" : `${low} to ${high}`);
  const legend = [
    ["good", `reward ${span(rewardRange)}`],
    ["seen", `return ${span(totalRange)}`],
    ["ending", endings && `${count(endings)} ending${endings > 1 ? "s" : ""}`],
    ["dim", gaps.includes(true) && "dashes: steps skipped"],
  ];
  pen.font = "11px system-ui, sans-serif";
  legend
    .filter(([, text]) => text)
    .reduce((left, [name, text]) => {
      Object.assign(pen, { fillStyle: color(name) }).fillText(text, left, 10);
      return left + pen.measureText(text).width + 14;
    }, 0);
  const attributes = { valuemin: 0, valuemax: rows.length - 1, valuenow: index };
  for (const [name, value] of Object.entries(attributes))
    canvas.setAttribute(`aria-${name}`, value);
}
