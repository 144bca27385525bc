// Lays out a graph in layers (Sugiyama). Blocks are in even layers. A link has a virtual node in each
// layer that it crosses, and the one nearest to its source is as wide as its label. Items of a layer
// never overlap, so neither do labels.
"use strict";

const LAYOUT = {
  blockWidth: 156, blockHeight: 34, labelHeight: 14, characterWidth: 7, virtualWidth: 2,
  gapX: 10, gapY: 16, margin: 16,
};

const getLayerHeight = (layer) => (layer % 2 ? LAYOUT.labelHeight : LAYOUT.blockHeight);

function getLayerTop(layer) {
  const blocksAbove = Math.ceil(layer / 2);
  return LAYOUT.margin + layer * LAYOUT.gapY + blocksAbove * LAYOUT.blockHeight + (layer - blocksAbove) * LAYOUT.labelHeight;
}

// Puts each block below its predecessors, ignoring the back edges of a depth-first search.
function assignLayers(nodes) {
  const postorder = [];
  const visitNode = (node) => {
    Object.assign(node, { isVisited: true, isOnStack: true, layer: 0, width: LAYOUT.blockWidth });
    for (const link of node.links.toSorted((a, b) => b.count - a.count)) {
      link.isBackEdge = link.to.isOnStack;
      if (!link.to.isVisited) visitNode(link.to);
    }
    node.isOnStack = false;
    postorder.push(node);
  };
  for (const node of nodes) if (!node.isVisited) visitNode(node);
  for (const node of postorder.reverse()) {
    for (const link of node.links) {
      if (!link.isBackEdge) link.to.layer = Math.max(link.to.layer, node.layer + 2);
    }
  }
}

// Sets the link's `route`, from top to bottom, and its `labelItem`. A self-loop ends at its label.
function routeLink(link, addToLayer) {
  const [top, bottom] = link.isBackEdge ? [link.to, link.from] : [link.from, link.to];
  link.route = [top];
  for (let layer = top.layer + 1; layer <= Math.max(bottom.layer, top.layer + 1); layer++) {
    const item = layer === bottom.layer ? bottom : addToLayer({ layer, width: LAYOUT.virtualWidth });
    link.route.at(-1).below.push(item);
    item.above.push(link.route.at(-1));
    link.route.push(item);
  }
  link.labelItem = link.route.at(link.isBackEdge && top !== bottom ? -2 : 1);
  link.labelItem.width += (link.label ?? "").length * LAYOUT.characterWidth;
}

function makeLayers(nodes) {
  const layers = [];
  const addToLayer = (item) => {
    (layers[item.layer] ??= []).push(Object.assign(item, { above: [], below: [], x: 0 }));
    return item;
  };
  nodes.forEach(addToLayer);
  for (const link of nodes.flatMap((node) => node.links)) routeLink(link, addToLayer);
  return layers;
}

// Moves each item to the barycentre of its neighbours on `side`, then separates those that overlap.
function positionLayer(layer, side) {
  const computeMean = (items, getValue) => items.reduce((sum, item) => sum + getValue(item), 0) / items.length;
  for (const item of layer) item.preferredX = item[side].length ? computeMean(item[side], ({ x }) => x) : item.x;
  layer.sort((a, b) => a.preferredX - b.preferredX);
  let minX = -Infinity;
  for (const item of layer) {
    item.x = Math.max(item.preferredX, minX + item.width / 2);
    minX = item.x + item.width / 2 + LAYOUT.gapX;
  }
  const meanOffset = computeMean(layer, (item) => item.x - item.preferredX);
  for (const item of layer) item.x -= meanOffset;
}

// Gives each node and virtual node the `x` of its centre and the `y` of its top. Returns the size.
function computeLayout(nodes) {
  assignLayers(nodes);
  const layers = makeLayers(nodes);
  for (let iteration = 0; iteration < 4; iteration++) {
    for (const layer of layers.toReversed()) positionLayer(layer, "below");
    for (const layer of layers) positionLayer(layer, "above");
  }
  const left = Math.min(...layers.map(([first]) => first.x - first.width / 2));
  const right = Math.max(...layers.map((layer) => layer.at(-1).x + layer.at(-1).width / 2));
  for (const item of layers.flat()) {
    item.x += LAYOUT.margin - left;
    item.y = getLayerTop(item.layer);
  }
  return { width: right - left + 2 * LAYOUT.margin, height: getLayerTop(layers.length) };
}
