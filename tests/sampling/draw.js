// Draws the scenarios on which the sampled mode is compared with the exact one. A seed gives one
// workload on two designs. Each moves about the same number of bytes, in steps that repeat.

const MiB = 2 ** 20;

// Returns functions that draw from a stream fixed by the seed (the mulberry32 generator).
function randomDraws(seed) {
  let state = Math.imul(seed, 0x9e3779b1);
  const uniform = () => {
    state = (state + 0x6d2b79f5) | 0;
    let bits = Math.imul(state ^ (state >>> 15), state | 1);
    bits ^= bits + Math.imul(bits ^ (bits >>> 7), bits | 61);
    return ((bits ^ (bits >>> 14)) >>> 0) / 2 ** 32;
  };
  return {
    uniform,
    chance: (share) => uniform() < share,
    oneOf: (...choices) => choices[Math.floor(uniform() * choices.length)],
  };
}

function drawDesign({ chance, oneOf }) {
  const wiring = oneOf("tor", "tor", "tor", "rail", "rail", "rail-only");
  const fabric = { wiring, leaf_downlinks: wiring === "tor" ? oneOf(4, 8) : 4 };
  if (wiring === "rail-only") fabric.rail_spines = true;
  fabric.leaf_uplinks = oneOf(2, 2, fabric.leaf_downlinks / 2, 4);
  if (wiring !== "rail-only") {
    Object.assign(fabric, oneOf({}, {}, {}, {}, { planes: 2 }, { leaves_per_pod: 2 }));
  }
  const routing = oneOf("ecmp", "ecmp", "ecmp", "static", "destination", "adaptive", "spray");
  return { fabric, routing: chance(0.06) ? "flowlet" : routing };
}

function drawTransport({ chance, oneOf }) {
  const network = oneOf("roce", "roce", "roce", "infiniband");
  const transport = { queue_pairs: oneOf(1, 1, 2, 4) };
  if (network === "infiniband") return { network, transport, switch: {} };
  if (chance(0.4)) {
    transport.congestion_control = oneOf("dcqcn", "dcqcn", "dcqcn-paper", "hpcc", "nscc");
  }
  if (chance(0.1)) {
    return {
      network,
      transport: { ...transport, recovery: "selective" },
      switch: { flow_control: "none" },
    };
  }
  return { network, transport, switch: oneOf({}, {}, { pfc: { xoff: "60KiB", xon: "50KiB" } }) };
}

function drawCollective({ oneOf }) {
  return {
    ...oneOf(
      { collective: "allreduce" },
      { collective: "allreduce", algorithm: "ring" },
      { collective: "allreduce", algorithm: oneOf("tree", "halving-doubling", "hierarchical") },
      { collective: oneOf("allgather", "reducescatter") },
      { collective: "alltoall", skew: oneOf(0, 0, 0.8) },
      { collective: "alltoall" },
      { collective: oneOf("broadcast", "sendrecv", "reduce") },
    ),
    group: oneOf("all", "same-rank", "same-rank"),
    size: `${oneOf(4, 16, 32, 64, 128, 256)}MiB`,
    compute: `${oneOf(0, 200, 1000, 3000)}us`,
  };
}

function drawModel({ oneOf }, servers, gpus) {
  const parallel = oneOf(
    { tensor: gpus },
    { tensor: gpus, pipeline: 2, sequence: true, sharded_optimizer: true },
    { tensor: 2, pipeline: servers, sharded_optimizer: true },
    { tensor: 2 * gpus, pipeline: 2 },
    { context: 2, pipeline: 2, virtual_stages: 2 },
    { sharded_weights: true },
    { expert: 2 * gpus, sharded_optimizer: true },
    { expert: 2 * gpus, pipeline: 2, sharded_optimizer: true },
  );
  const experts = parallel.expert ? { experts: parallel.expert, top_k: 2 } : {};
  return {
    model: { layers: 8, hidden: oneOf(512, 1024), sequence: oneOf(1024, 2048), ...experts },
    parallel,
    microbatches: oneOf(4, 8),
    teraflops: oneOf(200, 400, 800),
    ...(parallel.expert ? { expert_traffic: oneOf("alltoall", "deepep") } : {}),
  };
}

