// The floor plan with its occupancy, and the labelling of a calibration walk.
import { ask, byId, make } from "./dom.js";

const ENOUGH_S = 60, EMPTY = "empty";
let site, plan, buttons;

async function label(method, body) {
  try {
    showWalk(await ask(method, "label", body));
    byId("refusal").hidden = true;
    // The phone would otherwise go dark in the middle of a room.
    navigator.wakeLock?.request().catch(() => {});
  } catch (error) {
    Object.assign(byId("refusal"), { textContent: `Not saved: ${error.message}`, hidden: false });
  }
}

function roomButton(area) {
  const button = make("button", "", area === EMPTY ? "Nobody here" : area, make("small", ""));
  button.addEventListener("click", () => label("POST", { area }));
  return button;
}

function showWalk({ current, last, seconds, file }) {
  if (!buttons) {
    buttons = seconds.map(([area]) => roomButton(area));
    byId("rooms").append(buttons.at(-1), ...buttons.slice(0, -1));
    plan.outlines.forEach((outline, n) => outline.addEventListener("click", () => buttons[n].click()));
    byId("pause").addEventListener("click", () => label("POST", { area: null }));
    byId("undo").addEventListener("click", () => label("DELETE"));
    byId("site").classList.add("walking");
    byId("walk").hidden = false;
  }
  seconds.forEach(([area, labelled], n) => {
    buttons[n].setAttribute("aria-pressed", area === current);
    buttons[n].classList.toggle("enough", labelled >= ENOUGH_S);
    buttons[n].lastChild.textContent = `${labelled} s${labelled >= ENOUGH_S ? " ✓" : ""}`;
  });
  const advice = current === null ? "Tap the room that you are in, or leave the site and tap Nobody here. Each needs a minute or two."
    : current === EMPTY ? "Stay outside, and tap Pause before anyone goes in."
    : `Keep moving in ${current}, and tap Pause before you leave it.`;
  byId("advice").textContent = `${advice} Labels go to ${file}.`;
  byId("pause").disabled = current === null;
  Object.assign(byId("undo"), { disabled: last === null, textContent: last === null ? "Undo" : `Undo ${last}` });
}

export async function loadSite() {
  site = await ask("GET", "plan");
  if (site) plan = floorPlan(byId("plan"), { ...site, links: site.links.map(([, ends]) => ends) });
  byId("site").hidden = !site;
}

export function showSite({ areas, faulty_links, walk }) {
  site?.areas.forEach(({ name }, n) => {
    const there = walk?.current === name;
    if (areas.length) plan.show(n, { chance: areas[n].probability, on: areas[n].state === "on", there });
    else if (walk) plan.show(n, { chance: 0.5 * Math.min(walk.seconds[n][1] / ENOUGH_S, 1), on: there, there, caption: `${walk.seconds[n][1]} s` });
  });
  site?.links.forEach(([name], n) => plan.lines[n].classList.toggle("faulty", faulty_links.includes(name)));
  if (walk) showWalk(walk);
}
