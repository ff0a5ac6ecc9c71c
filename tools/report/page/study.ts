// Draws a study: each metric against each varied key, and the table of its points.
import * as Plot from "@observablehq/plot";
import * as d3 from "d3";

import { CATEGORIES, MUTED } from "./colours";
import type { Estimate, MetricName, Point, Study } from "./data";
import { choice, note, section, table } from "./elements";
import { type Drawing, type LegendEntry, PERCENT, WIDTH, arranged, axis, chart } from "./figure";
import { drawing, figure, inRows, legend, unitAxis } from "./figure";
import { pixelOf, withNearest } from "./pointer";
import { type Unit, count, number, percent, shortened, time, timeUnit } from "./units";

interface Metric {
  key: MetricName;
  name: string;
  format: (value: number) => string;
  unitFor: (largest: number) => Unit;
}

const plainUnit = (name: string) => (): Unit => ({ name, size: 1 });
const COMMUNICATION: Metric = {
  key: "collective_ps",
  name: "Communication",
  format: time,
  unitFor: timeUnit,
};
const STEP: Metric = { key: "step_ps", name: "Step time", format: time, unitFor: timeUnit };
const RATIO: Metric = {
  key: "ratio",
  name: "Ratio",
  format: number,
  unitFor: plainUnit("× baseline"),
};
const METRICS: Metric[] = [
  COMMUNICATION,
  STEP,
  RATIO,
  {
    key: "busbw_GBps",
    name: "Bus bandwidth",
    format: (value) => `${number(value)} GB/s`,
    unitFor: plainUnit("GB/s"),
  },
  { key: "pfc_pauses", name: "Pauses", format: number, unitFor: plainUnit("frames per run") },
  { key: "drops", name: "Drops", format: number, unitFor: plainUnit("packets per run") },
  {
    key: "share_leaving_leaf",
    name: "Bytes off the leaf",
    format: percent,
    unitFor: () => PERCENT,
  },
];

export const valuesText = (keys: string[], values: string[]): string =>
  keys.map((key, index) => `${key} ${values[index] ?? ""}`).join(", ");

// The interval is cut off at zero, because no metric can be negative.
const lowEnd = ({ mean, low }: Estimate): number => Math.max(0, low ?? mean);
const highEnd = ({ mean, high }: Estimate): number => high ?? mean;

function estimateText(estimate: Estimate | undefined, { format }: Metric): string {
  if (!estimate) return "–";
  const [mean, low, high] = [estimate.mean, lowEnd(estimate), highEnd(estimate)].map(format);
  return low === high ? (mean ?? "") : `${mean ?? ""} (${low ?? ""} to ${high ?? ""})`;
}

