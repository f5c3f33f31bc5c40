"use strict";
// Draws a site into an <svg>, in the classes of occupancy.css. `links` are pairs of nodes' places.
function floorPlan(plan, { areas, nodes, links }) {
  const LONGEST_CAPTION = 16;

  function shape(name, attributes, tip) {
    const element = plan.appendChild(document.createElementNS(plan.namespaceURI, name));
    for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
    if (tip) element.appendChild(document.createElementNS(plan.namespaceURI, "title")).textContent = tip;
    return element;
  }

  function boxOf(points) {
    const range = (axis) => points.reduce(([low, high], p) => [Math.min(low, p[axis]), Math.max(high, p[axis])], [Infinity, -Infinity]);
    const [[left, right], [top, bottom]] = [range(0), range(1)];
    return { left, top, width: right - left, height: bottom - top };
  }

  // Screens count y downwards, and lose precision far from the origin.
  const whole = boxOf([...areas.flatMap((area) => area.outline), ...nodes.map(([, at]) => at)]);
  const place = ([x, y]) => [x - whole.left, whole.top + whole.height - y];
  const unit = Math.max(whole.width / 2, whole.height) / 100;
  plan.setAttribute("viewBox", [-2 * unit, -2 * unit, whole.width + 4 * unit, whole.height + 4 * unit].join(" "));
  const outlines = areas.map((area) => shape("polygon", { points: area.outline.map(place).join(" "), class: area.kind }, area.name));
  const lines = links.map(([a, b]) => {
    const [[x1, y1], [x2, y2]] = [a, b].map((node) => place(nodes[node][1]));
    return shape("line", { x1, y1, x2, y2 });
  });
  for (const [name, at] of nodes) shape("circle", { cx: place(at)[0], cy: place(at)[1], r: 0.8 * unit }, name);
  const captions = areas.map((area) => {
    const box = boxOf(area.outline.map(place)), x = box.left + box.width / 2, y = box.top + box.height / 2;
    const letters = [...area.name], name = letters.length > LONGEST_CAPTION ? `${letters.slice(0, LONGEST_CAPTION - 1).join("")}…` : area.name;
    const size = Math.min(4 * unit, box.height / 4, (1.6 * box.width) / Math.max(name.length, 11));
    shape("text", { x, y: y - 0.5 * size, "font-size": size }).textContent = name;
    return {
      value: shape("text", { x, y: y + 1.2 * size, "font-size": size, "font-weight": 600 }),
      person: shape("circle", { cx: x - 2.2 * size, cy: y + 0.85 * size, r: 0.45 * size, class: "there" }),
    };
  });

  // `chance` is null where the area is unavailable.
  function show(area, { chance, on, there, caption }) {
    const outline = outlines[area];
    outline.style.fillOpacity = chance === null ? 0.35 : 0.55 * chance;
    outline.classList.toggle("lit", on);
    outline.classList.toggle("unavailable", chance === null);
    captions[area].value.textContent = caption ?? (chance === null ? "unavailable" : `${Math.round(100 * chance)}%`);
    captions[area].person.style.display = there ? "" : "none";
  }
  return { outlines, lines, show };
}
