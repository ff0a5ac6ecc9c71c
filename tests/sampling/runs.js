// Runs a drawn scenario in one mode, and reads what the comparison needs from the program's output.
import { execFile } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { promisify } from "node:util";

import { drawPair } from "./draw.js";

const PROGRAM = process.env.FABRICSIM ?? "fabricsim";
const TRAFFIC_STUCK = 3;
// Each job gets as many steps as move this much through an average NIC.
const BYTES_PER_NIC = 1.5 * 2 ** 30;

export async function fabricsim(...words) {
  try {
    return (await promisify(execFile)(PROGRAM, words, { maxBuffer: Infinity })).stdout;
  } catch (error) {
    if (error.code === TRAFFIC_STUCK) return error.stdout;
    throw error;
  }
}

// Writes the two scenarios of a seed into `folder`, and returns their paths.
export async function writePair(seed, folder) {
  const { scenarios, files } = drawPair(seed);
  const paths = scenarios.map((_, design) => `${folder}/${seed}/${design}.yaml`);
  mkdirSync(`${folder}/${seed}`, { recursive: true });
  for (const [name, text] of Object.entries(files)) {
    writeFileSync(`${folder}/${seed}/${name}`, text);
  }
  writeFileSync(paths[0], JSON.stringify(scenarios[0]));
  const preview = JSON.parse(await fabricsim("run", paths[0], "--dry-run", "--json"));
  for (const [design, scenario] of scenarios.entries()) {
    for (const [index, job] of scenario.jobs.entries()) {
      if (job.pattern) continue;
      const { nic_bytes, servers } = preview.jobs[index];
      const perNic = nic_bytes / servers.length / scenario.fabric.gpus_per_server;
      job.steps = Math.min(Math.max(Math.round(BYTES_PER_NIC / perNic), 3), 400);
    }
    writeFileSync(paths[design], JSON.stringify(scenario));
  }
  return paths;
}

async function portBytes(file) {
  const [header, ...rows] = (await fabricsim("export", file, "--table", "ports"))
    .trim()
    .split(/\r?\n/)
    .map((line) => line.split(","));
  return rows.map((row) => Number(row[header.indexOf("tx_bytes")]));
}

// An exact run is kept beside its scenario, and is not made again.
export async function measure(path, mode) {
  const kept = `${path}.${mode}.json`;
  if (mode === "exact" && existsSync(kept)) return JSON.parse(readFileSync(kept, "utf8"));
  const file = `${path}.${mode}.h5`;
  const choice = mode === "exact" ? [] : ["--set", `mode=${mode}`];
  const words = ["run", path, ...choice, "--no-alone", "--json", "-o", file];
  const summary = JSON.parse(await fabricsim(...words));
  const { causes, headline } = JSON.parse(await fabricsim("explain", file, "--json"));
  const run = {
    ...summary,
    ports: await portBytes(file),
    isHealthy: headline.includes("nothing in the run lost notable time"),
    causes: causes.map(({ kind, lost_ps }) => ({ kind, lost_ps })),
  };
  rmSync(file);
  writeFileSync(kept, JSON.stringify(run));
  return run;
}

// Calls `work` on each item, on `width` at a time, and returns the results in the items' order.
export async function inParallel(items, width, work) {
  const results = [];
  const waiting = items.entries();
  const worker = async () => {
    for (const [index, item] of waiting) results[index] = await work(item);
  };
  await Promise.all(Array.from({ length: width }, worker));
  return results;
}
