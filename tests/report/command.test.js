// The command `report`, short of a browser.
import assert from "node:assert/strict";
import { test } from "node:test";

import { CONGESTED, assertRefused, attribute, column, python, read, rows } from "./scratch.js";
import { shell, sum, write } from "./scratch.js";

write("job.yaml", CONGESTED);
shell("fabricsim run job.yaml -o run.h5");

function reportOf(operands) {
  shell(`fabricsim report ${operands} -o report.html`);
  return JSON.parse(/id="data"[^>]*>(.*?)<\/script>/s.exec(read("report.html"))[1]);
}

const digestsIn = (folder) =>
  shell(`ls ${folder}/*.h5 | grep -v study.h5`)
    .stdout.trim()
    .split("\n")
    .map((file) => attribute(file, "digest"))
    .sort();

test("a truncated or foreign file gets status 2 and one line, and leaves no report", () => {
  shell(`head -c 9000 run.h5 > cut.h5
         ${python()} -c 'import h5py; h5py.File("foreign.h5", "w")["x"] = [1, 2]'`);
  for (const file of ["cut.h5", "foreign.h5", "job.yaml"]) {
    const message = new RegExp(`${file}: is not a fabricsim result file, or is damaged`);
    assertRefused(`fabricsim report ${file} -o none.html`, message);
    assertRefused(`fabricsim export ${file} --format perfetto`, message);
  }
  assertRefused("fabricsim report run.h5", /--output is missing/);
  assertRefused("fabricsim report run.h5 -o none.html --job other", /valid jobs: train/);
  assertRefused("fabricsim report run.h5 -o no/folder.html", /no\/folder.html/, 1);
  shell("test ! -e none.html");
});

test("a report does not replace results", () => {
  shell("cp run.h5 before.h5 && ln -s run.h5 link.html");
  assertRefused("fabricsim report run.h5 -o ./run.h5", /holds a run's results/);
  assertRefused("fabricsim report run.h5 -o link.html", /holds a run's results/);
  shell("cmp run.h5 before.h5");
});

test("a study's commands give its runs again, by a sweep where one can", () => {
  const grids = [
    ["--vary fabric.oversubscription=1:1,2:1 --seeds 2", /fabricsim sweep/],
    ["--vary profile=roce,ns3-hpcc", /for run in/],
  ];
  write("small.yaml", "fabric: {wiring: tor, servers: 8}\nflows: [{src: 0, dst: 40, size: 64KiB}]");
  for (const [grid, form] of grids) {
    shell(`rm -rf study again; fabricsim sweep small.yaml -o study ${grid}`);
    const { commands, scenario } = reportOf("study").study;
    write("scenario.yaml", scenario?.yaml ?? "");
    assert.match(commands, form);
    shell(commands);
    assert.deepEqual(digestsIn("again"), digestsIn("study"));
  }
});

test("merged steps, flows, bins and ports keep their extremes", () => {
  write(
    "long.yaml",
    `fabric: {servers: 2, gpus_per_server: 1}
jobs: [{name: train, size: 16KiB, steps: 900, compute: 5us, jitter: 5us}]`,
  );
  shell("fabricsim run long.yaml -o long.h5");
  const [{ steps, heat, transfers }] = reportOf("long.h5").runs;

  const times = rows("long.h5", "steps", ["start_ps", "finish_ps"]).map(
    (step) => step.finish_ps - step.start_ps,
  );
  const { bars } = steps.jobs[0];
  assert.ok(bars.length < times.length);
  assert.equal(sum(bars.map((bar) => bar.steps)), times.length);
  for (const { first, steps: count, step_ps } of bars) {
    assert.equal(step_ps, Math.max(...times.slice(first, first + count)));
  }

  assert.ok(heat.edges_ps.length < column("long.h5", "series/time_ps").length);
  assert.equal(heat.edges_ps.at(-1), attribute("long.h5", "end_ps"));
  assert.equal(
    Math.max(...heat.kinds.flatMap((kind) => kind.rows.flatMap((row) => row.queue_bytes))),
    Math.max(...column("long.h5", "ports/peak_queue_bytes")),
  );

  const took = rows("long.h5", "transfers", ["start_ps", "finish_ps"]).map(
    (transfer) => transfer.finish_ps - transfer.start_ps,
  );
  const { curve } = transfers.jobs[0];
  assert.deepEqual(curve.at(-1), [Math.max(...took), took.length]);
  for (const [time, done] of curve) assert.equal(done, took.filter((t) => t <= time).length);
});

test("a study shows a few of its runs in full, and counts those that failed", () => {
  const starts = Array.from({ length: 20 }, (_, step) => `${step}us`).join();
  shell(
    `fabricsim sweep small.yaml -o wide --set time_limit=25us --vary flows.0.start=${starts}`,
    3,
  );
  const { study, runs } = reportOf("wide");
  const failed = column("wide/study.h5", "runs/completed").filter((done) => done === 0).length;
  assert.equal(study.points.length, 20);
  assert.ok(runs.length < 20 && runs.some((run) => run.failure));
  assert.match(study.headline, new RegExp(`${failed} of the 20 runs did not finish`));
});

test("runs of unlike scenarios are named after their files", () => {
  const { study } = reportOf("run.h5 long.h5");
  assert.deepEqual(study.keys, ["file"]);
  assert.match(study.headline, /^With file long.h5, .* as with file run.h5/);
});
