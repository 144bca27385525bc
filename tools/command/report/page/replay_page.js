// The page of `thinprof replay`: the build's profile beside the replayed one, and what would change.
"use strict";

const SIDE_TITLES = { before: "Build", after: "Replay" };

// For each list of changes: its heading, and its own columns.
function getChangeLists() {
  const [name, source, callee] = [column.name("function", "Function"), column.text("source", "Source"), column.name("callee", "Callee")];
  const createSides = (createColumn) => Object.entries(SIDE_TITLES).map(([key, title]) => createColumn(key, title));
  const states = createSides(column.text);
  return {
    flipped_branches: ["Branches that flip, with the share of the previously likeliest edge", name, source, ...createSides(column.percent)],
    heat: ["Functions that become hot or cold", name, ...states],
    inlining: ["Inlining", name, source, callee, ...states],
    promotions: ["Promotions", name, source, callee, ...states],
    imports: ["Imports", callee, column.text("module", "Module"), ...states],
    changed_modules: ["Modules that change", column.name("module", "Module")],
  };
}

const getCommonChangeColumns = () => [
  column.count("samples", "Samples"),
  column.text("stage", "Stage"),
  { ...column.text("estimate", "Result"), format: (isEstimate) => (isEstimate ? "estimate" : "exact") },
];

// Returns a row for each function of either profile, by its larger share.
function joinFunctions(replay) {
  const rowById = new Map();
  for (const [side, { functions = [] }] of Object.entries({ before: replay.build ?? {}, after: replay })) {
    assignIds(functions);
    for (const item of functions) {
      const row = rowById.get(item.id) ?? { function: item.function, symbol: item.symbol, source: item.source, statuses: [] };
      Object.assign(row, { [side]: item, [`${side}Samples`]: item.samples, [`${side}Percent`]: item.percent, [`${side}Status`]: item.fate });
      row.statuses.push(...Object.keys(item.samples_by_fate));
      rowById.set(item.id, row);
    }
  }
  const getLargerShare = (row) => Math.max(row.beforePercent ?? 0, row.afterPercent ?? 0);
  return [...rowById.values()].sort((a, b) => getLargerShare(b) - getLargerShare(a));
}

function showFunctionChanges(parent, replay, row) {
  const sides = Object.entries(SIDE_TITLES).map(([side, title]) =>
    createElement("div", {}, createElement("h3", {}, title), row[side] ? createSampleList(row[side]) : createNote("No samples.")),
  );
  parent.append(createElement("div", { className: "columns" }, ...sides));
  for (const [key, [heading, ...columns]] of Object.entries(getChangeLists())) {
    const changes = replay[key].filter((change) => change.symbol === row.symbol);
    if (!changes.length) continue;
    parent.append(createElement("h3", {}, heading));
    new Table(parent, [...columns.slice(1), ...getCommonChangeColumns()]).setRows(changes);
  }
}

function showReplayPage(replay) {
  getElement("overview").append(replay.identical ? " · no change" : ` · ${formatCount(replay.changed_modules_count)} would change`);
  if (replay.build) showProfile(SIDE_TITLES.before, replay.build);
  showProfile(SIDE_TITLES.after, replay);
  const columns = Object.entries(SIDE_TITLES).flatMap(([side, title]) => [
    column.count(`${side}Samples`, `${title} samples`),
    column.percent(`${side}Percent`, `${title} share`, `${side}Samples`),
    column.status(`${side}Status`, `${title} status`),
  ]);
  const countOmitted = (side) => (side ? side.functions_count - side.functions.length : 0);
  const omittedCount = Math.max(countOmitted(replay), countOmitted(replay.build));
  new FunctionTable(joinFunctions(replay), columns, omittedCount, (parent, row) => showFunctionChanges(parent, replay, row));
  for (const [key, [heading, ...ownColumns]] of Object.entries(getChangeLists())) {
    showList(replay, key, heading, [...ownColumns, ...getCommonChangeColumns()]);
  }
}
