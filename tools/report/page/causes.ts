// Draws the section "Where the time went": the causes, their evidence, and what to try.
import * as Plot from "@observablehq/plot";
import * as d3 from "d3";

import { FAINT, causeStyle } from "./colours";
import type { Cause, Explanation } from "./data";
import { html, note, section, table } from "./elements";
import { type Drawing, arranged, chart, figure, legend, unitAxis } from "./figure";
import { withGestures } from "./pointer";
import { count, number, percent, time, timeUnit } from "./units";

function drawSplit(width: number, ideal_ps: number, causes: Cause[], jobs: number): Drawing {
  let end = 0;
  const parts = [
    { name: "Ideal", colour: FAINT, ps: ideal_ps },
    ...causes.map(({ kind, lost_ps }) => ({ ...causeStyle(kind), ps: lost_ps })),
  ].map((part) => ({ ...part, from: end, to: (end += part.ps) }));
  const unit = timeUnit(end);
  const plot = chart({
    width,
    height: 100,
    marginLeft: 8,
    marginTop: 4,
    x: unitAxis(jobs > 1 ? "Time, summed over the jobs" : "Time", unit, {
      domain: [0, end / unit.size],
    }),
    y: { axis: null, domain: [0, 1] },
    marks: [
      Plot.rect(parts, { x1: "from", x2: "to", y1: 0, y2: 1, fill: "colour", stroke: "white" }),
    ],
  });
  withGestures(plot, {
    describe: (x) => {
      const part = parts.find(({ to }) => x * unit.size <= to);
      return part ? [part.name, `${time(part.ps)}, ${percent(part.ps / end)} of ${time(end)}`] : [];
    },
  });
  const keys = parts.map(({ name, colour, ps }) => ({ name: `${name}, ${time(ps)}`, colour }));
  return arranged([[legend(width, keys, 8)], [plot]]);
}

function causeCard(cause: Cause, allLost: number): HTMLElement {
  const { name, colour } = causeStyle(cause.kind);
  const share = allLost > 0 ? `, ${percent(cause.lost_ps / allLost)} of the loss` : "";
  const card = html(
    "article",
    "cause",
    html(
      "h3",
      "",
      cause.kind === "unexplained" ? name : `${name} at ${cause.where}`,
      html("span", "lost", time(cause.lost_ps) + share),
    ),
    html("p", "", cause.evidence),
    cause.elsewhere.length > 0 &&
      note(
        `${time(cause.lost_there_ps)} was lost there. Next worst: ${cause.elsewhere.join("; ")}.`,
      ),
    ...cause.suggestions.map(({ what, command }) =>
      html("p", "try", html("strong", "", "Try: "), `${what} `, html("code", "", command)),
    ),
  );
  card.style.borderLeftColor = colour;
  return card;
}

function jobsTable({ jobs, jobs_length, training_steps }: Explanation): HTMLElement {
  const projection = `GPU-hours lost in ${count(training_steps, "step")}`;
  const rows = jobs.map((job) => [
    job.name,
    job.gpus > 0 ? number(job.gpus) : "–",
    number(job.steps),
    job.ideal_ps ? time(job.ideal_ps) : "–",
    time(job.actual_ps),
    job.lost_gpu_hours === null ? "–" : number(job.lost_gpu_hours),
  ]);
  return html(
    "div",
    "",
    table(["Job", "GPUs", "Steps", "Ideal", "Actual", projection], rows),
    jobs_length > jobs.length && note(`Left out: ${count(jobs_length - jobs.length, "more job")}.`),
  );
}

export function causesSection(explanation: Explanation): HTMLElement {
  const { jobs, jobs_length } = explanation;
  const [causes, ideal] = [explanation.causes ?? [], explanation.ideal_ps ?? 0];
  const allLost = d3.sum(causes, (cause) => cause.lost_ps);
  const none = explanation.causes
    ? "No cause cost any time."
    : "The file holds no record of causes.";
  return section(
    "causes",
    "Where the time went",
    causes.length === 0 && note(none),
    allLost > 0 &&
      ideal > 0 &&
      figure("causes", (width) => drawSplit(width, ideal, causes, jobs_length)).element,
    ...causes.map((cause) => causeCard(cause, allLost)),
    jobs.length > 0 && jobsTable(explanation),
  );
}
