"use strict";
// Draws the charts that charts.py describes, each when it first scrolls into view.
const charts = (() => {
  const COLOURS = ["blue", "orange", "green", "purple", "teal", "pink", "red", "grey"];
  const PRINT_WIDTH = 640;
  const FONT = "12px system-ui, sans-serif";
  const root = document.documentElement;
  const waiting = new Map();
  const drawn = new Map();

  function colour(name, opacity = 1) {
    let hex = getComputedStyle(root).getPropertyValue(`--${name}`).trim();
    if (hex.length === 4) hex = hex.replace(/\w/g, "$&$&");
    return hex + Math.round(255 * opacity).toString(16).padStart(2, "0");
  }

  function number(value, digits = 5) {
    if (value == null) return "";
    const size = Math.abs(value);
    const rounded = Number(value.toPrecision(digits));
    return size && (size < 1e-4 || size >= 1e7) ? rounded.toExponential() : String(rounded);
  }

  // A curve as uPlot wants it: null for a break, and nothing that a log axis cannot place.
  function table(spec, x, y) {
    const xs = [], ys = [];
    x.forEach((at, i) => {
      if (at == null || (spec.log_x && at <= 0)) return;
      xs.push(at);
      ys.push(Number.isFinite(y[i]) && !(spec.log_y && y[i] <= 0) ? y[i] : null);
    });
    return [xs, ys];
  }

  function curve(series, position) {
    const name = series.colour ?? COLOURS[position % COLOURS.length];
    const styles = {
      line: { width: 1.75 },
      thin: { width: 1, points: { size: 3, space: 12, fill: () => colour(name) } },
      dashed: { width: 1.5, dash: [6, 4] },
      steps: { width: 1.75, paths: uPlot.paths.stepped({ align: 1 }) },
      bars: { width: 1, paths: uPlot.paths.bars({ size: [0.85] }), fill: () => colour(name, 0.35) },
      points: { paths: () => null, points: { show: true, size: 8, fill: () => colour(name) } },
    };
    return {
      label: series.label,
      stroke: () => colour(name),
      value: (_, value) => number(value),
      points: { show: false },
      ...styles[series.style],
    };
  }

  // uPlot's own choice can leave a short logarithmic axis with a single label.
  function labelledOnLogAxis(_, ticks) {
    const decades = Math.log10(ticks.at(-1) / ticks[0]);
    return ticks.map((tick) => {
      const [digit, power] = tick.toExponential(0).split("e").map(Number);
      if (decades < 2.5) return decades < 0.6 || [1, 2, 5].includes(digit) ? tick : null;
      return digit === 1 && power % Math.ceil(decades / 7) === 0 ? tick : null;
    });
  }

  function axis(label, log, extra) {
    const grid = { stroke: () => colour("rule"), width: 1 };
    const values = (_, ticks) => ticks.map((tick) => number(tick, log ? 3 : 9));
    return {
      label: label || null, labelFont: FONT, labelSize: 18, font: FONT, values,
      stroke: () => colour("muted"), grid, ticks: { ...grid, size: 4 },
      ...(log && { filter: labelledOnLogAxis }), ...extra,
    };
  }

  function widthOfLabels(_, labels) {
    return 14 + 7 * Math.max(5, ...(labels ?? []).map((label) => (label ?? "").length));
  }

  function shadeMarks(plot, marks) {
    const { ctx, bbox } = plot;
    const least = 3 * uPlot.pxRatio;
    ctx.save();
    ctx.beginPath();
    ctx.rect(bbox.left, bbox.top, bbox.width, bbox.height);
    ctx.clip();
    for (const mark of marks) {
      const [left, right] = [mark.start, mark.end].map((x) => plot.valToPos(x, "x", true));
      const narrow = right - left < least;
      ctx.fillStyle = colour(mark.colour, narrow ? 0.4 : 0.16);
      ctx.fillRect(narrow ? (left + right - least) / 2 : left, bbox.top, Math.max(right - left, least), bbox.height);
    }
    ctx.restore();
  }

  // `spec.x_axis`, `spec.x_value`, `spec.on_zoom` and `spec.legend` are for other scripts.
  function draw(element, spec) {
    const tables = spec.series.map((series) => table(spec, series.x, series.y));
    const series = spec.series.map(curve);
    const bands = [];
    for (const band of spec.bands ?? []) {
      const edge = { stroke: () => colour(band.colour, 0.5), width: 0.5, points: { show: false }, value: (_, y) => number(y) };
      tables.push(table(spec, band.x, band.high), table(spec, band.x, band.low));
      series.push({ ...edge, label: band.label }, { ...edge, label: "", class: "u-off" });
      bands.push({ series: [series.length - 1, series.length], fill: () => colour(band.colour, 0.18) });
    }
    const data = uPlot.join(tables);
    const y = { distr: spec.log_y ? 3 : 1 };
    if (spec.y_range) y.range = spec.y_range;
    const x = { time: false, distr: spec.log_x ? 3 : 1, range: (_, min, max) => [min, max] };
    if (spec.series.some((each) => each.style === "bars") && !spec.log_x && data[0].length > 1) {
      const half = (data[0][1] - data[0][0]) / 2;
      x.range = (_, min, max) => [min - half, max + half];
    }
    if (spec.x_range) [x.min, x.max] = spec.x_range;
    const plot = new uPlot({
      width: widthFor(element),
      height: spec.height,
      padding: [10, 16, 0, 0],
      scales: { x, y },
      series: [{ label: spec.x_label || " ", value: (_, at) => (at == null ? "" : (spec.x_value ?? number)(at)) }, ...series],
      bands,
      axes: [axis(spec.x_label, spec.log_x, { size: 28, ...spec.x_axis }), axis(spec.y_label, spec.log_y, { size: widthOfLabels })],
      legend: { show: spec.legend ?? true },
      cursor: { y: false, drag: { x: true, y: false, setScale: !spec.on_zoom }, bind: spec.on_zoom ? { dblclick: () => () => spec.on_zoom() } : {} },
      hooks: {
        drawClear: [(self) => shadeMarks(self, spec.marks ?? [])],
        setSelect: spec.on_zoom ? [(self) => zoomToSelection(self, spec.on_zoom)] : [],
      },
    }, data, element);
    // A band is two series but one entry of the legend.
    for (const band of bands) element.querySelectorAll(".u-series")[band.series[1]]?.style.setProperty("display", "none");
    drawn.set(element, plot);
    resizing.observe(element);
    return plot;
  }

  function zoomToSelection(plot, zoom) {
    const { left, width } = plot.select;
    if (width > 3) zoom(plot.posToVal(left, "x"), plot.posToVal(left + width, "x"));
    plot.setSelect({ left: 0, width: 0 }, false);
  }

  function widthFor(element) {
    return root.classList.contains("printing") ? PRINT_WIDTH : element.clientWidth;
  }

  function fit(element) {
    const plot = drawn.get(element), width = widthFor(element);
    if (width && width !== plot.width) plot.setSize({ width, height: plot.height });
  }

  function drawNow(element) {
    const describe = waiting.get(element);
    if (!describe) return;
    waiting.delete(element);
    arriving.unobserve(element);
    draw(element, describe());
  }

  function repaint() {
    drawn.forEach((plot, element) => { fit(element); plot.redraw(false, true); });
  }

  const resizing = new ResizeObserver((entries) => requestAnimationFrame(() => entries.forEach((entry) => fit(entry.target))));
  const arriving = new IntersectionObserver(
    (entries) => entries.forEach((entry) => entry.isIntersecting && drawNow(entry.target)),
    { rootMargin: "1500px" },
  );

  // `describe` returns the chart, and is called when it is first needed.
  function add(element, describe) {
    waiting.set(element, describe);
    arriving.observe(element);
  }

  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", repaint);
  addEventListener("beforeprint", () => {
    root.classList.add("printing");
    [...waiting.keys()].filter((element) => !element.closest("details:not([open])")).forEach(drawNow);
    repaint();
  });
  addEventListener("afterprint", () => { root.classList.remove("printing"); repaint(); });
  for (const source of document.querySelectorAll(".plot > script")) {
    add(source.parentElement, () => JSON.parse(source.textContent));
  }
  return { add, drawn, number };
})();
