// Draws a laid-out graph as SVG.
"use strict";

const MAX_SOURCE_CHARACTERS = 21; // as many as fit in a block

// Returns the x at which a link that comes from `item` meets the border of `node`.
function getPortX(node, item) {
  const maxOffset = LAYOUT.blockWidth * 0.4;
  return node.x + Math.max(-maxOffset, Math.min(maxOffset, (item.x - node.x) / 2));
}

// Returns the points that a link passes through, from its source to its target.
function getLinkPoints({ route, isBackEdge }) {
  const points = [[getPortX(route[0], route[1]), route[0].y + LAYOUT.blockHeight]];
  for (const { x, y, layer } of route.slice(1, -1)) points.push([x, y], [x, y + getLayerHeight(layer)]);
  points.push([getPortX(route.at(-1), route.at(-2)), route.at(-1).y]);
  return isBackEdge ? points.reverse() : points;
}

function formatLinkPath(link) {
  if (link.from === link.to) {
    const { x, y } = link.labelItem;
    const [portX, portY] = [getPortX(link.from, link.labelItem), link.from.y + LAYOUT.blockHeight];
    return `M${portX - 8},${portY} C${x - 24},${y + 10} ${x + 24},${y + 10} ${portX + 8},${portY}`;
  }
  const points = getLinkPoints(link);
  const curves = points.slice(1).map(([x, y], i) => {
    const middle = (points[i][1] + y) / 2;
    return `C${points[i][0]},${middle} ${x},${middle} ${x},${y}`;
  });
  return `M${points[0]} ${curves.join(" ")}`;
}

function drawLink(link, maxCount) {
  return createSvgElement("path", {
    d: formatLinkPath(link),
    class: `edge${link.count || !maxCount ? "" : " unexecuted"}${link.label && link.isChanged ? " changed" : ""}`,
    "stroke-width": 1 + (maxCount && (2 * link.count) / maxCount),
    "marker-end": "url(#arrowhead)",
  });
}

function drawLabel({ label, labelItem: { x, y }, isChanged }) {
  return createSvgElement("text", { class: isChanged ? "share changed" : "share", x, y: y + 11 }, label);
}

function drawNode({ block, x, y, isChanged }, maxCount) {
  const { source } = block;
  const count = block.count === undefined ? "no count" : formatCount(block.count);
  const title = source.length > MAX_SOURCE_CHARACTERS ? `…${source.slice(1 - MAX_SOURCE_CHARACTERS)}` : source;
  return createSvgElement(
    "g",
    { class: isChanged ? "block changed" : "block", tabindex: -1, role: "img", "aria-label": `b${block.block} ${source}` },
    createSvgElement("rect", {
      x: x - LAYOUT.blockWidth / 2, y, width: LAYOUT.blockWidth, height: LAYOUT.blockHeight, rx: 4,
      fill: getHeatColor(block.count, maxCount),
    }),
    createSvgElement("text", { x, y: y + 14 }, title || `b${block.block}`),
    createSvgElement("text", { x, y: y + 28, class: "count" }, block.isOmitted ? "details omitted" : count),
  );
}

// Also sets each node's `element`.
function drawGraph(nodes, { width, height }) {
  const maxCount = Math.max(...nodes.map((node) => node.count));
  const links = nodes.flatMap((node) => node.links);
  for (const node of nodes) node.element = drawNode(node, maxCount);
  return createSvgElement(
    "svg",
    { viewBox: `0 0 ${width} ${height}`, role: "group", "aria-label": "Control flow graph" },
    createSvgElement(
      "marker",
      { id: "arrowhead", markerUnits: "userSpaceOnUse", markerWidth: 8, markerHeight: 8, refX: 7, refY: 4, orient: "auto" },
      createSvgElement("path", { d: "M0,0 L8,4 L0,8 z" }),
    ),
    ...links.map((link) => drawLink(link, maxCount)),
    ...nodes.map((node) => node.element),
    ...links.filter((link) => link.label).map(drawLabel),
  );
}
