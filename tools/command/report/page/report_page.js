// The page of `thinprof report`.
"use strict";

function showReportLists(report) {
  const site = [column.name("function", "Function"), column.text("source", "Source")];
  const samples = column.count("samples", "Samples");
  showList(report, "losses", "Largest losses", [
    ...site, samples, column.percent("percent", "Share", "samples"), column.status("fate", "Status"),
    column.text("remedy", "Remedy", "prose"),
  ]);
  showList(report, "rename_rules", "Inferred rename rules", [
    column.text("kind", "Kind"), column.text("profiled", "Profiled"), column.text("current", "Current"),
    column.count("functions", "Functions"), samples, column.text("remapping", "Remapping"),
  ]);
  showList(report, "hints", "Contradicted hints", [
    ...site, column.count("cost", "Times wrong"), column.percent("right_percent", "Right"),
  ]);
  showList(report, "indirect_calls", "Indirect calls", [
    column.name("function", "Caller and targets"), site[1], column.count("calls", "Calls"),
    column.percent("percent", "Share"), column.text("reason", "Outcome"),
  ], (call) => call.targets);
  showList(report, "lost_contexts", "Hot contexts that were not inlined again", [
    ...site, column.name("callee", "Callee"), samples, column.text("reason", "Reason"),
  ]);
  showList(report, "claimed_twice", "Profile records used by several functions", [...site, samples], (row) => row.others);
}

function showLayout(layout) {
  const share = column.percent("percent", "Share of executed code");
  const section = addSection(`Layout of ${layout.program}`);
  section.className = "layout";
  const isOfProgram = layout.statuses.length > 0;
  section.append(createNote(`${layout.recording} is a recording of ${isOfProgram ? "this" : "another"} program.`));
  if (!isOfProgram) return;
  new Table(section, [column.text("label", "Status"), column.count("functions", "Functions"), share]).setRows(layout.statuses);
  showList(layout, "changed", `Functions of ${layout.program} that have changed and keep their usual layout`, [
    column.name("function", "Function"), share,
  ]);
}

function showReportPage(report) {
  showProfile("Profile", report);
  const rows = report.functions.map((row) => ({ ...row, statuses: Object.keys(row.samples_by_fate) }));
  const columns = [
    column.count("samples", "Samples"),
    column.percent("percent", "Share", "samples"),
    column.count("lost", "Lost"),
    column.count("entry_count", "Entry count"),
    column.status("fate", "Status"),
    column.percent("confidence", "Confidence"),
  ];
  new FunctionTable(rows, columns, report.functions_count - rows.length, (parent, row, stage) =>
    showFunctionDetails(parent, report, row, stage),
  );
  showReportLists(report);
  report.layouts.forEach(showLayout);
}
