// Draws the distribution of the times that flows and single transfers took.
import * as Plot from "@observablehq/plot";
import * as d3 from "d3";

import { CATEGORIES, MUTED } from "./colours";
import type { Durations, Run } from "./data";
import { note, section, table } from "./elements";
import {
  type Drawing,
  type LegendEntry,
  PERCENT,
  arranged,
  chart,
  chartsAcross,
  figure,
  heading,
  inRows,
  legend,
  unitAxis,
} from "./figure";
import { pixelOf, withNearest } from "./pointer";
import { STATS_HEADINGS, statsCells } from "./steps";
import { count, number, percent, time, timeUnit } from "./units";

interface Source {
  noun: "flow" | "transfer";
  title: string;
  durations: Durations;
}

function drawCurves(
  { noun, title, durations }: Source,
  width: number,
  keys: LegendEntry[],
): Drawing {
  const longest = d3.max(durations.jobs, ({ spread_ps }) => spread_ps.max) ?? 0;
  const shortest = d3.min(durations.jobs, ({ curve }) => curve[0]?.[0]) ?? 0;
  const unit = timeUnit(longest);
  const isWide = shortest > 0 && longest > 100 * shortest;
  const margin = 0.05 * (longest - shortest || longest);
  const [from, to] = isWide
    ? [shortest / 1.2, longest * 1.2]
    : [Math.max(0, shortest - margin), longest + margin];
  const curves = durations.jobs.map(({ job, count: all, curve }) => ({
    colour: keys.find(({ name }) => name === job)?.colour ?? MUTED,
    corners: curve.map(([ps, done]) => ({ job, ps, done, all, share: done / all })),
  }));
  const plot = chart({
    width,
    height: 250,
    x: unitAxis(`Time of a ${noun}`, unit, {
      type: isWide ? "log" : "linear",
      domain: [from / unit.size, to / unit.size],
      ticks: 6,
      ...(isWide && { tickFormat: ",~g" }),
    }),
    y: unitAxis("Done by then", PERCENT, { domain: [0, 100], ticks: 5, grid: true }),
    marks: [
      Plot.ruleY([0]),
      ...curves.map(({ colour, corners }) =>
        Plot.line([{ ps: corners[0]?.ps, share: 0 }, ...corners, { ps: to, share: 1 }], {
          x: "ps",
          y: "share",
          curve: "step-after",
          stroke: colour,
          strokeWidth: 2,
        }),
      ),
    ],
  });
  withNearest(
    plot,
    curves.flatMap(({ corners }) => corners),
    ({ ps, share }) => [pixelOf(plot, "x", ps / unit.size), pixelOf(plot, "y", 100 * share)],
    ({ job, ps, done, all, share }) => [
      job,
      `${number(done)} of ${count(all, noun)} (${percent(share, 6)}) took ${time(ps)} or less`,
    ],
  );
  return arranged([[heading(width, title)], [plot]]);
}

function transfersNote(transfers: Run["transfers"]): string {
  if (!transfers) return "This file has no single transfers, as it recorded no causes. ";
  const lead = "A transfer is one message, until it has arrived";
  if (transfers.share === null) return `${lead}; the file keeps each server's first. `;
  if (transfers.share === 1) return `${lead}. `;
  return `${lead}; the file keeps an even sample of ${percent(transfers.share, 2)}. `;
}

export function flowTimesSection({ flows, transfers }: Run): HTMLElement {
  const candidates = [
    { noun: "flow", title: "Flows", durations: flows },
    transfers && {
      noun: "transfer",
      title: transfers.share === null ? "The first transfers" : "Transfers",
      durations: transfers,
    },
  ] satisfies (Source | null)[];
  const sources = candidates.flatMap((source) => (source?.durations.jobs.length ? [source] : []));
  const title = "Flow times";
  if (sources.length === 0) return section("flows", title, note("No flow finished."));

  const names = new Set(sources.flatMap(({ durations }) => durations.jobs.map(({ job }) => job)));
  const keys = [...names].map((name, index): LegendEntry => ({
    name,
    colour: CATEGORIES[index] ?? MUTED,
    shape: "line",
  }));
  const draw = (width: number): Drawing => {
    const across = Math.min(sources.length, chartsAcross(width));
    const charts = sources.map((source) => drawCurves(source, width / across, keys));
    return arranged([[legend(width, keys)], ...inRows(charts, across)]);
  };
  const rows = sources.flatMap(({ noun, durations }) =>
    durations.jobs.map((each) => [
      each.job,
      count(each.count, noun),
      ...statsCells(each.spread_ps),
    ]),
  );
  return section(
    "flows",
    title,
    note(
      "A collective's flow is a connection, and lasts over all steps. ",
      transfersNote(transfers),
      ...sources.flatMap(({ noun, durations: { unfinished, jobs_left_out } }) => [
        unfinished > 0 && `Left out: ${count(unfinished, noun)} that did not finish. `,
        jobs_left_out > 0 && `Left out: the ${noun}s of ${count(jobs_left_out, "more job")}. `,
      ]),
    ),
    figure("flow-times", draw).element,
    table(["Job", "Finished", ...STATS_HEADINGS], rows),
  );
}
