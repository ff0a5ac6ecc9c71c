// Starts the Chromium that is on the PATH, for the tests and for photograph.js.
import { existsSync } from "node:fs";
import path from "node:path";

import { chromium } from "playwright-core";

/** @returns {Promise<import("playwright-core").Browser>} */
export function launchBrowser() {
  const executablePath = (process.env.PATH ?? "")
    .split(path.delimiter)
    .flatMap((folder) => ["chromium", "chromium-browser"].map((name) => path.join(folder, name)))
    .find((file) => existsSync(file));
  if (!executablePath) throw new Error("chromium is not on the PATH; see tools/install-packages");
  return chromium.launch({
    executablePath,
    // As root, Chromium starts only without its sandbox.
    chromiumSandbox: process.getuid?.() !== 0,
    args: ["--disable-gpu", "--disable-quic"],
  });
}