/** A line joins the points that differ in `key` alone, so nothing is averaged over other keys. */
function drawAgainstKey(study: Study, key: number, metric: Metric, width: number): Drawing {
  const values = [...new Set(study.points.map((point) => point.values[key] ?? ""))];
  const others = (point: Point): string => point.values.filter((_, at) => at !== key).join(", ");
  const lines = [...new Set(study.points.map(others))];
  const hasLegend = lines.length <= CATEGORIES.length;
  const keys = lines.map((name, line) => ({
    name,
    colour: hasLegend ? (CATEGORIES[line] ?? MUTED) : MUTED,
    shape: d3.symbolsFill[hasLegend ? line % d3.symbolsFill.length : 0] ?? d3.symbolCircle,
  })) satisfies LegendEntry[];
  const marks = study.points.flatMap((point) => {
    const [estimate, line] = [point.metrics[metric.key], lines.indexOf(others(point))];
    // Lines are shifted slightly sideways, so that equal points do not hide each other.
    const shift = (0.36 * (line - (lines.length - 1) / 2)) / Math.max(lines.length, 4);
    const x = values.indexOf(point.values[key] ?? "") + shift;
    return estimate ? [{ point, estimate, x, y: estimate.mean, ...keys[line], line }] : [];
  });
  type Mark = (typeof marks)[number];
  const largest = d3.max(marks, ({ estimate }) => highEnd(estimate)) ?? 0;
  const unit = metric.unitFor(largest);
  const ticks = d3.range(0, values.length, Math.ceil(values.length / 8));
  const plot = chart({
    width,
    height: 270,
    x: axis(study.keys[key] ?? "", {
      domain: [-0.4, values.length - 0.6],
      ticks,
      tickFormat: (at: number) => shortened(values[at] ?? "", (width - 90) / 7 / ticks.length),
    }),
    y: unitAxis(metric.name, unit, {
      domain: [0, largest / unit.size || 1],
      nice: true,
      grid: true,
    }),
    color: { type: "identity" },
    symbol: { type: "identity" },
    marks: [
      Plot.ruleY([0]),
      Plot.line(marks, {
        x: "x",
        y: "y",
        z: "line",
        stroke: "colour",
        strokeOpacity: 0.55,
        sort: "x",
      }),
      Plot.ruleX(marks, {
        x: "x",
        y1: ({ estimate }: Mark) => lowEnd(estimate),
        y2: ({ estimate }: Mark) => highEnd(estimate),
        stroke: "colour",
        strokeWidth: 2,
      }),
      Plot.dot(marks, {
        x: "x",
        y: "y",
        fill: "colour",
        symbol: "shape",
        r: hasLegend ? 4.5 : 2.5,
      }),
    ],
  });
  withNearest(
    plot,
    marks,
    ({ x, y }) => [pixelOf(plot, "x", x), pixelOf(plot, "y", y / unit.size)],
    ({ point, estimate }) => [
      valuesText(study.keys, point.values),
      `${metric.name}: ${estimateText(estimate, metric)}`,
      `Over ${count(point.completed, "seed")}`,
    ],
  );
  const gap = drawing(width, 20);
  return arranged([[plot], hasLegend && lines.length > 1 ? [legend(width, keys)] : [], [gap]]);
}

function drawMetric(study: Study, metric: Metric): Drawing {
  const width = study.keys.length === 1 ? WIDTH : WIDTH / 2;
  return arranged(
    inRows(
      study.keys.map((_, key) => drawAgainstKey(study, key, metric, width)),
      2,
    ),
  );
}

export function metricsSection(study: Study): HTMLElement | null {
  const metrics = METRICS.filter(({ key }) => study.points.some((point) => point.metrics[key]));
  if (study.keys.length === 0 || metrics.length === 0) return null;
  const first = Math.max(
    0,
    metrics.findIndex(({ key }) => key === study.metric),
  );
  const redraw = (): void => {
    shown.redraw();
  };
  const metric = choice("Metric", metrics, ({ name }) => name, redraw, first);
  const shown = figure("metrics", () => drawMetric(study, metric.chosen()), metric.element);
  return section(
    "metrics",
    "What each key does",
    note(
      "Means over the seeds that finished, with 95% confidence intervals from three seeds on. ",
      "A line joins points that differ in one key alone.",
    ),
    shown.element,
  );
}

export function pointsSection(study: Study): HTMLElement {
  const compared = study.metric === "step_ps" ? STEP : COMMUNICATION;
  const rows = study.points.map((point) => [
    ...point.values,
    point.cabled,
    `${number(point.completed)}/${number(point.runs)}`,
    estimateText(point.metrics[compared.key], compared),
    estimateText(point.metrics.ratio, RATIO),
    point.verdict + (point.failure && `; failed: ${shortened(point.failure, 200)}`),
    point.unequal.join(", "),
  ]);
  const headings = [
    "Cabled",
    "Runs",
    `${compared.name} (95%)`,
    "× baseline (95%)",
    "Verdict",
    "Unequal in",
  ];
  return section(
    "points",
    "All points",
    note(
      `${study.title}. Ratios pair the runs by seed. The last column says where a point's `,
      "hardware or traffic differs from its baseline's.",
    ),
    table([...study.keys, ...headings], rows),
  );
}
