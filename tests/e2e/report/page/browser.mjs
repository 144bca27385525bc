// Drives a headless Chromium over its DevTools pipe, with real key and mouse events.
import { spawn } from "node:child_process";
import { EventEmitter, once } from "node:events";
import { resolve } from "node:path";
import { pathToFileURL } from "node:url";

const KEY_CODES = { Tab: 9, Enter: 13, End: 35, Home: 36, ArrowUp: 38, ArrowRight: 39, ArrowDown: 40 };

export class Browser {
  errors = []; // uncaught exceptions in pages
  #process;
  #events = new EventEmitter();
  #lastId = 0;
  #sessionId;

  async start() {
    const flags = [
      "--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
      "--disable-component-update", "--disable-sync", "--remote-debugging-pipe", `--user-data-dir=${resolve("chromium")}`,
      "--disable-features=RenderDocument,SpareRendererForSitePerProcess", // these start extra renderers
      ...(process.getuid() === 0 ? ["--no-sandbox"] : []),
    ];
    this.#process = spawn("chromium", [...flags, "about:blank"], { stdio: ["ignore", "ignore", "ignore", "pipe", "pipe"] });
    let pendingText = "";
    this.#process.stdio[4].setEncoding("utf8").on("data", (text) => {
      const messages = (pendingText + text).split("\0");
      pendingText = messages.pop();
      for (const message of messages.map((json) => JSON.parse(json))) this.#events.emit(message.method ?? `${message.id}`, message);
    });
    this.#events.on("Runtime.exceptionThrown", ({ params }) => this.errors.push(params.exceptionDetails.exception.description));
    const { targetId } = await this.send("Target.createTarget", { url: "about:blank" });
    this.#sessionId = (await this.send("Target.attachToTarget", { targetId, flatten: true })).sessionId;
    await this.send("Page.enable");
    await this.send("Runtime.enable");
  }

  async stop() {
    this.#sessionId = undefined;
    this.send("Browser.close"); // the process may exit before it replies
    await once(this.#process, "exit");
  }

  async send(method, params = {}) {
    const id = ++this.#lastId;
    this.#process.stdio[3].write(`${JSON.stringify({ id, method, params, sessionId: this.#sessionId })}\0`);
    const [{ result, error }] = await once(this.#events, `${id}`);
    if (error) throw new Error(`${method}: ${error.message}`);
    return result;
  }

  // Calls `action` in the page, and returns its result.
  async evaluate(action, ...args) {
    const expression = `(${action})(...${JSON.stringify(args)})`;
    const { result, exceptionDetails } = await this.send("Runtime.evaluate", { expression, returnByValue: true, awaitPromise: true });
    if (exceptionDetails) throw new Error(exceptionDetails.exception.description);
    return result.value;
  }

  async #waitForEvent(name, action) {
    await Promise.all([once(this.#events, name), action()]);
  }

  // Loads `path` as a new document, even if only `fragment` differs from the current one.
  async open(path, fragment = "") {
    const url = `${pathToFileURL(path)}?${this.#lastId}${fragment}`;
    await this.#waitForEvent("Page.loadEventFired", () => this.send("Page.navigate", { url }));
  }

  reload() {
    return this.#waitForEvent("Page.loadEventFired", () => this.send("Page.reload"));
  }

  goBackWithinPage() {
    return this.evaluate(() => {
      history.back();
      return new Promise((resolve) => addEventListener("hashchange", () => resolve(), { once: true }));
    });
  }

  async goBackToPage() {
    const { currentIndex, entries } = await this.send("Page.getNavigationHistory");
    const entryId = entries[currentIndex - 1].id;
    await this.#waitForEvent("Page.frameNavigated", () => this.send("Page.navigateToHistoryEntry", { entryId }));
    // A page from the back/forward cache has no load event.
    await this.evaluate(() => document.readyState === "complete" || new Promise((resolve) => addEventListener("load", () => resolve())));
  }

  setWidth(width) {
    return this.send("Emulation.setDeviceMetricsOverride", { width, height: 900, deviceScaleFactor: 1, mobile: false });
  }

  getTexts(selector) {
    return this.evaluate((query) => [...document.querySelectorAll(query)].map((element) => element.textContent), selector);
  }

  getRectangles(selector) {
    return this.evaluate((query) => [...document.querySelectorAll(query)].map((element) => element.getBoundingClientRect().toJSON()), selector);
  }

  // Clicks the first element that matches `selector` and whose text starts with `text`.
  async click(selector, text = "") {
    const findPoint = (query, prefix) => {
      const element = [...document.querySelectorAll(query)].find((item) => item.textContent.startsWith(prefix));
      element.scrollIntoView({ block: "nearest" });
      const [{ left, top }] = element.getClientRects();
      return { x: left + 5, y: top + 5 };
    };
    const point = await this.evaluate(findPoint, selector, text);
    for (const type of ["mousePressed", "mouseReleased"]) {
      await this.send("Input.dispatchMouseEvent", { type, ...point, button: "left", clickCount: 1 });
    }
  }

  async pressKey(key) {
    const event = { key, windowsVirtualKeyCode: KEY_CODES[key], text: key === "Enter" ? "\r" : undefined };
    for (const type of ["keyDown", "keyUp"]) await this.send("Input.dispatchKeyEvent", { type, ...event });
  }

  async replaceText(selector, text) {
    await this.evaluate((query) => {
      document.querySelector(query).focus();
      document.querySelector(query).select();
    }, selector);
    await this.send("Input.insertText", { text });
  }
}
