// What the unit page's plots share: its data, their look, and dates.
"use strict";

const COLOURS = {
  monitor: "#1559a6",
  raw: "#a9b6c4",
  excluded: "#c2418c",
  imputed: "#0f9b8e",
  lab: "#1b2733",
  forecast: "#7a55c7",
  watch: "#d9930d",
  act: "#b9281e",
  event: "#5b6877",
};
const PLOT_OPTIONS = { responsive: true, displayModeBar: false, showTips: false, doubleClick: false };
const LAYOUT = {
  font: { family: getComputedStyle(document.body).fontFamily, size: 11, color: "#5b6877" },
  showlegend: false,
  hovermode: "closest",
  hoverlabel: { bgcolor: "white", bordercolor: "#c3ccd6", font: { color: "#1b2733" } },
};

const page = JSON.parse(document.getElementById("plot-data").textContent);

// A series is rows of little-endian 32-bit floats in base64. Its `ago` counts days from its origin, and comes
// out as days from the report's day.
function rowsOf(series) {
  if (!page.series[series]) return [];
  const { origin, columns, values } = page.series[series];
  const view = new DataView(Uint8Array.from(atob(values), (character) => character.charCodeAt(0)).buffer);
  const rows = Array.from({ length: view.byteLength / 4 / columns.length }, (_, row) =>
    Object.fromEntries(columns.map((name, at) => [name, view.getFloat32(4 * (row * columns.length + at), true)])),
  );
  return rows.map((row) => ({ ...row, ago: row.ago + agoOf(origin) }));
}

const DAY_MS = 86400000;
const agoOf = (time) => (Date.parse(time) - Date.parse(edition.day)) / DAY_MS;
const timeAt = (ago) => new Date(Date.parse(edition.day) + ago * DAY_MS + 30000).toISOString().slice(0, 16);
const dayAt = (ago) => timeAt(ago).slice(0, 10);
const shortNumber = (value) => (value >= 100 ? Math.round(value) : +value.toPrecision(3)).toLocaleString("en");

// Plotly draws at a size in pixels, which printing does not tell it. So paper gets a size of its own, as in print.css.
function redrawForPaper(draw, width, height) {
  addEventListener("beforeprint", () => draw({ width, height, autosize: false }));
  addEventListener("afterprint", () => draw({ autosize: true }));
}
