// Opens reports in headless Chromium, and reads what they show.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import path from "node:path";
import { after } from "node:test";
import { pathToFileURL } from "node:url";

import { launchBrowser } from "../../tools/report/browser.js";
import { folder, shell } from "./scratch.js";

const browser = await launchBrowser();
after(() => browser.close());

/** Returns the labels that are shortened, or that reach beyond their figure. */
export const cutLabels = (page) =>
  page.locator(".canvas > svg").evaluateAll((figures) =>
    figures.flatMap((figure) => {
      const frame = figure.getBoundingClientRect();
      const isCut = (label) => {
        const { left, right, top, bottom, width } = label.getBoundingClientRect();
        const beyond = Math.max(
          frame.left - left,
          right - frame.right,
          frame.top - top,
          bottom - frame.bottom,
        );
        return (width > 0 && beyond > 2) || label.textContent.includes("…");
      };
      return [...figure.querySelectorAll("text")].filter(isCut).map((label) => label.textContent);
    }),
  );

/** Hands the report's page to `use`, and then requires that it made no request and no error. */
export async function withReport(operands, use) {
  shell(`fabricsim report ${operands} -o report.html`);
  const address = pathToFileURL(path.join(folder, "report.html")).href;
  const page = await browser.newPage({ viewport: { width: 1200, height: 900 }, offline: true });
  page.setDefaultTimeout(20_000);
  const faults = [];
  page.on("console", (message) => faults.push(message.text()));
  page.on("pageerror", (error) => faults.push(error.stack));
  page.on("request", (request) => {
    if (request.url() !== address && !request.url().startsWith("data:")) faults.push(request.url());
  });
  await page.goto(address);
  assert.deepEqual(faults, []);
  assert.deepEqual(await cutLabels(page), []);
  await use(page);
  assert.doesNotMatch(
    await page.locator("main").evaluate((main) => main.outerHTML),
    /NaN|undefined/,
  );
  assert.deepEqual(faults, []);
  await page.close();
}

export const UNITS = { ps: 1, ns: 1e3, µs: 1e6, ms: 1e9, s: 1e12, "%": 0.01 };
Object.assign(UNITS, { B: 1, KiB: 2 ** 10, MiB: 2 ** 20, GiB: 2 ** 30 });

/** The first quantity of `text`, in picoseconds, bytes or as a share. */
export function amountIn(text) {
  const [, digits, unit] = /(\d[\d,.]*) ?(%|\S*)/.exec(text);
  return Number(digits.replaceAll(",", "")) * (UNITS[unit.replace(/[,)]$/, "")] ?? 1);
}

/** To the four digits that the page shows, or the three of a percentage. */
export function assertShows(text, expected) {
  const tolerance = /^[^\d]*[\d.]+%/.test(text) ? 5.1e-3 : 5.1e-4;
  assert.ok(
    Math.abs(amountIn(text) - expected) <= tolerance * expected,
    `${text}, not ${expected}`,
  );
}

export const press = (scope, name) =>
  scope.getByRole("button", { name, exact: true }).first().click();
const tooltipOf = (page) => page.locator(".tooltip:not([hidden]) div").allTextContents();
export const cellsOf = (scope) =>
  scope
    .locator("tbody tr")
    .evaluateAll((all) => all.map((row) => [...row.cells].map((cell) => cell.textContent)));

/** Moves the mouse to shares of the width and height of the first chart in a section. */
export async function pointAt(page, section, x, y) {
  const area = page.locator(`${section} .plot-area`).first();
  await area.scrollIntoViewIfNeeded();
  const box = await area.boundingBox();
  await page.mouse.move(box.x + x * box.width, box.y + y * box.height);
  return tooltipOf(page);
}

export async function drag(page, section, from, to) {
  await pointAt(page, section, ...from);
  await page.mouse.down();
  await pointAt(page, section, ...to);
  await page.mouse.up();
}

/** For marks that others may cover. */
export const tooltipsOf = (marks) =>
  marks.evaluateAll((all) =>
    all.map((mark) => {
      mark.dispatchEvent(new PointerEvent("pointermove"));
      return [...document.querySelectorAll(".tooltip div")].map((line) => line.textContent);
    }),
  );

/** Saves each figure, and parses it as XML. Gives their texts by name. */
export async function savedFigures(page) {
  const texts = {};
  for (const button of await page.getByRole("button", { name: "Save SVG" }).all()) {
    const [download] = await Promise.all([page.waitForEvent("download"), button.click()]);
    const saved = await page.evaluate(
      (source) => {
        const root = new DOMParser().parseFromString(source, "image/svg+xml").documentElement;
        const strangers = root.querySelectorAll("parsererror, script, b, foreignObject").length;
        return { kind: root.constructor.name, strangers, text: root.textContent };
      },
      readFileSync(await download.path(), "utf8"),
    );
    assert.deepEqual([saved.kind, saved.strangers], ["SVGSVGElement", 0]);
    texts[download.suggestedFilename()] = saved.text;
  }
  return texts;
}
