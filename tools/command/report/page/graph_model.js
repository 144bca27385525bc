// Turns a snapshot of a function into nodes and links, and finds the branches that its stage changed.
"use strict";

const MAX_GRAPH_BLOCKS = 400; // the hottest; changed branches are drawn too
const SMALL_GRAPH_BLOCKS = 16; // up to this size, blocks that never run are drawn too
const MIN_CHANGE_POINTS = 2; // previous weights are stored with an error of about 1 point
const WRITTEN_ORIGINS = new Set(["sampled", "inferred", "matched"]);

const formatShare = (percent) => (percent > 0 && percent < 1 ? "<1%" : `${percent.toFixed(0)}%`);

// Returns one link per successor. A switch's edges to one target are summed, and an unknown
// percentage is NaN.
function mergeEdges(block, stage) {
  const links = Map.groupBy(block.edges, (edge) => edge.to).entries().map(([target, edges]) => {
    const sumOf = (key, fallback) => edges.reduce((sum, edge) => sum + (edge[key] ?? fallback), 0);
    const [percent, previousPercent] = [sumOf("percent", NaN), sumOf("found_percent", NaN)];
    const differs = Number.isNaN(previousPercent)
      ? stage !== "prelink"
      : Math.abs(percent - previousPercent) >= MIN_CHANGE_POINTS;
    const isChanged = differs && WRITTEN_ORIGINS.has(block.origin) && !Number.isNaN(percent);
    return { target, count: sumOf("count", 0), percent, previousPercent, isChanged };
  });
  return links.toArray();
}

function formatLinkLabel({ percent, previousPercent, isChanged }) {
  if (Number.isNaN(percent)) return "";
  if (!isChanged) return formatShare(percent);
  return `${formatShare(percent)} was ${Number.isNaN(previousPercent) ? "unset" : formatShare(previousPercent)}`;
}

function createNode(block, stage) {
  const links = mergeEdges(block, stage);
  if (links.length > 1) for (const link of links) link.label = formatLinkLabel(link);
  const isChanged = links.length > 1 && links.some((link) => link.isChanged);
  return { block, count: block.count ?? 0, successors: links, isChanged };
}

function selectNodes(allNodes) {
  const executed = allNodes.filter((node) => node.count);
  const candidates = allNodes.length > SMALL_GRAPH_BLOCKS && executed.length ? executed : allNodes;
  return candidates.toSorted((a, b) => b.count - a.count).slice(0, MAX_GRAPH_BLOCKS);
}

// Returns the nodes to draw, in block order. Each one's `links` are its `successors` that are drawn.
function buildGraph({ blocks, stage }) {
  const allNodes = blocks.map((block) => createNode(block, stage));
  const nodeByBlock = new Map(allNodes.map((node) => [node.block.block, node]));
  const drawn = new Set(selectNodes(allNodes));
  for (const node of allNodes.filter(({ isChanged }) => isChanged)) {
    drawn.add(node);
    for (const { target } of node.successors.filter(({ isChanged }) => isChanged)) {
      // The data of a very large function lacks its coldest blocks.
      const placeholder = { block: target, source: "", edges: [], calls: [], isOmitted: true };
      drawn.add(nodeByBlock.get(target) ?? nodeByBlock.set(target, createNode(placeholder, stage)).get(target));
    }
  }
  for (const node of drawn) {
    for (const link of node.successors) Object.assign(link, { from: node, to: nodeByBlock.get(link.target) });
    node.links = node.successors.filter((link) => drawn.has(link.to));
  }
  return [...drawn].sort((a, b) => a.block.block - b.block.block);
}
