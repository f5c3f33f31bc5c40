"use strict";
// Replays a floor plan, and draws a timeline for each area.
(() => {
  const byId = (id) => document.getElementById(id);
  const data = JSON.parse(byId("data").textContent);
  const bytes = (text) => Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0));
  const UNAVAILABLE = 127, ON = 128, FRAMES_A_SECOND = 10, LONGEST_REPLAY_S = 120, LARGEST_UNIX_DAY = 1e6;
  const times = new Float64Array(bytes(data.times).buffer), cells = bytes(data.cells);
  const truth = data.truth && bytes(data.truth);
  const slider = byId("time"), canvases = [...document.querySelectorAll(".track canvas")];
  const plan = floorPlan(byId("plan"), data);
  data.links.forEach(([, , isUsed], link) => plan.lines[link].classList.toggle("unused", !isUsed));

  function stateOf(frame, area) {
    const at = frame * data.areas.length + area, percent = cells[at] % ON;
    return {
      chance: percent === UNAVAILABLE ? null : percent / 100,
      on: cells[at] >= ON,
      there: Boolean(truth && (truth[at >> 3] >> (at & 7)) & 1),
    };
  }

  // A log's clock may be Unix time, whose seconds mean nothing to a reader.
  function clock(seconds) {
    const days = seconds / 86400;
    if (days > 10000 && days < LARGEST_UNIX_DAY) return `${new Date(seconds * 1000).toISOString().slice(5, 19).replace("T", " ")} UTC`;
    return `${Number(seconds.toFixed(1))} s`;
  }

  function show(frame) {
    slider.value = frame;
    byId("clock").value = clock(times[frame]);
    byId("timelines").style.setProperty("--now", `${(100 * (frame + 0.5)) / times.length}%`);
    data.areas.forEach((_, area) => plan.show(area, stateOf(frame, area)));
    const out = new Set(data.faults.filter(([, from, to]) => from <= times[frame] && times[frame] <= to).map(([link]) => link));
    plan.lines.forEach((line, link) => line.classList.toggle("faulty", out.has(link)));
  }

  function drawTimelines() {
    const style = getComputedStyle(document.documentElement);
    const [blue, orange, green, grey] = ["blue", "orange", "green", "grey"].map((name) => style.getPropertyValue(`--${name}`));
    const width = Math.max(Math.round(canvases[0].clientWidth * devicePixelRatio), 1), HEIGHT = 48, STRIP = 7;
    canvases.forEach((canvas, area) => {
      Object.assign(canvas, { width, height: HEIGHT });
      const pen = canvas.getContext("2d"), columns = Math.min(width, times.length);
      for (let column = 0; column < columns; column++) {
        const [first, stop] = [column, column + 1].map((c) => Math.floor((c * times.length) / columns));
        const [left, right] = [column, column + 1].map((c) => Math.round((c * width) / columns));
        const states = Array.from({ length: stop - first }, (_, k) => stateOf(first + k, area));
        const mean = (figure) => states.reduce((sum, state) => sum + figure(state), 0) / states.length;
        const bar = (colour, alpha, top, height) => {
          Object.assign(pen, { fillStyle: colour, globalAlpha: alpha }).fillRect(left, top, right - left, height);
        };
        const room = HEIGHT - 2 * STRIP - 4, tall = room * mean((state) => state.chance ?? 0);
        bar(grey, 0.5 * mean((state) => state.chance === null), 0, HEIGHT);
        bar(orange, mean((state) => state.on), 0, STRIP);
        bar(blue, 0.75, STRIP + 2 + room - tall, tall);
        bar(green, mean((state) => state.there), HEIGHT - STRIP, STRIP);
      }
    });
  }

  let timer = null;
  function play(isPlaying) {
    clearInterval(timer);
    timer = null;
    byId("play").textContent = isPlaying ? "Pause" : "Play";
    if (!isPlaying) return;
    const last = times.length - 1, stride = Math.ceil(times.length / (FRAMES_A_SECOND * LONGEST_REPLAY_S));
    if (slider.valueAsNumber === last) show(0);
    timer = setInterval(() => {
      show(Math.min(slider.valueAsNumber + stride, last));
      if (slider.valueAsNumber === last) play(false);
    }, 1000 / FRAMES_A_SECOND);
  }

  slider.max = times.length - 1;
  slider.addEventListener("input", () => show(slider.valueAsNumber));
  byId("play").addEventListener("click", () => play(timer === null));
  for (const canvas of canvases) {
    canvas.addEventListener("click", (event) => show(Math.min(Math.floor((event.offsetX / canvas.clientWidth) * times.length), times.length - 1)));
  }
  for (const frame of [0, times.length - 1]) byId("axis").appendChild(document.createElement("span")).textContent = clock(times[frame]);
  addEventListener("resize", drawTimelines);
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", drawTimelines);
  drawTimelines();
  show(0);
})();
