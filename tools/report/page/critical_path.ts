// Draws the critical path: the chain of transfers that set a step's time.
import * as Plot from "@observablehq/plot";
import * as d3 from "d3";

import { MUTED, causeStyle } from "./colours";
import type { Leg, Moment, StepDetail } from "./data";
import { note, section } from "./elements";
import { type Drawing, arranged, axis, chart, figure, legend, unitAxis } from "./figure";
import { momentKeys, momentMarks, momentsIn } from "./moments";
import { withGestures } from "./pointer";
import { bytes, count, number, time, timeUnit } from "./units";

const UNDELAYED = "#b4bec9";

export const shownStep = ({ job, step }: StepDetail): string =>
  `step ${String(step)} of job ${job}`;

function describeLeg(leg: Leg | undefined): string[] {
  if (!leg) return [];
  const [src, dst] = [String(leg.src), String(leg.dst)];
  const cause = leg.cause
    ? `: ${causeStyle(leg.cause).name}${leg.where && ` at ${leg.where}`}`
    : "";
  return [
    leg.what === "straggler"
      ? `Late compute on GPU ${src}`
      : `NIC ${src} to NIC ${dst}: ${leg.what}, ${bytes(leg.bytes)}`,
    `Took ${time(leg.finish_ps - leg.start_ps)}, from ${time(leg.start_ps)}`,
    `Lost ${time(leg.lost_ps)}${cause}`,
  ];
}

function drawPath(width: number, legs: Leg[], all: Moment[]): Drawing {
  const end = d3.max(legs, (leg) => leg.finish_ps) ?? 0;
  const unit = timeUnit(end);
  const moments = momentsIn(all, [legs[0]?.start_ps ?? 0, end]);
  const gap = legs.length > 80 ? 0 : 0.08;
  const rows = {
    y1: (_: Leg, row: number) => row + 0.5 + gap,
    y2: (_: Leg, row: number) => row + 1.5 - gap,
    x2: "finish_ps",
  };
  const plot = chart({
    width,
    height: 60 + Math.min(300, 28 * legs.length),
    x: unitAxis("Time", unit),
    y: axis("Leg", {
      domain: [legs.length + 0.5, 0.5],
      ticks: legs.length > 10 ? 6 : d3.range(1, legs.length + 1),
      tickFormat: "d",
    }),
    marks: [
      Plot.gridX({ stroke: MUTED }),
      // The outline keeps a leg visible that is smaller than a pixel.
      Plot.rect(legs, {
        ...rows,
        x1: "start_ps",
        fill: UNDELAYED,
        stroke: gap === 0 ? MUTED : "none",
      }),
      Plot.rect(legs, {
        ...rows,
        x1: (leg: Leg) => Math.max(leg.start_ps, leg.finish_ps - leg.lost_ps),
        fill: (leg: Leg) => causeStyle(leg.cause).colour,
      }),
      ...momentMarks(moments),
    ],
  });
  withGestures(plot, { describe: (_, y) => describeLeg(legs[Math.round(y) - 1]) });
  const kinds = [...new Set(legs.map(({ cause }) => cause))].filter(Boolean).map(causeStyle);
  const keys = kinds.map(({ name, colour }) => ({ name: `Lost: ${name}`, colour }));
  return arranged([
    [legend(width, [{ name: "Time needed", colour: UNDELAYED }, ...keys, ...momentKeys(moments)])],
    [plot],
  ]);
}

export function criticalPathSection(detail: StepDetail, moments: Moment[]): HTMLElement | null {
  const { critical_path: legs, critical_path_length: length } = detail;
  if (legs.length === 0) return null;
  return section(
    "path",
    "Critical path",
    note(
      `What set the time of ${shownStep(detail)}: ${count(length, "leg")}, in order. `,
      "All of a leg's loss is drawn at its end, in the colour of one cause. ",
      legs.length < length && `The first ${number(legs.length)} are drawn.`,
    ),
    figure("critical-path", (width) => drawPath(width, legs, moments)).element,
  );
}
