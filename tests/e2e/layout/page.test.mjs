// Reads the page that page.test.sh wrote to the working directory.
import assert from "node:assert/strict";
import { after, afterEach, before, test } from "node:test";
import { Browser } from "../report/page/browser.mjs";

const browser = new Browser();

before(async () => {
  await browser.start();
  await browser.setWidth(375);
  await browser.open("report.html");
});
afterEach(() => assert.deepEqual(browser.errors.splice(0), []));
after(() => browser.stop());

test("each program's section names the recording, and says whether it is of that program", async () => {
  assert.deepEqual(await browser.getTexts("section.layout h2"), ["Layout of app", "Layout of other"]);
  const notes = await browser.getTexts("section.layout > h2 + p");
  assert.match(notes[0], /\/<b>\.layout is a recording of this program/);
  assert.match(notes[1], /\/<b>\.layout is a recording of another program/);
});

test("the statuses have their function counts, and the changed function is listed", async () => {
  const cells = await browser.getTexts('section.layout td:not([data-heading^="Share"])');
  assert.deepEqual(cells.slice(0, 4), ["laid out by the recording", "4", "changed or removed since the recording", "1"]);
  assert.deepEqual(await browser.getTexts("section.changed td.name"), ["scale"]);
});

test("the sections fit a narrow window", async () => {
  assert.equal(await browser.evaluate(() => document.documentElement.scrollWidth <= innerWidth), true);
});
