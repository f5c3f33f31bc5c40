"use strict";
// A long ranking shows its head until it is searched or opened.
for (const ranking of document.querySelectorAll(".ranking:has(tbody tr:nth-child(16))")) {
  const rows = [...ranking.querySelectorAll("tbody tr")];
  const search = Object.assign(document.createElement("input"), {
    type: "search", placeholder: "Filter", ariaLabel: "Filter the rows", className: "screen-only",
  });
  const all = Object.assign(document.createElement("button"), { textContent: `Show all ${rows.length}` });
  const open = () => { ranking.classList.remove("short"); all.remove(); };
  all.addEventListener("click", open);
  search.addEventListener("input", () => {
    const wanted = search.value.toLowerCase();
    open();
    for (const row of rows) row.hidden = !row.textContent.toLowerCase().includes(wanted);
  });
  ranking.classList.add("short");
  ranking.prepend(search);
  ranking.append(all);
}
