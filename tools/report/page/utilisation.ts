// Draws the utilisation over time, and its mean, for each kind of link.
import * as Plot from "@observablehq/plot";

import { BLUE, INK, PALE_ORANGE } from "./colours";
import type { LinkKind, LinkUse, Run } from "./data";
import { html, note, section, table } from "./elements";
import {
  type Drawing,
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
import { describeMoments, momentKeys, momentMarks, momentsIn } from "./moments";
import { withGestures } from "./pointer";
import { type TimeWindow, binAt, binText } from "./time_window";
import { count, percent, time } from "./units";

function drawKind(width: number, kind: LinkKind, run: Run, timeWindow: TimeWindow): Drawing {
  const edges = run.utilisation.edges_ps;
  const bins = timeWindow.binsOf(edges);
  const [from, to] = timeWindow.range;
  // A step curve holds each value until the next corner, so the last bin needs a closing corner.
  const corners = bins.map((bin) => ({ bin, at: Math.max(from, edges[bin] ?? 0) }));
  corners.push({ bin: bins.at(-1) ?? 0, at: to });
  const steps = (values: number[]): Plot.AreaYOptions => ({
    x: "at",
    y: ({ bin }: { bin: number }) => values[bin],
    curve: "step-after",
  });
  const plot = chart({
    width,
    height: 180,
    x: unitAxis("Time", timeWindow.unit, { domain: timeWindow.domain, ticks: 6 }),
    y: unitAxis("Utilisation", PERCENT, { domain: [0, 100], ticks: 4, grid: true }),
    marks: [
      Plot.areaY(corners, { ...steps(kind.busiest), fill: PALE_ORANGE }),
      Plot.areaY(corners, { ...steps(kind.all), fill: BLUE }),
      Plot.ruleY([kind.mean], { stroke: INK, strokeWidth: 1.5, strokeDasharray: "5 3" }),
      Plot.ruleY([0]),
      ...momentMarks(momentsIn(run.moments, timeWindow.range)),
    ],
  });
  withGestures(plot, {
    describe: (x) => {
      const bin = binAt(edges, x * timeWindow.unit.size);
      return [
        `${kind.name}, ${binText(edges, bin)}`,
        `All links: ${percent(kind.all[bin] ?? 0)}`,
        `Busiest link: ${percent(kind.busiest[bin] ?? 0)}`,
        ...describeMoments(run.moments, [edges[bin] ?? 0, edges[bin + 1] ?? 0]),
      ];
    },
    zoom: (box) => {
      timeWindow.zoom(edges, box?.x);
    },
  });
  const title = `${kind.name}: ${count(kind.links, "link")}, mean ${percent(kind.mean)}`;
  return arranged([[heading(width, title)], [plot]]);
}

function peaksTable(uses: LinkUse[], kinds: LinkKind[]): HTMLElement {
  const windows = [...new Set(uses.flatMap(({ peaks }) => peaks.map((peak) => peak.window_ps)))];
  windows.sort((a, b) => a - b);
  const cell = ({ peaks }: LinkUse, window: number): string => {
    const peak = peaks.find(({ window_ps }) => window_ps === window);
    if (!peak) return "–";
    const one = peak.one_link === null ? "" : ` (${percent(peak.one_link)})`;
    return percent(peak.all_links) + one;
  };
  const meansDiffer = uses.some(({ links, mean }) =>
    kinds.some((kind) => kind.name === links && percent(kind.mean) !== percent(mean)),
  );
  return html(
    "div",
    "",
    html("h3", "", "The shorter the window, the higher the peak"),
    note(
      "All links of a kind together, and in brackets the busiest one. ",
      meansDiffer &&
        "These means leave out the time before a network's first traffic and after its last.",
    ),
    table(
      ["Links", "Mean", ...windows.map((window) => `Peak over ${time(window)}`)],
      uses.map((use) => [use.links, percent(use.mean), ...windows.map((each) => cell(use, each))]),
    ),
  );
}

export function utilisationSection(run: Run, timeWindow: TimeWindow): HTMLElement {
  const { edges_ps: edges, kinds } = run.utilisation;
  const used = kinds.filter(({ mean }) => mean > 0);
  const idle = kinds.filter(({ mean }) => mean === 0).map(({ name }) => name);
  if (used.length === 0)
    return section("utilisation", "Utilisation", note("No link carried anything."));
  const draw = (width: number): Drawing => {
    const across = chartsAcross(width);
    const key = legend(width, [
      { name: "All links of the kind", colour: BLUE },
      { name: "Their mean over the run", colour: INK, shape: "dashes" },
      { name: "The busiest link of each bin", colour: PALE_ORANGE },
      ...momentKeys(run.moments),
    ]);
    return arranged([
      [key],
      ...inRows(
        used.map((kind) => drawKind(width / across, kind, run, timeWindow)),
        across,
      ),
    ]);
  };
  const shown = figure("utilisation", draw, timeWindow.resetButton());
  timeWindow.onZoom(shown.redraw);
  const isCoarse = edges.length <= 32;
  return section(
    "utilisation",
    "Utilisation",
    note(
      `Bytes on the wire over the links' rate at the time, in bins of ${time(edges[1] ?? 0)}. Drag to zoom. `,
      idle.length > 0 && `Idle throughout: ${idle.join(", ")}. `,
      isCoarse && "For finer bins, run again with a larger series_cells.",
    ),
    shown.element,
    run.explanation.utilisation.length > 0 && peaksTable(run.explanation.utilisation, kinds),
  );
}
