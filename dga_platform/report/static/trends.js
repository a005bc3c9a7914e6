// One trend plot per gas, all on the same time axis.
"use strict";

(() => {
  const series = Object.fromEntries(
    ["monitor", "raw", "excluded", "imputed", "forecast"].map((name) => [name, rowsOf(name)]),
  );
  series.lab = page.samples.map((sample) => ({ ...sample, ago: agoOf(sample.day) }));
  // A lab's result is a number, or words such as "<0.5" and "ND", which add nothing to a sum.
  const amount = (result) => (typeof result === "string" ? 0 : result ?? NaN);
  for (const row of [...series.monitor, ...series.raw, ...series.lab]) {
    row.thc = amount(row.ch4) + amount(row.c2h6) + amount(row.c2h4) + amount(row.c2h2);
  }
  for (const name of ["monitor", "lab", "imputed", "forecast"]) for (const row of series[name]) row.ago += 0.5; // at noon
  const hidden = new Set();
  let view;

  const wide = (name, gas) =>
    series[name].filter((row) => Number.isFinite(row[gas])).map((row) => ({ ...row, ppm: row[gas] }));
  const results = (gas) =>
    series.lab.filter((row) => Number.isFinite(amount(row[gas]))).map(({ ago, suspect, [gas]: result }) => {
      const words = typeof result === "string" ? result : null;
      return { ago, suspect, words, ppm: words ? Number(words.slice(1)) || 0 : result };
    });
  const long = (name, gas) => series[name].filter((row) => edition.gases[row.gas] === gas);

  // Unbroken runs of days, so that no line is drawn across a gap.
  function runsOf(points) {
    const runs = [];
    points.forEach((point, at) => (at && point.ago - points[at - 1].ago <= 1 ? runs.at(-1).push(point) : runs.push([point])));
    return runs;
  }
  const joined = (runs) => runs.flatMap((run) => [...run, null]);

  function trace(name, points, style, label) {
    return {
      name,
      x: points.map((point) => point && timeAt(point.ago)),
      y: points.map((point) => point && (point.shownAt ?? point.ppm)),
      hovertext: points.map((point) => point && label(point)),
      hoverinfo: "text",
      ...style,
    };
  }

  function band(name, runs) {
    const edge = (run, end) => run.map((point) => ({ ago: point.ago, ppm: point[end] }));
    const outline = joined(runs.map((run) => [...edge(run, "p10"), ...edge(run, "p90").reverse()]));
    const style = { mode: "none", fill: "toself", fillcolor: `${COLOURS[name]}30`, hoverinfo: "skip" };
    return trace(name, outline, style, () => "");
  }

  function tracesOf(points, top) {
    const value = (point) => `<b>${point.words?.replace("<", "&lt;") ?? shortNumber(point.ppm)} ${point.unit ?? "ppm"}</b>`;
    const daily = (what) => (point) => `${value(point)} ${what}<br>${dayAt(point.ago)}`;
    const timed = (what) => (point) => `${value(point)} ${what(point)}<br>${timeAt(point.ago).replace("T", " ")}`;
    const banded = (what) => (point) => daily(`${what} (${shortNumber(point.p10)} to ${shortNumber(point.p90)})`)(point);
    const marks = (name, marker) => ({ mode: "markers", marker: { color: COLOURS[name], ...marker } });
    const line = (name, more) => ({ mode: "lines", line: { color: COLOURS[name], width: 1.6, ...more } });
    const [measured, imputed] = [runsOf(points.monitor), runsOf(points.imputed)];
    const lone = (runs) => runs.filter((run) => run.length === 1).flat();
    // A spike is pinned to the top edge, so that it does not flatten the trend.
    const excluded = points.excluded.map((point) => ({ ...point, shownAt: Math.min(point.ppm, 0.98 * top) }));
    return [
      band("imputed", imputed),
      band("forecast", [points.forecast]),
      trace("raw", points.raw, marks("raw", { size: 3.5 }), timed(() => "as received")),
      trace("excluded", excluded, marks("excluded", { symbol: "x-thin", size: 5, line: { width: 1.2, color: COLOURS.excluded } }),
        timed((point) => `excluded (${edition.flags[point.flag]})`)),
      trace("imputed", joined(imputed), line("imputed"), banded("imputed")),
      trace("imputed", lone(imputed), marks("imputed", { size: 3.5 }), banded("imputed")),
      trace("monitor", joined(measured), line("monitor"), daily("daily median")),
      trace("monitor", lone(measured), marks("monitor", { size: 3.5 }), daily("daily median")),
      trace("forecast", points.forecast, line("forecast", { dash: "dot" }), banded("forecast")),
      // Beside a monitor's line, another through a few samples would only mislead.
      trace("lab", series.monitor.length ? [] : points.lab.filter((point) => !point.suspect),
        { ...line("lab", { width: 1, color: COLOURS.raw }), hoverinfo: "skip" }, () => ""),
      trace("lab", points.lab, marks("lab", {
        symbol: points.lab.map((point) => (point.words ? "triangle-down-open" : point.suspect ? "diamond-open" : "diamond")),
        color: points.lab.map((point) => (point.suspect ? COLOURS.excluded : COLOURS.lab)),
        size: 7,
      }), (point) => daily(point.suspect ? "laboratory, suspect" : "laboratory")(point)),
    ].filter((each) => each.x.length && !hidden.has(each.name));
  }

  // High enough for the values in view, and for the forecast and the next limit as far as they do not flatten them.
  const FORECAST_ROOM = 2.5;
  const LIMIT_ROOM = 4;
  function topOf(points, limits) {
    const highestOf = (...names) =>
      names.filter((name) => !hidden.has(name))
        .flatMap((name) => points[name].filter((point) => point.ago >= view[0] && point.ago <= view[1]))
        .reduce((most, point) => Math.max(most, point.p90 ?? point.ppm), 0);
    const measured = highestOf("monitor", "raw", "lab", "imputed");
    const highest = Math.max(measured, Math.min(highestOf("forecast"), FORECAST_ROOM * measured || Infinity));
    const next = limits.find((limit) => limit > highest) ?? 0;
    return 1.12 * Math.max(highest, next <= LIMIT_ROOM * Math.max(measured, 1) ? next : 0, 1);
  }

  function marksOf(limits, top) {
    const stroke = (color, dash) => ({ type: "line", line: { color, dash, width: 1 } });
    const label = { showarrow: false, borderpad: 1, xanchor: "left" };
    const levels = limits.map((y, at) => ({ y, colour: [COLOURS.watch, COLOURS.act][at] })).filter(({ y }) => y !== null && y < top);
    const events = page.events.map(({ day, label }) => ({ ago: agoOf(day), label })).filter(({ ago }) => ago >= view[0] && ago <= view[1]);
    const upright = (ago) => ({ x0: timeAt(ago), x1: timeAt(ago), yref: "paper", y0: 0, y1: 1 });
    return {
      shapes: [
        ...levels.map(({ y, colour }) => ({ ...stroke(colour, "4px,3px"), xref: "paper", x0: 0, x1: 1, y0: y, y1: y })),
        ...events.map(({ ago }) => ({ ...stroke(COLOURS.event, "2px,2px"), ...upright(ago) })),
      ],
      annotations: events.map(({ ago, label: text }) => ({
        ...label, text, x: timeAt(ago), yref: "paper", y: 1, yanchor: "top", textangle: -90, font: { size: 10 }, bgcolor: "#ffffffb0",
      })),
    };
  }

  const plots = [...document.querySelectorAll(".trend")].map((element) => {
    const { gas } = element.dataset;
    const points = Object.fromEntries([
      ...["monitor", "raw", "excluded"].map((name) => [name, wide(name, gas)]),
      ["lab", results(gas)],
      ...["imputed", "forecast"].map((name) => [name, long(name, gas)]),
    ]);
    if (gas in page.beside) {
      const { unit, days } = page.beside[gas];
      points.monitor = Object.entries(days).map(([day, ppm]) => ({ ago: agoOf(day) + 0.5, ppm, unit }));
    }
    return { element, points, limits: page.limits[gas] ?? [] };
  });

  // Under a finger, a drag must scroll the page.
  const isTouched = matchMedia("(pointer: coarse)").matches;

  function draw(size = {}) {
    const days = view[1] - view[0];
    const tickformat = days > 2200 ? "%Y" : days > 160 ? "%b\n%Y" : days > 6 ? "%-d %b\n%Y" : "%H:%M\n%-d %b";
    for (const { element, points, limits } of plots) {
      const top = topOf(points, limits);
      const axis = { gridcolor: "#eef1f5", zeroline: false };
      Plotly.react(element, tracesOf(points, top), {
        ...LAYOUT,
        ...size,
        dragmode: isTouched ? false : "zoom",
        ...marksOf(limits, top),
        margin: { l: 46, r: 10, t: 4, b: 34 },
        xaxis: { ...axis, type: "date", range: view.map(timeAt), fixedrange: isTouched, nticks: 7, tickangle: 0, tickformat },
        yaxis: { ...axis, range: [-0.03 * top, top], fixedrange: true, nticks: 6, tickformat: ",~f", ticksuffix: " " },
      }, PLOT_OPTIONS);
    }
  }

  const spans = [...document.querySelectorAll("[data-span]")];
  function look(range, pressed) {
    view = range;
    for (const button of spans) button.ariaPressed = button === pressed;
    draw();
  }
  const earliest = [...Object.values(series), ...plots.map(({ points }) => points.monitor)].flat().reduce((first, row) => Math.min(first, row.ago), -7);
  const latest = series.forecast.reduce((last, row) => Math.max(last, row.ago), 1);
  function lookBack(button) {
    const first = Math.max(-button.dataset.span, earliest);
    const margin = 0.02 * (latest - first);
    look([first - margin, latest + margin], button);
  }

  if (!plots.length) return;
  lookBack(spans.find((button) => button.ariaPressed === "true"));
  redrawForPaper(draw, 330, 140);
  for (const button of spans) button.addEventListener("click", () => lookBack(button));
  for (const { element } of plots) {
    element.on("plotly_relayout", (change) => {
      const ago = (time) => agoOf(`${time.replace(" ", "T")}${time.length > 10 ? "Z" : ""}`);
      if (Object.keys(change).some((key) => key.startsWith("xaxis.range"))) look(element.layout.xaxis.range.map(ago));
    });
  }
  for (const key of document.querySelectorAll("[data-series]")) {
    key.style.setProperty("--tone", COLOURS[key.dataset.series]);
    key.addEventListener("click", () => {
      const wasHidden = hidden.delete(key.dataset.series);
      if (!wasHidden) hidden.add(key.dataset.series);
      key.ariaPressed = wasHidden;
      draw();
    });
  }
})();
