// The page's state is its fields. A copy is kept in the address, so that a link restores it.

import { Chart } from "./chart.js";
import { clearFaults, describeRace, describeScene, showFault, showVerdict } from "./words.js";

const $ = id => document.getElementById(id);
const fieldsOf = {
  example: ["example"], logpdf: ["formula"], pdf: ["formula"], stan: ["program", "programName", "data", "dataName"],
};
const shared = ["kind", "set", "sampler", "scale", "plane"], course = ["radius", "start"];
const defaults = { kind: "example", example: "gaussian-mixture", formula: "-(1 + x^2 + 4*y^2)^0.4", radius: "1000" };
const typingPause = 350; // milliseconds
const longestLink = 500_000; // characters; browsers stop near 2 million

const tab = String(Math.random());
const choices = await (await fetch("api/choices")).json();
const chart = new Chart($("chart"), start => {
  $("start").value = start.join(", ");
  race();
});

const values = names => Object.fromEntries(names.map(name => [name, $(name).value]).filter(([, value]) => value));
const problem = () => values([...shared, ...fieldsOf[$("kind").value]]);

function remember() {
  const link = String(new URLSearchParams({ ...problem(), ...values(course) })), fits = link.length < longestLink;
  history.replaceState(null, "", fits ? `#${link}` : location.pathname);
  $("link").textContent = fits ? "The address of this page is a link to what it shows now." : "The program and data are too long for a link.";
}

function restore() {
  const link = new URLSearchParams(location.hash.slice(1));
  for (const name of new Set([...shared, ...course, ...Object.values(fieldsOf).flat()])) {
    $(name).value = link.get(name) ?? defaults[name] ?? "";
  }
  const unknown = ["kind", "example", "sampler"].filter(name => $(name).selectedIndex < 0);
  for (const name of unknown) $(name).value = defaults[name] ?? "";
  load().then(() => unknown.length && showFault({ error: `The link's ${unknown.join(" and ")} is not known here, so the default is shown.` }));
}

const calls = new Map();

// ask cancels the last call of that name. It returns nothing after a fault, which it shows, or once it is itself cancelled.
async function ask(name, more = {}) {
  calls.get(name)?.abort();
  const call = new AbortController();
  calls.set(name, call);
  try {
    const body = JSON.stringify({ tab, problem: problem(), ...more });
    if (new Blob([body]).size > choices.maxRequest) return void showFault({ error: tooLarge });
    const response = await fetch(`api/${name}`, { method: "POST", headers: { "Content-Type": "application/json" }, body, signal: call.signal });
    const answer = await (response.headers.get("Content-Type") === "application/json" ? response.json() : response.blob());
    if (call.signal.aborted) return;
    if (!answer.error) return answer;
    showFault(answer);
  } catch {
    if (!call.signal.aborted) showFault({ error: "The server does not answer. Is fluidlim serve still running?" });
  }
}

const tooLarge = `A program and its data may have ${choices.maxRequest >> 20} MB here. The command line takes more.`;

const example = () => choices.examples.find(({ name }) => name === $("example").value);
const constants = () => Object.entries(example().constants).map(pair => pair.join("=")).join("; ");

let pending, loaded; // the timer of a pause in typing, and the problem that was last sent

// load shows a new problem: first its picture, and then the verdict, which takes longer.
async function load() {
  clearTimeout(pending);
  for (const call of calls.values()) call.abort();
  const kind = $("kind").value, mine = (loaded = { text: JSON.stringify(problem()) });
  for (const part of document.querySelectorAll("[data-kinds]")) part.hidden = !part.dataset.kinds.split(" ").includes(kind);
  $("summary").textContent = example().summary;
  $("set").placeholder = kind === "example" ? constants() : "a=4; alpha=0.5";
  $("plane-label").hidden &&= !$("plane").value; // a fault in it must be open to mending
  remember();
  clearFaults();
  chart.scene = null;
  chart.clear();
  $("chart").classList.add("stale");
  $("words").textContent = "Working out the verdict…";
  $("status").textContent = $("about").textContent = "";

  const scene = await ask("scene");
  if (scene) {
    $("chart").classList.remove("stale");
    chart.show(scene);
    $("about").textContent = describeScene(scene);
    $("radius").disabled = Boolean(scene.flow.obstacle);
    $("plane-label").hidden = scene.parameters.length < 3 && !$("plane").value;
    await race();
  }
  if (loaded !== mine) return;
  const report = await ask("verdict"); // a model with no picture may still have one
  if (report) showVerdict($("words"), report);
  else if (loaded === mine) $("words").textContent = "";
}

