// Usage: node tests/sampling/accuracy.js [--first SEED] [--pairs N] [--keep FOLDER] [--each]
// Runs random scenarios in both modes, and prints the table of docs/model/sampled-mode.md.
// FABRICSIM names the program. With --keep, the exact runs in FOLDER are not made again.
import { mkdtempSync, rmSync } from "node:fs";
import { availableParallelism, tmpdir } from "node:os";
import { parseArgs } from "node:util";

import { compare, criteria, describe } from "./criteria.js";
import { inParallel, measure, writePair } from "./runs.js";

const { values } = parseArgs({
  options: {
    first: { type: "string", default: "3001" },
    pairs: { type: "string", default: "160" },
    keep: { type: "string" },
    each: { type: "boolean" },
  },
});
const folder = values.keep ?? mkdtempSync(`${tmpdir()}/sampled-`);
const seeds = Array.from({ length: Number(values.pairs) }, (_, i) => Number(values.first) + i);
const pairs = await inParallel(seeds, availableParallelism(), async (seed) => {
  const pair = [];
  for (const path of await writePair(seed, folder)) {
    const sampled = await measure(path, "sampled");
    pair.push(compare(sampled.exact_because ? sampled : await measure(path, "exact"), sampled));
    if (values.each) console.log(`${seed}/${pair.length - 1} ${describe(pair.at(-1))}`);
  }
  return pair;
});
if (!values.keep) rmSync(folder, { recursive: true });

console.log("| Against the exact mode | Measured | Target | Met |\n|---|--:|--:|---|");
const rows = criteria(pairs);
for (const { what, text, target, isMet } of rows) {
  console.log(`| ${what} | ${text} | ${target} | ${target ? (isMet ? "yes" : "NO") : ""} |`);
}
process.exitCode = rows.every((row) => row.isMet) ? 0 : 1;
