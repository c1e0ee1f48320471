// The verdict and the faults. Whatever came from a user or the server is set as text, never as markup.

function addRows(parent, rows) {
  const list = parent.append("dl");
  for (const { label, lines } of rows ?? []) {
    list.append("dt").text(label);
    list.append("dd").selectAll("p").data(lines).join("p").text(line => line);
  }
}

export function showVerdict(element, report) {
  const words = d3.select(element).text(""), findings = report.findings ?? [];
  words.append("p").attr("id", "verdict").text(report.verdict)
    .classed("trouble", report.ergodicity === "not-ergodic" || findings[0]?.gravity === "serious");
  addRows(words, report.summary);
  for (const { gravity, kind, where, details } of findings) {
    words.append("h2").attr("class", gravity).text(`${gravity[0].toUpperCase()}${gravity.slice(1)}, ${kind}: ${where}`);
    addRows(words, details);
  }
  addRows(words, report.evidence);
}

// showFault puts a fault under its field, with its place marked in a copy of the line. One with no place goes above the picture.
export function showFault({ error, field, offset }) {
  if (!field) return d3.select("#fault").text(error);
  const input = d3.select(`#${field}`).attr("aria-invalid", true), text = input.property("value");
  const before = text.slice(0, offset).split("\n"), rest = text.slice(offset).split("\n")[0];
  const [token] = rest.match(/^(\w+|.)/u) ?? [""];
  const place = `${text.includes("\n") ? `Line ${before.length}, column` : "Column"} ${before.at(-1).length + 1}`;
  const line = d3.select(`#${field}-fault`).text(`${place}: ${error}`).append("pre").text(before.at(-1).slice(-80));
  line.append("mark").text(token || " ");
  line.append("span").text(rest.slice(token.length, 80));
}

export function clearFaults() {
  d3.selectAll(".fault").text("");
  d3.selectAll("[aria-invalid]").attr("aria-invalid", null);
}

const number = d3.format(",.3~r"), count = d3.format(",");

export function describeRace({ branches, races: [race], time }) {
  const run = `${race.chains.length} chains of ${count(race.steps)} steps`, stuck = race.chains.filter(chain => chain.stuck).length;
  return [
    time ? `${run} from r = ${count(race.radius)}, up to t = ${number(time)}.` : `${run}.`,
    race.asked && `The radius ${count(race.asked)} would take too long.`,
    race.gap !== null && `Their median gap from the fluid limit is ${number(race.gap)}.`,
    branches?.length > 1 && branches.every(branch => branch.start === 0) && `The limit has ${branches.length} branches.`,
    branches?.some(branch => !["arrives", "escapes"].includes(branch.ending)) && "A limit stands still, or cannot be followed to the end.",
    stuck && `${stuck} never moved.`,
    race.escaped && "A chain left the range of numbers.",
  ].filter(Boolean).join(" ");
}

export function describeScene({ levels, flow, sampler, parameters, notes }) {
  const names = parameters.length > 12 ? [...parameters.slice(0, 10), "…", parameters.at(-1)] : parameters;
  const key = flow.obstacle ? "There is no fluid limit to follow, so the chains are not rescaled." :
    `Space ${flow.beta ? `is divided by r, and time by r^${number(1 + flow.beta)}` : "and time are divided by r"}. Black is the fluid limit${flow.lines ? ", and grey the ODE's flow" : ""}.` +
    (flow.singular ? " Dashes mark the singular cones." : "");
  return [key, levels.slice, `Parameters: ${names.join(", ")}. Sampler: ${sampler}.`, ...(notes ?? []).map(note => `Note: ${note}.`)].join(" ");
}
