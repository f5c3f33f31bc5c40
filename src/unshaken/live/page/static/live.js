// Asks the watch how things stand, twice a second.
import { ask, byId, counted, make } from "./dom.js";
import { showSignals } from "./signals.js";
import { loadSite, showSite } from "./site.js";

const EVERY_MS = 500, SILENT_MS = 10_000;
let drawn = [], hasSite = false, values = 0, grewAt = performance.now();

// The worst that holds. What is not judged is never called sound.
function verdictOf({ sensors, areas, counts, walk }) {
  const count = (condition) => sensors.filter((sensor) => sensor.condition === condition).length;
  if (!counts.values) return ["unknown", "Waiting for readings"];
  for (const [condition, tone] of [["faulty", "bad"], ["wearing", "warn"], ["silent", "warn"], ["suspect", "warn"]]) {
    if (count(condition)) return [tone, `${counted(count(condition), "sensor")} ${condition} now`];
  }
  if (count("sound")) return ["good", `No fault now in the ${counted(count("sound"), "sensor")} judged`];
  if (areas.length) {
    const [on, unavailable] = ["on", "unavailable"].map((state) => areas.filter((area) => area.state === state).length);
    return [unavailable ? "warn" : "good", `Presence in ${on} of ${counted(areas.length, "area")}${unavailable ? `; ${unavailable} unavailable` : ""}`];
  }
  if (walk) return ["unknown", walk.current === null ? "Calibration walk" : `Labelling ${walk.current}`];
  return ["unknown", count("learning") ? "Learning what is normal" : "No sensor is being judged"];
}

function showVerdict([tone, headline]) {
  byId("verdict").className = `verdict card ${tone}`;
  const title = byId("verdict").firstElementChild;
  if (title.textContent !== headline) title.textContent = headline;
}

function showList(id, events) {
  const list = byId(id).lastElementChild, text = events.map((event) => event.text).join("");
  byId(id).hidden = !events.length;
  if (list.textContent !== text) list.replaceChildren(...events.map((event) => make("li", event.tone, event.text)));
}

function show(state) {
  const { messages = 0, values: now = 0 } = state.counts;
  if (now !== values) [values, grewAt] = [now, performance.now()];
  const silentMs = performance.now() - grewAt;
  const silence = now && silentMs > SILENT_MS ? ` · nothing for ${Math.round(silentMs / 1000)} s` : "";
  byId("subtitle").textContent = `${state.source} · ${counted(now, "value")} in ${counted(messages, "message")}${silence}`;
  byId("troubles").textContent = state.troubles.join(" · ");
  showVerdict(verdictOf(state));
  showSite(state);
  showList("findings", state.findings);
  showList("notes", state.notes);
  drawn = showSignals(state);
}

async function poll() {
  if (!document.hidden) {
    const loading = hasSite ? Promise.resolve() : loadSite();
    const state = await loading.then(() => ask("POST", "state", { drawn })).catch(() => null);
    hasSite ||= Boolean(state);
    document.body.classList.toggle("ended", !state);
    if (state) show(state);
    else showVerdict(["unknown", "The watch has ended, or cannot be reached"]);
  }
  setTimeout(poll, EVERY_MS);
}

poll();
