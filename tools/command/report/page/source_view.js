// A function's source lines with their samples and counts, as `perf annotate` shows them.
"use strict";

// A line has a location for each discriminator, and shows the highest of their values.
function findMaximum(locations, getValue) {
  const values = locations.map(getValue).filter((value) => value !== undefined);
  return values.length ? Math.max(...values) : undefined;
}

function getLocationSamples({ samples, inlined_samples: inlinedSamples }) {
  return (samples ?? inlinedSamples) === undefined ? undefined : (samples ?? 0) + (inlinedSamples ?? 0);
}

function createSourceView(details, stage) {
  if (!details.source_lines) return createNote(`No source is shown: ${details.source_note}.`);
  const locationsByLine = Map.groupBy(details.positions.filter(({ line }) => line), ({ line }) => line);
  const maxSamples = findMaximum([...locationsByLine.values()].flat(), getLocationSamples);
  const createCell = (tag, value) => createElement(tag, {}, typeof value === "number" ? formatCount(value) : (value ?? ""));
  const rows = details.source_lines.map((text, index) => {
    const line = details.first_line + index;
    const locations = locationsByLine.get(line) ?? [];
    const samples = findMaximum(locations, getLocationSamples);
    const count = findMaximum(locations, (location) => location[stage]);
    const row = createElement("tr", {}, ...[samples, count, `${line}`, text].map((value) => createCell("td", value)));
    if (samples) Object.assign(row.cells[0], { className: "sampled", style: `background: ${getHeatColor(samples, maxSamples)}` });
    return row;
  });
  const head = createElement("tr", {}, ...["Samples", "Count", "Line", "Source"].map((text) => createCell("th", text)));
  const table = createElement("table", {}, createElement("thead", {}, head), createElement("tbody", {}, ...rows));
  return createElement("div", { id: "source", tabIndex: 0 }, table);
}
