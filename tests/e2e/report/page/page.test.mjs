// Operates the pages that page.test.sh wrote to the working directory, as a user would.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { after, afterEach, before, test } from "node:test";
import { Browser } from "./browser.mjs";

const browser = new Browser();
const openReport = (fragment) => browser.open("report.html", fragment);
const getText = async (selector) => (await browser.getTexts(selector))[0];
const getNames = () => browser.getTexts("#functions td.name");
const search = (text) => browser.replaceText("#search", text);
const getFocus = () => browser.evaluate(() => document.activeElement.ariaLabel ?? document.activeElement.textContent);
const overlaps = (a, b) => a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;

before(async () => {
  await browser.start();
  await browser.setWidth(1300);
});
afterEach(() => assert.deepEqual(browser.errors.splice(0), []));
after(() => browser.stop());

test("the profile has every status", async () => {
  await openReport();
  assert.equal((await browser.getTexts("#profiles li")).length, 10);
  assert.match(await getText("#profiles"), /origin is unknown\. Enough samples/);
});

test("a share is rounded once, as in the text", async () => {
  await search("memcpy");
  assert.equal(await getText('#functions td[data-heading="Share"]'), "0.2%");
  assert.match(readFileSync("report.txt", "utf8"), /2,100 +0\.2% +absent +memcpy/);
});

test("the selected function survives reloading, going back and sharing", async () => {
  await openReport();
  await browser.click("#functions a", "moved");
  await browser.click("#functions a", "padded");
  await browser.reload();
  assert.equal(await getText("#details-name"), "padded");
  await browser.goBackWithinPage();
  assert.equal(await getText("#details-name"), "moved");
  await openReport(await browser.evaluate(() => location.hash));
  assert.equal(await getText("#details-name"), "moved");
});

test("line numbers sort as numbers", async () => {
  await browser.click("#functions th button", "Source");
  await browser.click("#functions .notice button");
  const lines = (await browser.getTexts('#functions td[data-heading="Source"]')).flatMap((text) => text.match(/\d+$/) ?? []).map(Number);
  assert.deepEqual(lines, lines.toSorted((a, b) => a - b));
  assert.ok(lines[0] < 10 && lines.at(-1) > 1000);
});

test("a search matches part of a name, or a whole status", async () => {
  await search("appl");
  assert.deepEqual(await getNames(), []);
  await search("appe");
  assert.deepEqual((await getNames()).map((name) => name.slice(0, 11)), ["append_very"]);
  await search("unplaced");
  assert.deepEqual(await getNames(), ["padded"]);
});

test("the search box and the table agree after leaving the page", async () => {
  await search("leaf01");
  await browser.open("replay.html");
  await browser.goBackToPage();
  assert.equal(await browser.evaluate(() => document.getElementById("search").value), "leaf01");
  assert.equal((await getNames()).length, 10);
});

test("sorting and searching scroll to the first result", async () => {
  await openReport();
  const scrollTable = (top) => browser.evaluate((y) => {
    const scroller = document.querySelector("#functions .scroll");
    scroller.scrollBy(0, y);
    return scroller.scrollTop;
  }, top);
  for (const action of [() => browser.click("#functions th button", "Lost"), () => search("leaf")]) {
    assert.equal(await scrollTable(2000), 2000);
    await action();
    assert.equal(await scrollTable(0), 0);
  }
});

test("a long list says that it is cut, and shows all rows on request", async () => {
  assert.match(await getText("#functions .notice"), /Showing 500 of 520 rows/);
  await browser.click("#functions .notice button");
  assert.equal((await getNames()).length, 520);
  await browser.open("truncated.html");
  assert.match(await getText("#functions .notice"), /omits 5\d\d more rows; --top all/);
});

test("no label overlaps another, or a block", async () => {
  for (const symbol of ["_Z4spinPVi", "dispatch"]) {
    await openReport(`#function=${symbol}`);
    const rectangles = await browser.getRectangles("#graph .share, #graph rect");
    assert.ok((await browser.getTexts("#graph .share")).length >= 2);
    rectangles.forEach((a, i) => assert.ok(!rectangles.slice(0, i).some((b) => overlaps(a, b))));
  }
});

