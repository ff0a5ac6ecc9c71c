// The report in headless Chromium. What it shows is held against the HDF5 file, as h5dump reads it.
import assert from "node:assert/strict";
import { statSync } from "node:fs";
import path from "node:path";
import { test } from "node:test";

import { UNITS, amountIn, assertShows, cellsOf, drag, pointAt, press } from "./pages.js";
import { savedFigures, tooltipsOf, withReport } from "./pages.js";
import { CONGESTED, ROOT, attribute, column, folder, mean, portName } from "./scratch.js";
import { rows, shell, sum, write } from "./scratch.js";

write("job.yaml", CONGESTED);
shell("fabricsim run job.yaml -o run.h5");
const end = attribute("run.h5", "end_ps");
const ports = rows("run.h5", "ports", [
  "node",
  "port",
  "peer",
  "nic",
  "rate_bps",
  "tx_bytes",
  "paused_ps",
]);
const binStarts = column("run.h5", "series/time_ps");

/** The bin of /series that a tooltip's "1 to 2 µs" names. */
function binNamed(text) {
  const [, from, unit] = /([\d.]+) to [\d.]+ (\S+)$/.exec(text);
  return Math.round((from * UNITS[unit]) / binStarts[1]);
}

test("totals, steps, flows and causes are the file's", () =>
  withReport("run.h5", async (page) => {
    const totals = await page.locator(".totals dd").allTextContents();
    assert.equal(totals.splice(1, 1)[0], `${attribute("run.h5", "oversubscription")}:1`);
    ["end_ps", "bytes_delivered", "pfc_pauses", "drops"].forEach((name, at) =>
      assertShows(totals[at], attribute("run.h5", name)),
    );

    const steps = rows("run.h5", "steps", ["start_ps", "finish_ps", "collective_ps"]);
    const [title, whole, communication] = await pointAt(page, "#steps", 1.5 / 8, 0.5);
    assert.equal(title, "Step 1");
    assertShows(whole, steps[1].finish_ps - steps[1].start_ps);
    assertShows(communication, steps[1].collective_ps);

    const flows = rows("run.h5", "flows", ["start_ps", "finish_ps"]);
    const times = flows.map((flow) => flow.finish_ps - flow.start_ps);
    const [[, count, average, , , worst]] = await cellsOf(page.locator("#flows"));
    assertShows(count, times.length);
    assertShows(average, mean(times));
    assertShows(worst, Math.max(...times));

    const { causes } = JSON.parse(shell("fabricsim explain run.h5 --json").stdout);
    const titles = await page.locator(".cause h3").allTextContents();
    const losses = await page.locator(".cause .lost").allTextContents();
    assert.ok(causes.length > 0 && titles.length === causes.length);
    causes.forEach(({ kind, where, lost_ps }, at) => {
      assert.ok(titles[at].includes(kind === "unexplained" ? "Unexplained" : where), titles[at]);
      assertShows(losses[at], lost_ps);
    });
    assert.ok((await page.textContent("h1")).includes(causes[0].where));
  }));

test("each cable has its ports' load and pause time", () =>
  withReport("run.h5", async (page) => {
    const measures = {
      "Mean load": (port) => (port.tx_bytes * 8e12) / port.rate_bps / end,
      "Pause time": (port) => port.paused_ps,
    };
    for (const [measure, valueOf] of Object.entries(measures)) {
      await press(page, measure);
      const lines = (await tooltipsOf(page.locator(".cable"))).flatMap((tip) => tip.slice(2));
      const used = ports.filter((port) => valueOf(port) > 0);
      assert.equal(lines.length, new Set(used.map(({ node, peer }) => node + peer)).size);
      for (const [name, value] of lines.map((line) => line.split(": "))) {
        const { node, peer } = ports.find((port) => portName(port, ports) === name);
        const parallel = ports.filter((port) => port.node === node && port.peer === peer);
        assertShows(value, Math.max(...parallel.map(valueOf)));
      }
    }
  }));

