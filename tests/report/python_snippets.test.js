// Runs the Python of docs/guide/python.md, and holds what it computes against the program's own figures.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import path from "node:path";
import { test } from "node:test";

import { CONGESTED, ROOT, python, read, shell, write } from "./scratch.js";

const FINDINGS = `
import json
print(json.dumps({
    "collective_ps": summary.loc["train", "mean"] * 1e9,
    "pauses": int(ports.pauses_sent.sum()),
    "uplink_load": float(np.average(uplink_load, weights=widths_ps)),
    "tor_ps": points.loc["tor", "mean"] * 1e9,
}))
`;

test("the snippets run in order, draw their figures, and agree with the program", () => {
  write("job.yaml", CONGESTED);
  const run = JSON.parse(shell("fabricsim run job.yaml -o run.h5 --json").stdout);
  const sweep = "fabricsim sweep job.yaml -o study --vary fabric.wiring=rail,tor --seeds 3 --json";
  const study = JSON.parse(shell(sweep).stdout);

  const manual = readFileSync(path.join(ROOT, "docs/guide/python.md"), "utf8");
  const code = [...manual.matchAll(/```python\n(.*?)```/gs)].map(([, block]) => block).join("\n");
  write("snippets.py", code + FINDINGS);
  const { stdout } = shell(`MPLBACKEND=agg ${python()} snippets.py`);
  const found = JSON.parse(stdout.trim().split("\n").at(-1));

  const assertClose = (value, expected) =>
    assert.ok(Math.abs(value / expected - 1) < 1e-6, `${value}, not ${expected}`);
  assertClose(found.collective_ps, run.jobs[0].collective_ps.mean);
  assertClose(found.pauses, run.pfc_pauses);
  assertClose(found.uplink_load, run.utilisation[0].links["leaf to spine"].mean);
  assertClose(found.tor_ps, study.points[1].collective_ps.mean);
  const figures = [...code.matchAll(/savefig\("(.*?)"/g)];
  assert.ok(figures.length > 0);
  for (const [, name] of figures) assert.match(read(name), /<svg/);
});
