// Creates elements and formats numbers. Strings become text nodes, so none is parsed as markup.
"use strict";

const getElement = (id) => document.getElementById(id);
const formatCount = new Intl.NumberFormat("en").format;
// thinprof has already rounded each percentage to one decimal, as it does in text.
const formatPercent = (value) => `${value.toFixed(1)}%`;
const formatStatus = (status) => status.replaceAll("_", " ");

function createElement(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

function createSvgElement(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

const createNote = (...children) => createElement("p", { className: "faint" }, ...children);

const createStatusLabel = (status) => createElement("span", { className: `status ${status}` }, formatStatus(status));

// Returns the background for `count`: pale yellow for 0, and red for `maxCount`.
function getHeatColor(count, maxCount) {
  const hotness = maxCount && Math.sqrt((count ?? 0) / maxCount);
  return `hsl(${44 - 32 * hotness} 100% ${98 - 30 * hotness}%)`;
}

// Makes `element` the only tab stop among the elements of `group` that have a tabindex.
function moveTabStop(group, element) {
  group.querySelector('[tabindex="0"]')?.setAttribute("tabindex", -1);
  element.setAttribute("tabindex", 0);
}