test("the heat map and utilisation hover, and zoom together", () =>
  withReport("run.h5", async (page) => {
    const [queues, paused, sent] = ["queue_bytes", "paused_ps", "tx_bytes"].map((name) =>
      column("run.h5", `series/${name}`),
    );
    const heatAt = async (x, y) => {
      const [name, when, queue, held] = await pointAt(page, "#heat", x, y);
      const bin = binNamed(when);
      const cell = bin * ports.length + ports.findIndex((port) => portName(port, ports) === name);
      assertShows(queue, queues[cell]);
      assertShows(held, paused[cell]);
      return { name, bin, queue: queues[cell], held: paused[cell] };
    };
    const cells = [];
    for (const x of [0.25, 0.6, 0.9]) {
      for (const y of [0.1, 0.4, 0.6, 0.9]) cells.push(await heatAt(x, y));
    }
    assert.ok(cells.some(({ queue }) => queue > 0) && cells.some(({ held }) => held > 0));

    await drag(page, "#heat", [0.6, 0.4], [0.9, 0.6]);
    assert.deepEqual(await heatAt(0.003, 0.01), cells[5]);
    assert.deepEqual(await heatAt(0.997, 0.99), cells[10]);

    const [title, all] = await pointAt(page, "#utilisation", 0.005, 0.5);
    assert.match(title, /^NIC to leaf/);
    assert.equal(binNamed(title), cells[5].bin);
    const nics = [...ports.keys()].filter((row) => ports[row].node.startsWith("server"));
    const bits = 8 * sum(nics.map((row) => sent[cells[5].bin * ports.length + row]));
    const rate = sum(nics.map((row) => ports[row].rate_bps));
    assertShows(all, (bits * 1e12) / rate / binStarts[1]);
    const [, shownMean] = /links, mean (.*)/.exec(
      await page.getByText("NIC to leaf:").textContent(),
    );
    assertShows(shownMean, (8e12 * sum(nics.map((row) => ports[row].tx_bytes))) / rate / end);

    await press(page, "Reset zoom");
    assert.deepEqual(await heatAt(0.25, 0.1), cells[0]);
  }));

test("the pause tree leads from the incast to its victim", () => {
  shell("fabricsim run $EXAMPLES/incast-victim.yaml -o victim.h5");
  return withReport("victim.h5", async (page) => {
    const tips = await tooltipsOf(page.locator("#pauses .node"));
    assert.match(tips[0][0], /to server16/);
    assert.deepEqual((await cellsOf(page.locator("#pauses")))[0].slice(1, 3), ["NIC 0", "NIC 17"]);
    const held = rows("victim.h5", "ports", ["node", "peer", "paused_ps"]).filter(
      ({ paused_ps }) => paused_ps > 0,
    );
    assert.equal(tips.length, 1 + held.length);
    for (const { node, peer, paused_ps } of held) {
      const tip = tips.find(([name]) => name.startsWith(`${node} `) && name.endsWith(`${peer})`));
      assertShows(tip[2], paused_ps);
    }
  });
});

test("a user's names stay text, in the page and in saved figures", () => {
  const name = "</script><b>";
  shell(`sed 's|leaf0|${name}|' $EXAMPLES/cabling.csv > cables.csv`);
  write(
    "named.yaml",
    `fabric: {file: cables.csv, format: csv}\njobs: [{name: "${name}", size: 1MiB}]`,
  );
  shell("fabricsim run named.yaml -o '<b>.h5'");
  return withReport("'<b>.h5'", async (page) => {
    assert.equal((await cellsOf(page.locator("#steps")))[0][0], name);
    assert.ok((await page.textContent(".scenario")).includes(name));
    assert.ok((await page.textContent(".subject")).includes("<b>.h5"));
    assert.ok((await tooltipsOf(page.locator("#wiring .node"))).some(([node]) => node === name));
    assert.equal(await page.locator("b, main script").count(), 0);
    const saved = await savedFigures(page);
    assert.ok(saved["steps.svg"].includes(name) && saved["wiring.svg"].includes(name));
    assert.match(saved["heat-map.svg"], /Time \(µs\)/);
  });
});

