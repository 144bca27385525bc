// A sortable table that scrolls under its headings. It renders a limited number of rows until asked
// for all, and says so. Its links are one tab stop, within which the arrow keys move.
"use strict";

const compareText = new Intl.Collator("en", { numeric: true }).compare;

// A column shows `format(row[key], row)`, and sorts by `row[sortKey ?? key]`.
const column = {
  count: (key, heading) => ({ key, heading, style: "number", format: formatCount }),
  percent: (key, heading, sortKey) => ({ key, heading, sortKey, style: "number", format: formatPercent }),
  text: (key, heading, style = "text") => ({ key, heading, style, format: String }),
  name: (key, heading) => column.text(key, heading, "name"),
  status: (key, heading) => ({ key, heading, style: "label", format: createStatusLabel }),
};

class Table {
  #columns;
  #getChildRows;
  #headings;
  #body = createElement("tbody", { onkeydown: (event) => this.#moveFocus(event) });
  #scroller;
  #notice = createElement("p", { className: "faint notice", ariaLive: "polite" });
  #rows = [];
  #omittedCount;
  #rowLimit;
  #sort = "";

  // It shows `rowLimit` rows at first. `omittedCount` rows are missing from the page's data.
  // `getChildRows` gives the rows that stay under a row. `onSort` replaces the call of setSort() when
  // a heading is clicked.
  constructor(parent, columns, { rowLimit = 100, omittedCount = 0, getChildRows = () => [], onSort } = {}) {
    this.#columns = columns;
    this.#rowLimit = rowLimit;
    this.#omittedCount = omittedCount;
    this.#getChildRows = getChildRows;
    this.#headings = columns.map((item) => this.#createHeading(item, onSort ?? ((sort) => this.setSort(sort))));
    const head = createElement("thead", {}, createElement("tr", {}, ...this.#headings));
    this.#scroller = createElement("div", { className: "scroll" }, createElement("table", {}, head, this.#body));
    parent.append(this.#scroller, this.#notice);
  }

  // `sort` is a column's key, after "-" for descending order, or "" for the order of `rows`.
  setRows(rows, sort = this.#sort) {
    // Scrolling forces a layout, which a new table below the fold must not need.
    if (this.#rows.length) this.#scroller.scrollTop = 0;
    this.#rows = rows;
    this.#sort = sort;
    this.#render();
  }

  setSort(sort) {
    this.setRows(this.#rows, sort);
  }

  #createHeading({ key, heading, style }, onSort) {
    const [first, second] = style === "number" ? [`-${key}`, key] : [key, `-${key}`];
    const onclick = () => onSort(this.#sort === first ? second : first);
    return createElement("th", { className: style, scope: "col" }, createElement("button", { onclick }, heading));
  }

  #sortRows() {
    const isDescending = this.#sort.startsWith("-");
    const index = this.#columns.findIndex(({ key }) => key === this.#sort.slice(isDescending));
    const direction = isDescending ? "descending" : "ascending";
    this.#headings.forEach((heading, i) => (heading.ariaSort = i === index ? direction : null));
    if (index < 0) return this.#rows;
    const key = this.#columns[index].sortKey ?? this.#columns[index].key;
    return this.#rows.toSorted(({ [key]: a }, { [key]: b }) => {
      if (a === undefined || b === undefined) return (a === undefined) - (b === undefined);
      return (isDescending ? -1 : 1) * (typeof a === "number" ? a - b : compareText(a, b));
    });
  }

  #createRow(row, className) {
    const cells = this.#columns.map(({ key, heading, style, format }) => {
      const cell = createElement("td", { className: style }, ...(row[key] === undefined ? [] : [format(row[key], row)]));
      cell.dataset.heading = heading;
      return cell;
    });
    return createElement("tr", { className }, ...cells);
  }

  #render() {
    const fragment = new DocumentFragment();
    for (const row of this.#sortRows().slice(0, this.#rowLimit)) {
      fragment.append(this.#createRow(row, ""), ...this.#getChildRows(row).map((child) => this.#createRow(child, "child")));
    }
    this.#body.replaceChildren(fragment);
    this.#body.querySelector("a")?.setAttribute("tabindex", 0);
    this.#renderNotice();
  }

  #renderNotice() {
    const onclick = () => {
      this.#rowLimit = Infinity;
      this.#render();
    };
    this.#notice.replaceChildren(this.#rows.length ? "" : "No rows match. ");
    if (this.#rows.length > this.#rowLimit) {
      this.#notice.append(
        `Showing ${formatCount(this.#rowLimit)} of ${formatCount(this.#rows.length)} rows. `,
        createElement("button", { className: "control", onclick }, "Show all"),
      );
    }
    if (this.#omittedCount) {
      this.#notice.append(` This page omits ${formatCount(this.#omittedCount)} more rows; --top all includes them.`);
    }
  }

  #moveFocus(event) {
    const links = [...this.#body.querySelectorAll("a")];
    const index = links.indexOf(event.target);
    const next = links[{ ArrowUp: index - 1, ArrowDown: index + 1, Home: 0, End: links.length - 1 }[event.key]];
    if (!next) return;
    event.preventDefault();
    moveTabStop(this.#body, next);
    next.focus({ preventScroll: true });
    next.scrollIntoView({ block: "nearest" });
  }
}
