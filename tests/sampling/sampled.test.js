// The sampled mode as a user meets it, and a slice of its comparison with the exact mode.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { after, test } from "node:test";

import { compare, criteria } from "./criteria.js";
import { fabricsim, measure, writePair } from "./runs.js";

const folder = mkdtempSync(`${tmpdir()}/sampled-`);
after(() => rmSync(folder, { recursive: true }));

const scenario = `${folder}/ring.yaml`;
writeFileSync(
  scenario,
  `mode: sampled
fabric: {wiring: tor, servers: 4, gpus_per_server: 2, leaf_downlinks: 2, leaf_uplinks: 1}
jobs: [{name: ring, size: 32MiB, group: same-rank, steps: 30, jitter: 10us}]
`,
);
const json = async (...words) => JSON.parse(await fabricsim(...words, "--json"));

test("a slice of the random scenarios meets the targets for step times", async () => {
  const pairs = [];
  // A mixture of experts, a trace, flows, and a collective beside a straggler.
  for (const seed of [1, 22, 43, 39]) {
    const pair = [];
    for (const path of await writePair(seed, folder)) {
      pair.push(compare(await measure(path, "exact"), await measure(path, "sampled")));
    }
    pairs.push(pair);
  }
  assert.ok(pairs.flat().every((run) => !run.exactBecause && run.simulated < 0.5));
  const rows = criteria(pairs).filter((row) => /^(Step time|Exposed|Busy|Designs)/.test(row.what));
  assert.deepEqual(
    rows.filter((row) => !row.isMet),
    [],
  );
  assert.equal(rows.length, 6);
});

test("every output says that it was sampled", async () => {
  const file = `${folder}/run.h5`;
  const text = await fabricsim("run", scenario, "-o", file);
  assert.match(text, /step .*\(sampled: within about \d+\.\d%\)/);
  assert.match(text, /mode +sampled: the figures are scaled from \d+ samples/);
  const summary = await json("run", scenario, "--threads", "2");
  assert.equal(summary.mode, "sampled");
  assert.ok(summary.jobs[0].error > 0 && text.includes(summary.digest));
  const explanation = await json("explain", file);
  assert.equal(explanation.mode, "sampled");
  assert.equal(explanation.causes[0].kind, "oversubscription");
  await fabricsim("report", file, "-o", `${folder}/run.html`);
  assert.match(readFileSync(`${folder}/run.html`, "utf8"), /"is_sampled":true/);
});

test("compare flags a mix of modes, and calls no difference within the error real", async () => {
  const study = await json(
    "sweep",
    scenario,
    "-o",
    `${folder}/modes`,
    "--vary",
    "mode=exact,sampled",
  );
  assert.match(study.warnings.join(), /mix two modes: 1 exact and 1 sampled/);
  assert.equal(study.points[1].verdict, "within error");

  const sizes = ["--vary", "jobs.0.size=32MiB,32800KiB,64MiB", "--seeds", "3"];
  const { points } = await json("sweep", scenario, "-o", `${folder}/sizes`, ...sizes);
  assert.deepEqual(
    points.map((point) => point.verdict),
    ["baseline", "within error", "slower"],
  );
});

test("a long run or sweep says at its start what each mode takes", async () => {
  const long = [scenario, "--set", "mode=exact", "--set", "jobs.0.size=512GiB"];
  for (const words of [
    ["run", ...long],
    ["sweep", ...long, "-o", `${folder}/long`, "--dry-run"],
  ]) {
    const child = spawn("fabricsim", words);
    const [warning] = await once(child.stderr, "data");
    child.kill();
    assert.match(String(warning), /`mode: exact` takes about \d+ \w+, and `mode: sampled` about/);
  }
});