test("the branches that postlink changed are listed, labelled and reachable", async () => {
  const changes = await browser.getTexts("#changes option");
  const index = changes.findIndex((text) => text.startsWith("app.cpp:84:"));
  assert.equal(changes.filter((text) => /90% was 10%/.test(text)).length, 39);
  assert.match(changes[index], /(<1|\b0)% was 10%/);
  assert.ok((await browser.getTexts("#graph .share.changed")).some((text) => /^(<1|0)% was 10%/.test(text)));
  await browser.click("#changes option", "app.cpp:84:");
  const [viewport, block] = await browser.getRectangles('#viewport, .block[tabindex="0"]');
  assert.ok(overlaps(viewport, block));
  assert.match(await getText("#block h4"), /app\.cpp:84$/);
});

test("the graph starts at a readable size, and zooms", async () => {
  const getLabelHeight = async () => (await browser.getRectangles("#graph .share"))[0].height;
  const initialHeight = await getLabelHeight();
  assert.ok(initialHeight >= 11);
  await browser.click(".toolbar button", "+");
  assert.ok((await getLabelHeight()) > initialHeight);
  await browser.click(".toolbar button", "Fit");
  const [viewport, graphic] = await browser.getRectangles("#viewport, #viewport svg");
  assert.ok(graphic.height <= viewport.height);
});

test("the keyboard reaches a function and its blocks", async () => {
  await openReport();
  assert.equal((await browser.getTexts('#functions a:not([tabindex="-1"])')).length, 1);
  await browser.evaluate(() => document.querySelector("#functions th:last-child button").focus());
  for (const key of ["Tab", "End", ...Array(14).fill("ArrowUp")]) await browser.pressKey(key);
  const [heading, focused] = await browser.getRectangles("#functions thead, #functions a:focus");
  assert.ok(focused.top >= heading.bottom);
  for (const key of ["Home", "Enter"]) await browser.pressKey(key);
  assert.equal(await getFocus(), "b0 app.cpp:6");
  await browser.pressKey("ArrowDown");
  assert.match(await getFocus(), /app\.cpp:7$/);
  assert.match(await getText("#block"), /count: [\d,]+samples: 9,000.*calls left/);
});

test("names and figures fit in a narrow window", async () => {
  for (const [path, width] of [["report.html", 375], ["report.html", 900], ["replay.html", 375], ["replay.html", 1150]]) {
    await browser.setWidth(width);
    await browser.open(path, "#search=append");
    const scrollers = await browser.evaluate(() =>
      [...document.querySelectorAll("html, .scroll")].filter((element) => element.scrollWidth > element.clientWidth).length,
    );
    assert.equal(scrollers, 0, `${path} at ${width}`);
    assert.ok((await browser.getRectangles("#functions td")).every(({ right }) => right <= width));
  }
  await browser.setWidth(1300);
});

test("targets stay under their indirect call, which has the total", async () => {
  await openReport();
  await browser.click("section.indirect_calls th button", "Calls");
  const group = ["dispatch", "10,000", "padded", "7,000", "orphaned", "3,000"];
  assert.deepEqual(await browser.getTexts('section.indirect_calls td:is(.name, [data-heading="Calls"])'), [...group, ...group]);
  assert.deepEqual(await browser.getTexts('section.indirect_calls tr:not(.child) td[data-heading="Source"]').then((texts) => texts.sort()), ["app.cpp:86", "app.cpp:87"]);
});

test("a function without a graph gives the reason", async () => {
  await browser.click("#functions a", (await getNames())[200]);
  assert.match(await getText("#details-body"), /only for the 50 hottest.*thinprof explain '_Z7leaf/);
  await browser.click("#functions a", "rewritten");
  assert.match(await getText("#details-body"), /stale: profile again.*none of its samples were used/);
});

test("source lines have their samples, and all text stays text", async () => {
  await browser.click("#functions a", "dispatch");
  const cells = await browser.getTexts("#source tbody tr:nth-child(2) td");
  assert.deepEqual([cells[0], cells[2], cells[3]], ["10,000", "6", "        if (flags[0]) // <b>0</b>"]);
  await browser.click("#functions a", "</script>");
  await browser.reload();
  assert.equal(await getText("#details-name"), "</script><img/src=x/onerror=document.title=1>");
  assert.deepEqual(await browser.evaluate(() => [document.title, document.querySelectorAll("img, b").length]), ["app: thinprof report", 0]);
});

test("replay shows both profiles side by side", async () => {
  await browser.open("replay.html");
  const [build, replay] = await browser.getRectangles("#profiles section");
  assert.ok(build.top === replay.top && build.right <= replay.left);
  assert.deepEqual(await browser.getTexts('#functions tr:first-child td[data-heading$="samples"]'), ["771,000", "460,000"]);
  assert.match(await getText("#details-body"), /Branches that flip.*app\.cpp:\d+/);
});