// courseAsked reads the radius and the start, or shows why it cannot.
function courseAsked() {
  const radius = Number($("radius").value), text = $("start").value.trim(), size = chart.isLine ? 1 : 2;
  const start = text ? text.split(",").map(word => word.trim() ? Number(word) : NaN) : null;
  if (!(radius > 0 && radius < Infinity)) showFault({ error: "The radius must be a positive number." });
  else if (start && (start.length !== size || !start.every(Number.isFinite))) showFault({ error: `The start must be ${size === 1 ? "one number" : "two numbers, with a comma between"}.` });
  else return { radius, start: start && [start[0], start[1] ?? 0] };
}

async function race() {
  if (!chart.scene) return;
  remember();
  clearFaults();
  const asked = courseAsked(), paths = asked && await ask("race", asked);
  if (!paths) return;
  chart.race({ ...paths, intervals: choices.intervals });
  $("status").textContent = describeRace(paths) + (asked.start ? "" : " Click a start.");
}

async function save(name, fileName, more) {
  clearFaults();
  const button = $(`save-${name}`);
  button.ariaBusy = true;
  const file = await ask(name, more);
  button.ariaBusy = false;
  if (!file) return;
  const link = Object.assign(document.createElement("a"), { href: URL.createObjectURL(file), download: fileName });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

// fresh forgets the settings that belonged to the last model.
function fresh() {
  for (const name of ["set", "sampler", "scale", "plane", "start"]) $(name).value = "";
  load();
}

$("example").append(...choices.examples.map(({ name }) => new Option(name)));
$("sampler").append(...choices.samplers.map(name => new Option(name)));

$("problem").addEventListener("input", ({ target }) => {
  if (target.id === "kind" || target.id === "example") return fresh();
  if (target.id === "data") $("dataName").value = ""; // the content now tells the format
  clearTimeout(pending);
  if (target.type !== "file") pending = setTimeout(() => loaded.text !== JSON.stringify(problem()) && load(), target.type === "select-one" ? 0 : typingPause);
});
for (const field of ["program", "data"]) {
  $(`${field}-file`).addEventListener("change", async ({ target: { files: [file] } }) => {
    if (!file) return;
    if (file.size > choices.maxRequest) return showFault({ error: tooLarge });
    const reader = new FileReader(); // unlike file.text, it heeds a byte order mark
    reader.onload = () => {
      $(field).value = reader.result;
      $(`${field}Name`).value = file.name;
      $("start").value = "";
      load();
    };
    reader.onerror = () => showFault({ error: `${file.name} cannot be read.` });
    reader.readAsText(file);
  });
}
$("edit").addEventListener("click", () => {
  const { formula, program, constants } = example(), field = program ? "program" : "formula";
  const typed = $("set").value.split(";").filter(binding => binding.includes("=")).map(binding => binding.split("=").map(word => word.trim()));
  $("set").value = Object.entries({ ...constants, ...Object.fromEntries(typed) }).map(pair => pair.join("=")).join("; ");
  $("kind").value = program ? "stan" : "pdf";
  $(field).value = program || formula;
  $("programName").value = $("data").value = $("dataName").value = "";
  load();
  $(field).focus();
});
for (const [form, action] of [["problem", load], ["course", race]]) {
  $(form).addEventListener("submit", event => {
    event.preventDefault();
    action();
  });
}
$("radius").addEventListener("change", race);
$("save-figure").addEventListener("click", () => {
  const asked = courseAsked(), figure = $("figure").value, format = $("format").value;
  if (asked) save("figure", `${figure}.${format}`, { ...asked, figure, format });
});
$("save-report").addEventListener("click", () => save("report", "report.html"));
addEventListener("hashchange", restore);
restore();
