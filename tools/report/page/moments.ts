// Marks failures, repairs and the starts of steps on a time axis.
import * as Plot from "@observablehq/plot";

import { GREEN, MUTED, VERMILION } from "./colours";
import type { Moment } from "./data";
import type { LegendEntry } from "./figure";
import type { Range } from "./pointer";
import { time } from "./units";

const STYLES = {
  failure: { name: "Failure", colour: VERMILION, shape: "line" },
  repair: { name: "Repair", colour: GREEN, shape: "line" },
  step: { name: "Start of a step", colour: MUTED, shape: "dots" },
} satisfies Record<Moment["kind"], LegendEntry>;

export const momentsIn = (moments: Moment[], [from, to]: Range): Moment[] =>
  moments.filter(({ at_ps }) => at_ps >= from && at_ps <= to);

export function momentMarks(moments: Moment[]): Plot.Markish[] {
  return Object.entries(STYLES).map(([kind, { colour, shape }]) =>
    Plot.ruleX(
      moments.filter((moment) => moment.kind === kind),
      {
        x: "at_ps",
        stroke: colour,
        strokeWidth: shape === "line" ? 2 : 1,
        strokeDasharray: shape === "line" ? "none" : "2 3",
        className: `moment-${kind}`,
      },
    ),
  );
}

export const momentKeys = (moments: Moment[]): LegendEntry[] =>
  Object.entries(STYLES).flatMap(([kind, style]) =>
    moments.some((moment) => moment.kind === kind) ? style : [],
  );

/** Returns a line for each moment within a range, for a tooltip. */
export const describeMoments = (moments: Moment[], range: Range): string[] =>
  momentsIn(moments, range).map(({ at_ps, text }) => `At ${time(at_ps)}: ${text}`);
