// One snapshot's graph, with zoom, the selected block's details, and the list of changed branches.
"use strict";

const ZOOM = { step: 1.25, min: 0.02, max: 4 };

function describeBlock({ block, successors }) {
  const formatOptional = (count) => (count === undefined ? "none" : formatCount(count));
  const lines = [
    `count: ${formatOptional(block.count)}`,
    `samples: ${formatOptional(block.samples)}`,
    `weights: ${block.origin ?? "none"}`,
    ...successors.map(({ target, to, label }) => `to b${target} ${to?.block.source ?? ""} ${label ?? ""}`),
    ...block.calls.map((callee) => `calls ${callee}`),
  ];
  return [
    createElement("h4", {}, `b${block.block} ${block.source}`),
    createElement("ul", {}, ...lines.map((line) => createElement("li", {}, line))),
  ];
}

class GraphView {
  #nodes;
  #size;
  #graphic;
  #viewport;
  #blockPanel = createElement("div", { id: "block", ariaLive: "polite" });
  #selected;
  #scale = 1;

  // `parent` must be displayed, since the view scrolls to the hottest block.
  constructor(parent, snapshot) {
    this.#nodes = buildGraph(snapshot);
    this.#size = computeLayout(this.#nodes);
    this.#graphic = drawGraph(this.#nodes, this.#size);
    this.#viewport = createElement("div", { id: "viewport", onkeydown: (event) => this.#handleKey(event) }, this.#graphic);
    for (const node of this.#nodes) node.element.onclick = node.element.onmouseenter = () => this.#selectNode(node);
    const sidebar = createElement("div", { id: "sidebar" }, this.#blockPanel, ...this.#createChangeList());
    parent.append(this.#createToolbar(snapshot), createElement("div", { id: "graph" }, this.#viewport, sidebar));
    this.#selectNode(this.#nodes.reduce((hottest, node) => (node.count > hottest.count ? node : hottest)));
    this.#setScale(1);
  }

  focus() {
    this.#focusNode(this.#selected);
  }

  #createToolbar({ entry_count: entryCount, blocks_count: blockCount }) {
    const createButton = (text, ariaLabel, getScale) =>
      createElement("button", { className: "control", ariaLabel, onclick: () => this.#setScale(getScale()) }, text);
    const { width, height } = this.#size;
    const caption =
      `${entryCount === undefined ? "No counts" : `Entry count ${formatCount(entryCount)}`} · ` +
      `${formatCount(this.#nodes.length)} of ${formatCount(blockCount)} blocks drawn`;
    return createElement(
      "div",
      { className: "toolbar" },
      createButton("−", "Zoom out", () => this.#scale / ZOOM.step),
      createButton("+", "Zoom in", () => this.#scale * ZOOM.step),
      createButton("Fit", "Fit", () => Math.min(1, this.#viewport.clientWidth / width, this.#viewport.clientHeight / height)),
      createButton("100%", "100%", () => 1),
      createElement("span", { className: "faint" }, caption),
    );
  }

  // The list is ranked by the executions of each branch.
  #createChangeList() {
    const changed = this.#nodes.filter((node) => node.isChanged).sort((a, b) => b.count - a.count);
    const options = changed.map(({ block, successors }) => {
      const labels = successors.filter((link) => link.isChanged).map((link) => link.label);
      return createElement("option", {}, `${block.source || `b${block.block}`}: ${labels.join(", ")}`);
    });
    const onchange = ({ target }) => {
      this.#selectNode(changed[target.selectedIndex]);
      this.#setScale(Math.max(1, this.#scale));
    };
    const heading = `Branches that this stage changed: ${formatCount(changed.length)}`;
    const list = createElement("select", { id: "changes", size: 10, ariaLabel: heading, onchange }, ...options);
    return [createElement("h4", {}, heading), ...(changed.length ? [list] : [])];
  }

  #selectNode(node) {
    this.#selected = node;
    moveTabStop(this.#graphic, node.element);
    this.#blockPanel.replaceChildren(...describeBlock(node));
  }

  #focusNode(node) {
    this.#selectNode(node);
    this.#centerSelection();
    node.element.focus({ preventScroll: true });
  }

  #centerSelection() {
    const { clientWidth, clientHeight } = this.#viewport;
    const { x, y } = this.#selected;
    this.#viewport.scrollTo(this.#scale * x - clientWidth / 2, this.#scale * y - clientHeight / 2);
  }

  #setScale(scale) {
    this.#scale = Math.max(ZOOM.min, Math.min(ZOOM.max, scale));
    this.#graphic.style.width = `${this.#scale * this.#size.width}px`;
    this.#centerSelection();
  }

  #findNeighbor(key) {
    const findHottest = (links) => links.filter(({ from, to }) => from !== to).sort((a, b) => b.count - a.count)[0];
    const index = this.#nodes.indexOf(this.#selected);
    const incoming = this.#nodes.flatMap((node) => node.links).filter((link) => link.to === this.#selected);
    return {
      ArrowLeft: this.#nodes[index - 1],
      ArrowRight: this.#nodes[index + 1],
      ArrowUp: findHottest(incoming)?.from,
      ArrowDown: findHottest(this.#selected.links)?.to,
    }[key];
  }

  #handleKey(event) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const factor = { "+": ZOOM.step, "=": ZOOM.step, "-": 1 / ZOOM.step }[event.key];
    const neighbor = this.#findNeighbor(event.key);
    if (factor) this.#setScale(this.#scale * factor);
    if (neighbor) this.#focusNode(neighbor);
    if (factor || event.key.startsWith("Arrow")) event.preventDefault();
  }
}