test("a study has rail beside ToR, and Student's intervals", () => {
  shell("fabricsim sweep job.yaml -o study --vary fabric.wiring=rail,tor --seeds 3");
  const runs = rows("study/study.h5", "runs", ["fabric.wiring", "step_mean_ps"]);
  const [rail, tor] = ["rail", "tor"].map((wiring) =>
    runs.filter((run) => run["fabric.wiring"] === wiring).map((run) => run.step_mean_ps),
  );
  return withReport("study --metric step --baseline fabric.wiring=rail", async (page) => {
    assert.match(await page.textContent("#wiring svg"), /wiring rail.*wiring tor/);

    const [, estimate] = await pointAt(page, "#metrics", 0.8, 0.1);
    const [middle, low, high] = estimate.split(/\(| to /);
    const deviation = Math.sqrt(sum(tor.map((time) => (time - mean(tor)) ** 2)) / 2);
    const reach = (4.302653 * deviation) / Math.sqrt(3); // Student's t for two degrees of freedom.
    assertShows(middle, mean(tor));
    assertShows(low, Math.max(0, mean(tor) - reach));
    assertShows(high, mean(tor) + reach);

    const ratio = Math.exp(mean(tor.map((time, seed) => Math.log(time / rail[seed]))));
    const torRow = (await cellsOf(page.locator("#points")))[1];
    assert.equal(torRow[1], "2:1");
    assertShows(torRow[4], ratio);
    for (const metric of await page.locator("#metrics .choice button").all()) await metric.click();
    await page.locator("#run > .choice button").last().click();
  });
});

test("an unfinished run, a healthy one, several networks and one without causes all open", async () => {
  shell("fabricsim run $EXAMPLES/deadlock.yaml -o stuck.h5", 3);
  await withReport("stuck.h5", async (page) => {
    assert.match(await page.textContent("header"), /deadlock/i);
    assert.ok((await page.locator("#wiring .is_in_deadlock").count()) >= 4);
  });
  shell(`fabricsim run $EXAMPLES/superpod.yaml -o several.h5 --set 'jobs=[]' --set series_cells=9000 \\
         --set 'flows=[{network: management, src: 3, dst: 32, size: 20kB}]'`);
  await withReport("several.h5", async (page) => {
    await press(page, "management");
    assert.match(await page.textContent("#wiring svg"), /33 servers/);
  });
  write("healthy.yaml", "fabric: {servers: 2}\nflows: [{src: 0, dst: 8, size: 1MiB}]");
  shell("fabricsim run healthy.yaml -o healthy.h5");
  await withReport("healthy.h5", async (page) => {
    assert.match(await page.textContent("h1"), /nothing in the run lost notable time/);
  });
  shell("fabricsim run job.yaml -o no-causes.h5 --set record_causes=false");
  await withReport("no-causes.h5", async (page) => {
    assert.match(await page.textContent("#causes"), /no record of causes/);
    assert.equal(await page.locator("#wiring, #utilisation, #heat, #steps, #flows").count(), 5);
  });
});

test("the files of release 0.1.0 open", async () => {
  shell(`cp -r '${ROOT}/tests/tools/stored/0.1.0' . && gunzip -r 0.1.0`);
  await withReport("0.1.0/run.h5", async (page) => {
    assert.match(await page.textContent("#causes"), /Oversubscription/);
    assert.match(await page.textContent("#flows"), /The first transfers/);
  });
  await withReport("0.1.0/run-without-causes.h5", async (page) => {
    assert.match(await page.textContent("#causes"), /no record of causes/);
    assert.match(await page.textContent(".totals"), /2:1/);
  });
  await withReport("0.1.0/study", async (page) => {
    assert.match(await page.textContent("h1"), /^With wiring tor, .* 1\.14 times as long/);
  });
});

test("24,576 GPUs are grouped by pod, in less than 10 MB", () => {
  shell("fabricsim run $EXAMPLES/three-tier-24k.yaml --set jobs.0.servers=8 -o large.h5");
  return withReport("large.h5", async (page) => {
    assert.ok(statSync(path.join(folder, "report.html")).size < 10e6);
    const groups = await tooltipsOf(page.locator("#wiring .node"));
    assert.ok(groups.length <= 4 * 40);
    assert.ok(groups.some(([name]) => name === "leaf32 to leaf63"));
    const cables = (await tooltipsOf(page.locator(".cable"))).map(
      ([title]) => title.split(": ")[1],
    );
    assert.equal(2 * sum(cables.map(amountIn)), column("large.h5", "ports/port").length);
  });
});
