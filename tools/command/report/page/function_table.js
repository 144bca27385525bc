// The searchable table of functions, which selects the function to show.
"use strict";

const INITIAL_FUNCTION_COUNT = 500;

// Gives each row an `id` for the URL: its symbol, and a number after the first of equal symbols.
function assignIds(rows) {
  for (const [symbol, group] of Map.groupBy(rows, (row) => row.symbol)) {
    group.forEach((row, index) => (row.id = index ? `${symbol} ${index + 1}` : symbol));
  }
}

// A status matches only by its whole name, and then if any of the function's samples have it.
function matchesQuery(row, query) {
  return (
    row.statuses.includes(query.replaceAll(" ", "_")) ||
    [row.function, row.symbol, row.source, row.profiled_as].some((text) => text?.toLowerCase().includes(query))
  );
}

class FunctionTable {
  #rows;
  #showDetails;
  #table;
  #selected;
  #graphView;

  // Each row has `statuses`. `showDetails(parent, row, stage)` may return a GraphView.
  constructor(rows, columns, omittedCount, showDetails) {
    assignIds(rows);
    this.#rows = rows;
    this.#showDetails = showDetails;
    const nameColumn = { ...column.name("function", "Function"), format: (_, row) => this.#createLink(row) };
    this.#table = new Table(getElement("functions"), [nameColumn, column.text("source", "Source"), ...columns], {
      rowLimit: INITIAL_FUNCTION_COUNT,
      omittedCount,
      onSort: (sort) => updateState({ sort }),
    });
    getElement("search").oninput = ({ target }) => updateState({ search: target.value });
    onStateChange(["function", "stage"], (state) => this.#showSelection(state));
    onStateChange(["search", "sort"], (state) => this.#showRows(state));
  }

  #createLink(row) {
    const onclick = (event) => {
      if (event.ctrlKey || event.metaKey || event.shiftKey) return;
      event.preventDefault();
      moveTabStop(getElement("functions"), event.target);
      updateState({ function: row.id }, { addsHistoryEntry: true });
      getElement("details").scrollIntoView();
      (this.#graphView ?? getElement("details-name")).focus();
    };
    const href = `#${new URLSearchParams({ function: row.id })}`;
    const ariaCurrent = row === this.#selected ? "true" : null;
    row.link = createElement("a", { href, title: row.symbol, tabIndex: -1, ariaCurrent, onclick }, row.function);
    return row.link;
  }

  #showRows({ search = "", sort = "" }) {
    const query = search.trim().toLowerCase();
    const rows = this.#rows.filter((row) => matchesQuery(row, query));
    if (getElement("search").value !== search) getElement("search").value = search;
    getElement("row-count").textContent = `${formatCount(rows.length)} of ${formatCount(this.#rows.length)}`;
    this.#table.setRows(rows, sort);
  }

  #showSelection({ function: id, stage }) {
    this.#selected?.link?.removeAttribute("aria-current");
    const row = id ? this.#rows.find((item) => item.id === id) : (this.#rows.find((item) => item.details) ?? this.#rows[0]);
    this.#selected = row;
    row?.link?.setAttribute("aria-current", "true");
    getElement("details").hidden = !row && !id;
    getElement("details-name").textContent = row?.function ?? id;
    getElement("details-source").textContent = row?.source ?? "";
    const body = getElement("details-body");
    body.replaceChildren(row ? "" : createNote("This page has no function of that name."));
    this.#graphView = row && this.#showDetails(body, row, stage);
  }
}
