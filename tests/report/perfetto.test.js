// `export --format perfetto`, against the tables that it is made of.
import assert from "node:assert/strict";
import { test } from "node:test";

import { CONGESTED, assertRefused, attribute, portName, rows } from "./scratch.js";
import { shell, write } from "./scratch.js";

write("job.yaml", CONGESTED);
shell("fabricsim run job.yaml -o run.h5");

/** Pairs the events as Perfetto's importer does: by category and id, within a named process. */
function traceOf(file) {
  const { stdout, stderr } = shell(`fabricsim export ${file} --format perfetto`);
  const events = JSON.parse(stdout).traceEvents;
  const processes = new Map();
  const begun = new Map();
  const slices = [];
  for (const event of events) {
    const key = `${event.cat} ${event.id}`;
    if (event.ph === "M") processes.set(event.pid, event.args.name);
    assert.ok(processes.has(event.pid) && (event.ph === "M" || event.ts >= 0));
    if (event.ph === "b") {
      assert.ok(!begun.has(key));
      begun.set(key, event);
    } else if (event.ph === "e") {
      const { name, cat, pid, ts, args } = begun.get(key);
      assert.deepEqual([event.name, event.pid, event.ts >= ts], [name, pid, true]);
      const [start_ps, finish_ps] = [ts, event.ts].map((time) => Math.round(time * 1e6));
      slices.push({ name, cat, process: processes.get(pid), start_ps, finish_ps, ...args });
    }
  }
  assert.equal(slices.length, begun.size);
  const of = (category) => slices.filter(({ cat }) => cat === category);
  return { events, of, warnings: stderr };
}

function assertSameRows(slices, file, table, columns) {
  const names = [...columns, "start_ps", "finish_ps"];
  const texts = (list) => list.map((row) => names.map((name) => row[name]).join()).sort();
  assert.ok(slices.length > 0, table);
  assert.deepEqual(texts(slices), texts(rows(file, table, names)));
}

test("steps, ranks' transfers, pauses and the critical path are the file's", () => {
  const { of, warnings } = traceOf("run.h5");
  assert.equal(warnings, "");
  assertSameRows(of("step"), "run.h5", "steps", ["step", "pfc_pauses"]);
  assertSameRows(of("flow"), "run.h5", "flows", ["src", "dst", "bytes"]);
  assertSameRows(of("transfer"), "run.h5", "transfers", ["src", "dst", "bytes"]);
  assertSameRows(of("pause"), "run.h5", "pauses", ["port"]);
  assertSameRows(of("critical_path"), "run.h5", "critical_path", ["step", "what", "lost_ps"]);
  for (const { process, src } of of("transfer")) assert.equal(process, `job train, NIC ${src}`);
  const ports = rows("run.h5", "ports", ["node", "port", "peer", "nic"]);
  for (const { name, port } of of("pause"))
    assert.equal(name, `${portName(ports[port], ports)} held`);
});

test("a file without causes gives flows and counters, and says what it lacks", () => {
  shell("fabricsim run job.yaml -o no-causes.h5 --set record_causes=false");
  const { events, of, warnings } = traceOf("no-causes.h5");
  assert.match(warnings, /no single transfers, pauses or critical path/);
  assert.ok(events.some(({ ph, name }) => ph === "i" && warnings.includes(name)));
  assertSameRows(of("flow"), "no-causes.h5", "flows", ["src", "dst", "bytes"]);

  const end = attribute("no-causes.h5", "end_ps") / 1e6;
  const ports = rows("no-causes.h5", "ports", ["node", "port", "peer", "nic", "paused_ps"]);
  const held = ports.filter(({ paused_ps }) => paused_ps > 0);
  assert.ok(held.length > 0);
  for (const port of held) {
    const samples = events.filter(({ ph, name }) => ph === "C" && name === portName(port, ports));
    const area = samples.reduce(
      (total, { ts, args }, at) => total + args["held (%)"] * ((samples[at + 1]?.ts ?? end) - ts),
      0,
    );
    assert.equal(Math.round(area * 1e4), port.paused_ps);
  }
});

test("a trace says what share of a long run's transfers and pauses it has", () => {
  shell("fabricsim run job.yaml -o long.h5 --set jobs.0.steps=60");
  const { of, warnings } = traceOf("long.h5");
  assert.equal(of("step").length, 60);
  for (const kind of ["transfer", "pause"]) {
    assert.equal(of(kind).length, 8192); // The sample_rows of CONGESTED.
    assert.match(warnings, new RegExp(`an even sample of [\\d.]+% of the ${kind}s`));
  }
});

test("what has not finished lasts to the end", () => {
  shell("fabricsim run $EXAMPLES/deadlock.yaml -o stuck.h5", 3);
  const flows = traceOf("stuck.h5").of("flow");
  assert.equal(flows.length, 4);
  for (const { unfinished, finish_ps } of flows) {
    assert.deepEqual([unfinished, finish_ps], [true, attribute("stuck.h5", "end_ps")]);
  }
});

test("a trace is of one run", () => {
  assertRefused("fabricsim export . --format perfetto", /needs one run's file/);
  assertRefused("fabricsim export run.h5 --format perfetto --table steps", /--table goes with/);
  assertRefused("fabricsim export run.h5 --format svg", /csv, perfetto, scenario/);
});
