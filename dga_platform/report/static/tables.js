// Makes each <table class="sortable" id="x"> sortable, searchable, filtered, grouped and paged, as the address says.
//
// A control lists the ids of its tables in one of these attributes, and its `name` is its name in the address:
//   data-search  an input; keeps the rows that hold all its words
//   data-filter  a select or button; keeps the rows whose data-facets (JSON) have its value under its name
//   data-group   a checkbox; gathers rows under their data-group, as the table's data-grouped always does
//   data-more, data-count   a button for more rows, and an output that counts them
// The table's data-rows sizes its first page. It prints all its rows, or with data-brief those on show.
// A cell sorts by its data-sort number if its column has one, else by its text; empty values stay last.
"use strict";

(() => {
  const PAGE_ROWS = 100;
  const MORE_ROWS = 500;
  const SETTLE_MS = 150;
  const all = (selector) => [...document.querySelectorAll(selector)];
  const isEmpty = (value) => Number.isNaN(value) || value === "" || value === "–";
  const nameOf = (control) => control.name || `${control.dataset.search}.q`;
  const collator = new Intl.Collator(undefined, { numeric: true });

  // On a phone a row is a card, where each cell carries its heading and empty ones are left out.
  function label(table, rows) {
    const headings = [...table.tHead.rows[0].cells].map((header) => header.textContent.trim());
    for (const cell of rows.flatMap((row) => [...row.cells]).filter((each) => !("label" in each.dataset))) {
      cell.dataset.label = headings[cell.cellIndex];
      cell.classList.toggle("empty", isEmpty(cell.textContent.trim()) && !cell.querySelector("svg, [style]"));
    }
  }

  function sorted(rows, column, sign) {
    const value = (cell) => (cell.dataset.sort === undefined ? cell.textContent.trim() : parseFloat(cell.dataset.sort));
    const values = new Map(rows.map((row) => [row, value(row.cells[column])]));
    return rows.toSorted((first, second) => {
      const [a, b] = [values.get(first), values.get(second)];
      if (isEmpty(a) || isEmpty(b)) return isEmpty(a) - isEmpty(b);
      return sign * (typeof a === "number" ? a - b : collator.compare(a, b));
    });
  }

  // A group stands where its first row stood. A row that is all of its own group needs no heading.
  function grouped(rows, shown, columns) {
    const inOrder = [...Map.groupBy(rows, (row) => row.dataset.group).values()].flat().slice(0, shown);
    return [...Map.groupBy(inOrder, (row) => row.dataset.group)].flatMap(([group, members]) => {
      if (members.length === 1 && members[0].dataset.key === group) return members;
      const heading = Object.assign(document.createElement("tr"), { className: "group" });
      heading.append(Object.assign(document.createElement("th"), { colSpan: columns, textContent: group }));
      for (const row of members) row.classList.add("member");
      return [heading, ...members];
    });
  }

  // A number is found only whole: "site 1" finds neither site 12 nor 1.5 ppm.
  function patternOf(word) {
    const escaped = word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
    return /^\d+$/.test(word) ? new RegExp(`(?<![\\d.,])${escaped}(?![.,]?\\d)`) : new RegExp(escaped);
  }

  // Words that some rows hold as a phrase are taken for that phrase.
  function searched(rows, query, textOf) {
    const words = query.toLowerCase().split(/\s+/).filter(Boolean);
    if (!words.length) return rows;
    const patterns = words.map(patternOf);
    const phrase = new RegExp(patterns.map((pattern) => pattern.source).join("\\s+"));
    const exact = rows.filter((row) => phrase.test(textOf(row)));
    return exact.length ? exact : rows.filter((row) => patterns.every((pattern) => pattern.test(textOf(row))));
  }

  // Returns the function that shows the table.
  function prepare(table) {
    const controls = (role) => all(`:not(tr)[data-${role}~="${table.id}"]`);
    const [searches, filters, groupers, mores, counts] = ["search", "filter", "group", "more", "count"].map(controls);
    const headers = [...table.tHead.rows[0].cells];
    const rows = [...table.tBodies[0].rows];
    const firstPage = Number(table.dataset.rows ?? PAGE_ROWS);
    const firstSort = headers.findIndex((header) => header.ariaSort) + 1;
    const [sortName, rowsName] = [`${table.id}.sort`, `${table.id}.rows`];
    // The sort is a column's number, counted from 1, and negative for descending.
    const sortOf = (chosen) => (headers[Math.abs(chosen.get(sortName)) - 1] ? Number(chosen.get(sortName)) : firstSort);
    const wantedOf = (chosen) => Math.max(Number(chosen.get(rowsName)) || 0, firstPage);
    const textOf = (row) => `${row.dataset.group ?? ""} ${row.textContent}`.toLowerCase();

    for (const header of headers.filter((each) => !each.classList.contains("unsorted"))) {
      const button = document.createElement("button");
      header.dataset.label = header.textContent;
      button.append(...header.childNodes);
      header.append(button);
      const column = header.cellIndex + 1;
      header.addEventListener("click", () => choose({ [sortName]: sortOf(address.chosen()) === column ? -column : column }));
    }
    for (const button of mores) {
      button.addEventListener("click", () => choose({ [rowsName]: wantedOf(address.chosen()) + MORE_ROWS }));
    }

    return (chosen, isPrinting) => {
      const sort = sortOf(chosen);
      const wanted = [...new Set(filters.map(nameOf))].filter((name) => chosen.get(name));
      const query = searches.map((box) => chosen.get(nameOf(box)) ?? "").join(" ");
      let matching = searched(rows, query, textOf).filter((row) =>
        wanted.every((name) => JSON.parse(row.dataset.facets)[name].includes(chosen.get(name))),
      );
      if (chosen.has(sortName) && sort) matching = sorted(matching, Math.abs(sort) - 1, Math.sign(sort));
      const isWhole = !mores.length || (isPrinting && !("brief" in table.dataset));
      const shown = isWhole ? matching.length : Math.min(wantedOf(chosen), matching.length);
      const isGrouped = "grouped" in table.dataset || groupers.some((box) => chosen.has(nameOf(box)));

      for (const row of table.querySelectorAll(".member")) row.classList.remove("member");
      const body = isGrouped ? grouped(matching, shown, headers.length) : matching.slice(0, shown);
      label(table, body);
      table.tBodies[0].replaceChildren(...body);
      table.classList.add("paged");
      for (const header of headers) {
        header.ariaSort = header.cellIndex + 1 !== Math.abs(sort) ? null : sort > 0 ? "ascending" : "descending";
      }
      for (const button of mores) button.hidden = shown === matching.length;
      const count = (number) => number.toLocaleString("en");
      for (const output of counts) output.value = shown ? `Showing ${count(shown)} of ${count(matching.length)}` : "No match";
    };
  }

  const tables = all("table.sortable").map(prepare);
  const choosers = all(":is(input, select, button):is([data-search], [data-filter], [data-group])");

  function show(isPrinting = false) {
    const chosen = address.chosen();
    const inWords = new Map();
    for (const control of choosers) {
      const value = chosen.get(nameOf(control)) ?? "";
      if (control.type === "checkbox") {
        control.checked = Boolean(value);
      } else if (control.matches("button")) {
        control.ariaPressed = control.value === value;
        if (control.value === value) inWords.set(control.name, control.lastChild.textContent);
      } else {
        if (control.value !== value) control.value = value;
        if (value) inWords.set(nameOf(control), control.selectedOptions?.[0]?.text ?? `“${value}”`);
      }
    }
    for (const link of all("[data-reset]")) link.hidden = !inWords.size;
    for (const note of all("[data-chosen]")) note.textContent = inWords.size ? `Only: ${[...inWords.values()].join(", ")}` : "";
    for (const showTable of tables) showTable(chosen, isPrinting);
  }

  function choose(values) {
    address.set({ ...values, at: "" });
    show();
  }

  for (const control of choosers) {
    if (control.matches("button")) {
      control.addEventListener("click", () => choose({ [control.name]: control.ariaPressed === "true" ? "" : control.value }));
    } else {
      const value = () => (control.type === "checkbox" && !control.checked ? "" : control.value);
      control.addEventListener("input", () => choose({ [nameOf(control)]: value() }));
    }
  }

  // The place is the first row in view, which means the same on any screen.
  const keyed = () => all("tr[data-key]");
  const placeOf = (row) => `${row.closest("table").id}:${row.dataset.key}`;
  function notePlace() {
    const rows = keyed();
    const first = rows.find((row) => row.getBoundingClientRect().bottom > 1);
    if (rows.length) address.set({ at: first && rows[0].getBoundingClientRect().top < 0 ? placeOf(first) : "" });
  }
  function goToPlace() {
    const place = address.chosen().get("at");
    keyed().find((row) => placeOf(row) === place)?.scrollIntoView();
  }
  let settling;
  addEventListener("scroll", () => {
    clearTimeout(settling);
    settling = setTimeout(notePlace, SETTLE_MS);
  });
  addEventListener("click", (event) => event.target.closest("tr a") && notePlace());

  for (const table of all("table.stacked")) label(table, [...table.tBodies[0].rows]);
  addEventListener("hashchange", () => {
    show();
    goToPlace();
  });
  // Going back restores the controls' old values after this script has run.
  addEventListener("pageshow", () => show());
  addEventListener("beforeprint", () => show(true));
  addEventListener("afterprint", () => show());
  show();
  goToPlace();
})();
