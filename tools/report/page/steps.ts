// Draws the time of each step.
import * as Plot from "@observablehq/plot";

import { BLUE, FAINT, INK } from "./colours";
import type { JobSteps, Run, TimeStats, StepBar } from "./data";
import { choice, html, note, section, table } from "./elements";
import {
  type Drawing,
  type LegendEntry,
  arranged,
  axis,
  chart,
  figure,
  legend,
  unitAxis,
} from "./figure";
import { withGestures } from "./pointer";
import { count, number, time, timeUnit } from "./units";

export const STATS_HEADINGS = ["Mean", "Median", "99th percentile", "Worst"];
export const statsCells = ({ mean, p50, p99, max }: TimeStats): string[] =>
  [mean, p50, p99, max].map(time);

function describeBar(bar: StepBar | undefined): string[] {
  if (!bar) return [];
  const among = bar.steps > 1 ? `, the slowest of ${number(bar.steps)}` : "";
  return [
    `Step ${String(bar.step)}${among}`,
    `Whole step: ${time(bar.step_ps)}`,
    `Communication: ${time(bar.collective_ps)}`,
  ];
}

function drawSteps(width: number, job: JobSteps): Drawing {
  // The axis has at least eight slots, so that a few bars do not fill the page's width.
  const slots = Math.max(job.steps, 8);
  const gap = job.bars.length > 100 ? 0 : 0.1;
  const sides = {
    x1: ({ first, steps }: StepBar) => first - 0.5 + gap * steps,
    x2: ({ first, steps }: StepBar) => first - 0.5 + (1 - gap) * steps,
    y1: 0,
  };
  const ticks = job.steps <= 20 ? job.bars.map(({ step }) => step) : 10;
  const ideal = job.ideal_ps === null ? [] : [job.ideal_ps];
  const plot = chart({
    width,
    height: 250,
    x: axis("Step", { domain: [-0.5, slots - 0.5], ticks, tickFormat: "d" }),
    y: unitAxis("Time", timeUnit(job.step_ps.max), { grid: true, nice: true, zero: true }),
    marks: [
      Plot.rect(job.bars, { ...sides, y2: "step_ps", fill: FAINT }),
      Plot.rect(job.bars, { ...sides, y2: "collective_ps", fill: BLUE, fillOpacity: 0.8 }),
      Plot.ruleY(ideal, { stroke: INK, strokeWidth: 1.5, strokeDasharray: "5 3" }),
      Plot.ruleY([0]),
    ],
  });
  const describe = (x: number): string[] =>
    describeBar(job.bars.find(({ first, steps }) => x + 0.5 < first + steps));
  const keys: LegendEntry[] = [
    { name: `Communication of ${job.job}`, colour: BLUE },
    { name: "Rest of the step", colour: FAINT },
    ...ideal.map((ps): LegendEntry => ({
      name: `Ideal collective, ${time(ps)}`,
      colour: INK,
      shape: "dashes",
    })),
  ];
  return arranged([[legend(width, keys)], [withGestures(plot, { describe })]]);
}

export function stepsSection({ steps: { jobs, jobs_left_out } }: Run): HTMLElement | null {
  if (jobs.length === 0) return null;
  const job = choice(
    "Job",
    jobs,
    (each) => each.job,
    () => {
      shown.redraw();
    },
  );
  const shown = figure("steps", (width) => drawSteps(width, job.chosen()), job.element);
  const rows = jobs.flatMap((each) => [
    [each.job, "Whole step", number(each.steps), ...statsCells(each.step_ps)],
    [each.job, "Communication", number(each.steps), ...statsCells(each.collective_ps)],
  ]);
  return section(
    "steps",
    "Step times",
    note(
      "The steps that finished. ",
      jobs.some(({ steps, bars }) => bars.length < steps) && "A bar is the slowest of several. ",
      jobs_left_out > 0 && `Left out: ${count(jobs_left_out, "more job")}.`,
    ),
    shown.element,
    html("div", "", table(["Job", "Time of", "Steps", ...STATS_HEADINGS], rows)),
  );
}
