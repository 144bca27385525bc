// The view of the selected function: its samples by status, its graphs, and its source.
"use strict";

const STAGE_TITLES = { prelink: "After prelink", postlink: "After postlink", late: "At the code generator" };

// `row` is an element of a report's "functions".
function createSampleList(row) {
  const items = Object.entries(row.samples_by_fate).map(([status, samples]) =>
    createElement("li", {}, createStatusLabel(status), ` ${formatCount(samples)}`),
  );
  return createElement("ul", { className: "legend" }, ...items);
}

function explainMissingGraph(report, row) {
  if (!row.module) return createNote("There is no graph, because this build has no such function.");
  const reason = row.used
    ? `the page has graphs only for the ${report.detailed_count} hottest functions`
    : "none of its samples were used";
  const command = `thinprof explain '${row.symbol.replaceAll("'", "'\\''")}' --summaries DIR`;
  return createNote(`There is no graph, because ${reason}. For its blocks, run `, createElement("code", {}, command));
}

function createStageButtons(snapshots, current) {
  const buttons = snapshots.map(({ stage }) => {
    const onclick = () => {
      updateState({ stage });
      document.querySelector("#stages [aria-pressed=true]").focus();
    };
    return createElement("button", { className: "control", ariaPressed: stage === current.stage, onclick }, STAGE_TITLES[stage]);
  });
  const note = snapshots.length < 2 ? [createElement("span", { className: "faint" }, "Postlink had no out-of-line copy.")] : [];
  return createElement("div", { id: "stages", className: "toolbar" }, ...buttons, ...note);
}

// Appends the view to `parent`. Returns its GraphView, if it has one.
function showFunctionDetails(parent, report, row, stage) {
  const remedies = report.losses.filter((loss) => loss.symbol === row.symbol && loss.module === row.module);
  parent.append(createSampleList(row), ...remedies.map((loss) => createNote(`${formatStatus(loss.fate)}: ${loss.remedy}.`)));
  const snapshots = row.details?.views ?? [];
  if (!snapshots.length) {
    parent.append(row.details ? createNote("There is no graph, because it exists only inlined.") : explainMissingGraph(report, row));
    return undefined;
  }
  const findSnapshot = (name) => snapshots.find((snapshot) => snapshot.stage === name);
  const snapshot = findSnapshot(stage) ?? findSnapshot("postlink") ?? snapshots[0];
  parent.append(createStageButtons(snapshots, snapshot));
  const graphView = new GraphView(parent, snapshot);
  parent.append(
    createNote(
      "A darker block runs more often. Down and Up follow the hottest edge, Left and Right visit every block, and + and − zoom.",
    ),
    createElement("h3", {}, "Source"),
    createSourceView(row.details, snapshot.stage),
  );
  return graphView;
}
