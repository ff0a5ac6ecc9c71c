// A temporary folder in which tests run `fabricsim`, and read its files back with h5dump.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { fileURLToPath } from "node:url";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
export const folder = mkdtempSync(path.join(tmpdir(), "fabricsim-report-"));
process.on("exit", () => rmSync(folder, { recursive: true }));

export const read = (name) => readFileSync(path.join(folder, name), "utf8");
export const write = (name, text) => writeFileSync(path.join(folder, name), text);

/** Runs a line of shell, with the examples' folder in $EXAMPLES, and checks its status. */
export function shell(line, status = 0) {
  const env = { ...process.env, EXAMPLES: path.join(ROOT, "scenarios/examples") };
  const options = { cwd: folder, env, encoding: "utf8", maxBuffer: 1 << 28 };
  const finished = spawnSync("sh", ["-ec", line], options);
  assert.equal(finished.status, status, `${line}\n${finished.stderr}`);
  return finished;
}

export function assertRefused(line, message, status = 2) {
  const { stdout, stderr } = shell(line, status);
  assert.match(stderr, message);
  assert.equal(stderr.split("\n").length, 2, stderr);
  assert.equal(stdout, "");
}

function dumped(file, option) {
  const { stdout } = shell(`h5dump --noindex --width=0 ${option} '${file}'`);
  const cells = /DATA {\n(.*?)\n *}\n/s.exec(stdout)[1].match(/"[^"]*"|[^\s,]+/g) ?? [];
  return cells.map((cell) =>
    cell.startsWith('"') ? cell.slice(1, -1).replaceAll("\\000", "") : Number(cell),
  );
}

export const attribute = (file, name) => dumped(file, `--attribute=/${name}`)[0];
/** A matrix comes flattened, by rows. */
export const column = (file, name) => dumped(file, `--dataset=/${name}`);

export function rows(file, table, names) {
  const columns = names.map((name) => column(file, `${table}/${name}`));
  return columns[0].map((_, row) =>
    Object.fromEntries(names.map((name, at) => [name, columns[at][row]])),
  );
}

/** Names a row of /ports as the manual says, in a fabric of two tiers. */
export function portName({ node, port, peer, nic }, ports) {
  if (node.startsWith("server")) return `${node} NIC ${nic} (to ${peer})`;
  if (peer.startsWith("server")) return `${node} port ${port} (to ${peer} NIC ${nic})`;
  if (node.startsWith("spine")) return `${node} port ${port} (to ${peer})`;
  const first = ports.find((each) => each.node === node && each.peer.startsWith("spine"));
  return `${node} uplink ${port - first.port} (to ${peer})`;
}
export const sum = (values) => values.reduce((total, value) => total + value, 0);
export const mean = (values) => sum(values) / values.length;

/** The first on the PATH that has h5py. Debian's packages serve only Debian's. */
export function python() {
  const found = process.env.PATH.split(path.delimiter)
    .map((place) => path.join(place, "python3"))
    .find((program) => spawnSync(program, ["-c", "import h5py"]).status === 0);
  assert.ok(found, "no python3 on the PATH has h5py; see tools/install-packages");
  return found;
}

/** Two shuffled rings on a thin fabric, which pauses. */
export const CONGESTED = `
fabric: {wiring: tor, servers: 8, gpus_per_server: 2, leaf_downlinks: 4, oversubscription: 2}
switch: {pfc: {xoff: 20KiB}}
series_cells: 4000
sample_rows: 8192
jobs: [{name: train, group: same-rank, size: 1MiB, steps: 3, compute: 100us, jitter: 20us,
        rank_order: shuffled}]
`;
