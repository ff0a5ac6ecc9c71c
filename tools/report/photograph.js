// Usage: node photograph.js REPORT.html PICTURE.png
// Takes a screenshot of a report down to its wiring, and prints how long the page took to open.
import { pathToFileURL } from "node:url";

import { launchBrowser } from "./browser.js";

const [report, picture] = process.argv.slice(2);
if (!report || !picture) throw new Error("Usage: node photograph.js REPORT.html PICTURE.png");

const browser = await launchBrowser();
const width = 1168;
const page = await browser.newPage({ viewport: { width, height: 900 } });
const start = performance.now();
await page.goto(pathToFileURL(report).href);
// The second animation frame begins only after the first has been painted.
await page.evaluate(
  () => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done))),
);
console.log(`Opened in ${(performance.now() - start).toFixed(0)} ms`);

const wiring = await page.locator("#wiring").boundingBox();
const clip = { x: 0, y: 20, width, height: wiring ? wiring.y + wiring.height - 10 : 900 };
await page.screenshot({ path: picture, fullPage: true, clip });
await browser.close();
