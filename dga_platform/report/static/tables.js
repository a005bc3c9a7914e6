// Makes each <table class="sortable" id="x"> sortable, searchable and paged.
// A cell sorts by its data-sort number if its column has one, else by its text; empty values stay last.
// Controls name the table: <input data-search="x">, <button data-filter="x" value="tag"> for rows whose data-tags
// hold that tag, <button data-more="x"> and <output data-count="x">. The table's data-rows sizes its first page.
"use strict";

const PAGE_ROWS = 100;

for (const table of document.querySelectorAll("table.sortable")) {
  const controls = (role) => [...document.querySelectorAll(`[data-${role}="${table.id}"]`)];
  const body = table.tBodies[0];
  const headers = [...table.tHead.rows[0].cells];
  const rows = [...body.rows];
  const text = new Map(rows.map((row) => [row, row.textContent.toLowerCase()]));
  const collator = new Intl.Collator(undefined, { numeric: true });
  let tag = "";
  const firstPage = Number(table.dataset.rows ?? PAGE_ROWS);
  let shown = firstPage;

  const show = (count = firstPage) => {
    const words = controls("search").flatMap((box) => box.value.toLowerCase().split(/\s+/));
    const matching = rows.filter(
      (row) => (!tag || row.dataset.tags.split(" ").includes(tag)) && words.every((word) => text.get(row).includes(word)),
    );
    shown = controls("more").length ? Math.min(count, matching.length) : matching.length;
    body.replaceChildren(...matching.slice(0, shown));
    for (const button of controls("more")) button.hidden = shown === matching.length;
    for (const output of controls("count")) output.value = shown ? `Showing ${shown} of ${matching.length}` : "No match";
  };

  const sortBy = (header) => {
    const sign = header.ariaSort === "ascending" ? -1 : 1;
    for (const other of headers) other.ariaSort = null;
    header.ariaSort = sign > 0 ? "ascending" : "descending";
    const value = (cell) => (cell.dataset.sort === undefined ? cell.textContent.trim() : parseFloat(cell.dataset.sort));
    const values = new Map(rows.map((row) => [row, value(row.cells[header.cellIndex])]));
    const empty = (each) => Number.isNaN(each) || each === "" || each === "–";
    rows.sort((first, second) => {
      const [a, b] = [values.get(first), values.get(second)];
      if (empty(a) || empty(b)) return empty(a) - empty(b);
      return sign * (typeof a === "number" ? a - b : collator.compare(a, b));
    });
    show();
  };

  for (const header of headers.filter((each) => !each.classList.contains("unsorted"))) {
    const button = document.createElement("button");
    button.append(...header.childNodes);
    header.append(button);
    header.addEventListener("click", () => sortBy(header));
  }
  for (const box of controls("search")) box.addEventListener("input", () => show());
  for (const button of controls("more")) button.addEventListener("click", () => show(shown + 5 * PAGE_ROWS));
  for (const button of controls("filter")) {
    button.addEventListener("click", () => {
      tag = tag === button.value ? "" : button.value;
      for (const other of controls("filter")) other.ariaPressed = other.value === tag;
      show();
    });
  }
  // Going back to the page restores the search box after this script has run.
  addEventListener("pageshow", () => show(shown));
  show();
  table.classList.add("paged");
}
