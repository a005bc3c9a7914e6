// Duval's triangle and pentagons, with the unit's recent path. Zones and points come as plane coordinates.
"use strict";

(() => {
  const ZONE_COLOURS = {
    PD: "#c9b8ec", D1: "#cfe4f7", D2: "#a5c8ec", DT: "#e3d9ee", S: "#dcefd9",
    T1: "#fdf1cf", T2: "#fbdcae", T3: "#f5bba5", O: "#fdf1cf", C: "#e2d2c0", "T3-H": "#f5bba5",
  };
  const path = rowsOf("duval");

  function drawFigure(element, size) {
    const { shape, zones, labels, x, y } = edition.figures[element.dataset.figure];
    const points = path.filter((point) => !Number.isNaN(point[`${shape}_x`]));
    const areas = Object.entries(zones).map(([name, corners]) => ({
      x: [...corners, corners[0]].map((corner) => corner[0]),
      y: [...corners, corners[0]].map((corner) => corner[1]),
      mode: "lines",
      fill: "toself",
      fillcolor: ZONE_COLOURS[name],
      line: { color: "white", width: 1 },
      hoverinfo: "skip",
    }));
    const trace = (kind, label, style) => {
      const chosen = points.filter((point) => edition.kinds[point.kind] === kind);
      return {
        name: kind,
        x: chosen.map((point) => point[`${shape}_x`]),
        y: chosen.map((point) => point[`${shape}_y`]),
        hovertext: chosen.map((point) => `${label} ${dayAt(point.ago)}`),
        hoverinfo: "text",
        mode: "markers",
        ...style(chosen),
      };
    };
    const trail = (color, symbol, size) => (chosen) => ({
      mode: "lines+markers",
      line: { color: `${color}70`, width: 1.2 },
      marker: { color, symbol, size, opacity: chosen.map((_, at) => 0.3 + (0.7 * (at + 1)) / chosen.length) },
    });
    const mark = (symbol, size, line) => () => ({ marker: { color: COLOURS.act, symbol, size, line } });
    const traces = [
      ...areas,
      trace("monitor", "Monitor, week to", trail(COLOURS.monitor, "circle", 6)),
      trace("lab", "Laboratory,", trail(COLOURS.lab, "diamond", 7)),
      trace("total", "Total gas as of", mark("circle-open", 15, { width: 2 })),
      trace("increment", "Recent increment as of", mark("star", 13, { width: 1, color: "white" })),
    ];
    const axis = { visible: false, fixedrange: true };
    Plotly.react(element, traces, {
      ...LAYOUT,
      ...size,
      dragmode: false,
      margin: { l: 0, r: 0, t: 0, b: 0 },
      xaxis: { ...axis, range: x },
      yaxis: { ...axis, range: y, scaleanchor: "x" },
      annotations: labels.map(([text, x, y]) => ({ text, x, y, showarrow: false, font: { size: size.width ? 9 : 12 } })),
    }, PLOT_OPTIONS);
  }

  function draw(size) {
    for (const element of document.querySelectorAll(".duval")) drawFigure(element, size);
  }
  draw({});
  redrawForPaper(draw, 216, 200);
})();
