// A card for each channel, the troubled ones first.
import { byId, counted, make } from "./dom.js";

const MOST_CARDS = 24, HEIGHT = 120;
const RANKS = { faulty: 0, silent: 1, wearing: 1, not_evaluated: 3 }, USUAL_RANK = 2;
const cards = new Map();

function newCard(name) {
  const badge = make("span", ""), reading = make("p", "muted small"), plot = make("div", "plot");
  const element = make("figure", "card", make("figcaption", "", make("span", "", name), badge), reading, plot);
  const marks = [];
  const series = [{ label: name, x: [], y: [], style: "thin" }];
  charts.add(plot, () => ({ series, marks, height: HEIGHT, legend: false }));
  return { element, badge, reading, plot, marks };
}

function draw(card, sensor, trace, faults) {
  const latest = trace?.y.findLast((value) => value !== null);
  const health = sensor.health === null ? "" : `health ${Math.round(100 * sensor.health)}%`;
  const reading = latest === undefined ? "" : `${charts.number(latest, 4)} ${trace.unit}`;
  card.reading.textContent = [reading, health, sensor.reason].filter(Boolean).join(" · ");
  card.plot.hidden = !trace?.x.length;
  if (card.plot.hidden) return;
  const marks = faults.map(({ details, tone }) => ({
    start: details.start_s,
    end: details.stage === "closed" || sensor.condition === "sound" ? details.end_s : trace.x.at(-1),
    colour: tone === "bad" ? "red" : "orange",
  }));
  card.marks.splice(0, Infinity, ...marks);
  charts.drawn.get(card.plot)?.setData([trace.x, trace.y]);
}

/** Show the state, and return the names of the channels whose traces are wanted next. */
export function showSignals({ sensors, traces, findings, tones }) {
  const wanted = byId("filter").value.trim().toLowerCase(), traceOf = new Map(traces);
  const rank = (sensor) => RANKS[sensor.condition] ?? USUAL_RANK;
  const matching = sensors.filter((sensor) => sensor.channel.toLowerCase().includes(wanted));
  const shown = matching.sort((a, b) => rank(a) - rank(b)).slice(0, MOST_CARDS);
  const elements = shown.map((sensor) => {
    const name = sensor.channel;
    if (!cards.has(name)) cards.set(name, newCard(name));
    const card = cards.get(name);
    card.badge.className = `badge ${tones[sensor.condition] ?? "unknown"}`;
    card.badge.textContent = sensor.condition.replace("_", " ");
    const own = ({ type, details }) => type === "fault" && [details.channel, ...details.affected].includes(name);
    draw(card, sensor, traceOf.get(name), findings.filter(own));
    return card.element;
  });
  const now = byId("cards").children;
  if (elements.length !== now.length || elements.some((element, n) => element !== now[n])) byId("cards").replaceChildren(...elements);
  const hidden = matching.length - shown.length;
  byId("more").textContent = hidden ? `${counted(hidden, "more channel")}; filter by name to see them.` : "";
  byId("signals").hidden = !sensors.length;
  return shown.map((sensor) => sensor.channel);
}
