// Draws a training step: where a rank's time goes, and the passes of the pipeline.
import * as Plot from "@observablehq/plot";
import * as d3 from "d3";

import { BLUE, CATEGORIES, FAINT, MUTED, ORANGE, SKY } from "./colours";
import type { Moment, Pass, Run, Training } from "./data";
import { choice, html, note, section, table } from "./elements";
import { type Drawing, arranged, axis, chart, figure, heading, legend, unitAxis } from "./figure";
import { momentKeys, momentMarks, momentsIn } from "./moments";
import { withGestures } from "./pointer";
import { percent, time, timeUnit } from "./units";

const isCommunication = (part: string): boolean => part !== "compute" && part !== "bubble";
const nameOf = (part: string): string => (isCommunication(part) ? `exposed ${part}` : part);

function drawParts(width: number, { parts }: Training): Drawing {
  let end = 0;
  const colours = [BLUE, FAINT, ...CATEGORIES.slice(1)];
  const bars = parts
    .map(({ part, exposed_ps }, at) => ({
      name: nameOf(part),
      colour: colours[at] ?? MUTED,
      from: end,
      to: (end += exposed_ps),
    }))
    .filter(({ from, to }) => to > from);
  const unit = timeUnit(end);
  const plot = chart({
    width,
    height: 90,
    marginTop: 4,
    x: unitAxis("A rank's mean step", unit, { domain: [0, end / unit.size] }),
    y: { axis: null, domain: [0, 1] },
    marks: [Plot.rect(bars, { x1: "from", x2: "to", y1: 0, y2: 1, fill: "colour" })],
  });
  withGestures(plot, {
    describe: (x) => {
      const bar = bars.find(({ to }) => x * unit.size <= to);
      return bar
        ? [bar.name, `${time(bar.to - bar.from)}, ${percent((bar.to - bar.from) / end)}`]
        : [];
    },
  });
  return arranged([[legend(width, bars)], [plot]]);
}

function drawPipeline(width: number, { passes }: Training, all: Moment[]): Drawing {
  const stages = [...new Set(passes.map(([stage]) => stage))];
  const end = d3.max(passes, (pass) => pass[4]) ?? 0;
  const unit = timeUnit(end);
  const moments = momentsIn(all, [0, end]);
  // Forward passes take the upper half of a row, since a stage may run both kinds at once.
  const top = ([stage, , backward]: Pass): number => stages.indexOf(stage) - 0.4 + 0.4 * backward;
  const ticks = d3.range(0, stages.length, Math.ceil(stages.length / 16));
  const plot = chart({
    width,
    height: 60 + Math.min(420, 34 * stages.length),
    x: unitAxis("Time", unit, { domain: [0, end / unit.size] }),
    y: axis("Stage", {
      domain: [stages.length - 0.5, -0.5],
      ticks,
      tickFormat: (at: number) => String(stages[at]),
    }),
    marks: [
      Plot.rect(passes, {
        x1: (pass: Pass) => pass[3],
        x2: (pass: Pass) => pass[4],
        y1: top,
        y2: (pass: Pass) => top(pass) + 0.4,
        fill: ([, , backward]: Pass) => (backward ? ORANGE : SKY),
        fillOpacity: ([, microbatch]: Pass) => (microbatch % 2 === 0 ? 1 : 0.6),
        className: "passes",
      }),
      ...momentMarks(moments),
    ],
    opacity: { type: "identity" },
  });
  withGestures(plot, {
    describe: (x, y) =>
      passes
        .filter(
          ([stage, , , from, to]) =>
            stage === stages[Math.round(y)] && from <= x * unit.size && x * unit.size <= to,
        )
        .map(
          ([stage, microbatch, backward, from, to]) =>
            `Stage ${String(stage)}, microbatch ${String(microbatch)}, ${backward ? "backward" : "forward"}: ${time(to - from)} from ${time(from)}`,
        ),
  });
  const keys = [
    { name: "Forward pass", colour: SKY },
    { name: "Backward pass", colour: ORANGE },
    ...momentKeys(moments),
  ];
  return arranged([
    [heading(width, "The first step, on one rank of each stage")],
    [legend(width, keys)],
    [plot],
  ]);
}

function partsTable({ parts }: Training): HTMLElement {
  const step = d3.sum(parts, (each) => each.exposed_ps);
  const rows = parts.map(({ part, exposed_ps, hidden_ps }) => [
    nameOf(part),
    time(exposed_ps),
    percent(exposed_ps / step),
    isCommunication(part) ? time(hidden_ps) : "–",
  ]);
  return table(["Part", "Time", "Share", "Hidden behind other work"], rows);
}

export function trainingSection({ training: jobs, moments }: Run): HTMLElement | null {
  if (jobs.length === 0) return null;
  const job = choice(
    "Job",
    jobs,
    (each) => each.job,
    () => {
      shown.redraw();
      parts.replaceChildren(partsTable(job.chosen()));
    },
  );
  const draw = (width: number): Drawing => {
    const chosen = job.chosen();
    return arranged([
      [drawParts(width, chosen)],
      chosen.passes.length > 0 ? [drawPipeline(width, chosen, moments)] : [],
    ]);
  };
  const shown = figure("training-step", draw, job.element);
  const parts = html("div", "", partsTable(job.chosen()));
  return section(
    "training",
    "The training step",
    note(
      "The bubble is the time that a rank would be idle even if communication took no time. ",
      "A pass lasts from its first compute to its last, and microbatches alternate in shade. ",
      jobs.some(({ has_all_passes }) => !has_all_passes) && "Some stages or passes are left out.",
    ),
    shown.element,
    parts,
  );
}