// A halo exchange in GOAL: each rank computes, and then swaps a message with two others.
function haloTrace({ oneOf }, ranks) {
  const stride = oneOf(3, 5, ranks / 2 - 1);
  const bytes = oneOf(2, 4, 16) * MiB;
  const compute = oneOf(20_000, 200_000);
  const lines = [`num_ranks ${ranks}`];
  for (let rank = 0; rank < ranks; rank++) {
    lines.push(`rank ${rank} {`);
    for (let turn = 0; turn < 4; turn++) {
      lines.push(`c${turn}: calc ${compute}`);
      for (const [side, distance] of [stride, ranks - stride].entries()) {
        const name = `${turn}_${side}`;
        lines.push(
          `s${name}: send ${bytes}b to ${(rank + distance) % ranks} tag ${side}`,
          `r${name}: recv ${bytes}b from ${(rank + ranks - distance) % ranks} tag ${side}`,
          `s${name} requires c${turn}`,
          `r${name} requires c${turn}`,
          ...(turn > 0 ? [`c${turn} requires r${turn - 1}_${side}`] : []),
        );
      }
    }
    lines.push("}");
  }
  return lines.join("\n") + "\n";
}

function drawPattern({ oneOf }) {
  return oneOf(
    { pattern: "permutation", size: "768MiB" },
    { pattern: "permutation", size: "32MiB", rounds: 24, interval: "6ms" },
    { pattern: "incast", size: "16MiB", rounds: 40, interval: "15ms" },
    { pattern: "poisson", size: "4MiB", load: "15%", duration: "100ms" },
  );
}

// `files` gets the text of a trace, by its name.
function drawJob(draws, servers, gpus, files) {
  const { chance, oneOf } = draws;
  const job = { servers, rank_order: oneOf("topology", "shuffled", "shuffled") };
  const kind = oneOf("collective", "collective", "collective", "model", "model", "trace", "flows");
  if (kind === "flows") return { ...job, ...drawPattern(draws) };
  if (kind === "trace") {
    job.file = `halo${Object.keys(files).length}.goal`;
    job.format = "goal";
    files[job.file] = haloTrace(draws, servers * gpus);
  } else {
    Object.assign(job, kind === "model" ? drawModel(draws, servers, gpus) : drawCollective(draws));
  }
  job.jitter = `${oneOf(0, 20, 100, 100, 500)}us`;
  if (chance(0.2)) job.straggler = { rank: 3, ...oneOf({ delay: "700us" }, { factor: 1.4 }) };
  return job;
}

function drawFailure({ oneOf, uniform }) {
  const at = Math.round(1000 + 15_000 * uniform());
  return {
    spine: 0,
    ...oneOf(
      { at: "0us" },
      { at: `${at}us` },
      { at: `${at}us`, repair_at: `${at + 10_000}us` },
      { at: `${oneOf(0, at)}us`, rate: "100Gbps" },
      { at: "0us", loss: 0.00001 },
    ),
  };
}

// Returns two scenarios without their numbers of steps, and the files that they name.
export function drawPair(seed) {
  const draws = randomDraws(seed);
  const { chance, oneOf } = draws;
  const gpus = oneOf(2, 4, 4);
  const files = {};
  const jobs = chance(0.25)
    ? [0, 1].map(() => ({ ...drawJob(draws, 4, gpus, files), placement: "random" }))
    : [drawJob(draws, 8, gpus, files)];
  const { network, ...settings } = drawTransport(draws);
  const common = {
    seed,
    profile: [network, oneOf("h100", "h100", "a100", "b200", "ideal")],
    ...settings,
    jobs,
    ...(chance(0.08) ? { flows: [{ src: 0, dst: 7 * gpus, size: "1GiB" }] } : {}),
    ...(chance(0.2) ? { failures: [drawFailure(draws)] } : {}),
  };
  const scenarios = [drawDesign(draws), drawDesign(draws)].map(({ fabric, routing }) => ({
    ...structuredClone(common),
    fabric: { servers: 8, gpus_per_server: gpus, ...fabric },
    routing,
  }));
  return { scenarios, files };
}
