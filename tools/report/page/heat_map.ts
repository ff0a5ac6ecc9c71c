// Draws the heat maps of queues and pauses, by port and time.
import * as Plot from "@observablehq/plot";
import * as d3 from "d3";

import { LOAD_RAMP, MUTED, PAUSE_RAMP, type Ramp } from "./colours";
import type { Heat, HeatRow, Moment } from "./data";
import { html, note, section, svg } from "./elements";
import {
  type Drawing,
  PERCENT,
  arranged,
  axis,
  chart,
  chartsAcross,
  figure,
  inRows,
  label,
  legend,
  rampLegend,
  textWidth,
  unitAxis,
} from "./figure";
import { describeMoments, momentKeys, momentMarks, momentsIn } from "./moments";
import { type Range, pixelOf, withGestures } from "./pointer";
import { type TimeWindow, binAt, binText } from "./time_window";
import { type Unit, byteUnit, bytes, count, number, percent, time } from "./units";

const MARGINS = { marginRight: 16, marginTop: 8, marginBottom: 46 };
// The left map has the ports' names in its margin.
const GAP = 12;
const NARROWEST_MAP = 150;
// The colours reach at least this far, so that the short queues of a healthy fabric stay pale.
const LONG_QUEUE = 256 * 1024;
const MAX_NAMED_ROWS = 32;

interface Layer {
  legend: string;
  ramp: Ramp;
  valueOf: (row: HeatRow, bin: number) => number;
  most: number;
  unit: Unit;
}

function layersOf({ edges_ps: edges }: Heat, rows: HeatRow[]): [Layer, Layer] {
  const deepest = Math.max(LONG_QUEUE, d3.max(rows, (row) => d3.max(row.queue_bytes)) ?? 0);
  return [
    {
      legend: "Deepest queue",
      ramp: LOAD_RAMP,
      valueOf: (row, bin) => row.queue_bytes[bin] ?? 0,
      most: deepest,
      unit: byteUnit(deepest),
    },
    {
      legend: "Time paused",
      ramp: PAUSE_RAMP,
      valueOf: (row, bin) =>
        (row.paused_ps[bin] ?? 0) / ((edges[bin + 1] ?? 1) - (edges[bin] ?? 0)),
      most: 1,
      unit: PERCENT,
    },
  ];
}

/**
 * Returns the first and last item that each pixel touches, so that scaling down loses no hot cell.
 */
function itemsByPixel(pixels: number, itemAt: (share: number) => number): Range[] {
  const inset = 1e-6;
  return d3
    .range(pixels)
    .map((pixel) => [itemAt((pixel + inset) / pixels), itemAt((pixel + 1 - inset) / pixels)]);
}

/** Paints the cells as a PNG, since a rectangle for each would overload a browser or a PDF. */
function paint(rows: HeatRow[], lines: Range[], columns: Range[], layer: Layer): string {
  const canvas = html("canvas", "");
  [canvas.width, canvas.height] = [columns.length, lines.length];
  const image = new ImageData(canvas.width, canvas.height);
  const shades = d3.quantize(layer.ramp, 256).map((colour) => d3.rgb(colour));
  let at = 0;
  for (const [firstRow, lastRow] of lines) {
    const members = rows.slice(firstRow, lastRow + 1);
    for (const [firstBin, lastBin] of columns) {
      let worst = 0;
      for (const row of members) {
        for (let bin = firstBin; bin <= lastBin; bin++) {
          worst = Math.max(worst, layer.valueOf(row, bin));
        }
      }
      const shade = worst > 0 && shades[Math.round(255 * Math.min(1, worst / layer.most))];
      image.data.set(shade ? [shade.r, shade.g, shade.b, 255] : [246, 247, 249, 255], at);
      at += 4;
    }
  }
  canvas.getContext("2d")?.putImageData(image, 0, 0);
  return canvas.toDataURL();
}

const rowName = ({ name, ports }: HeatRow): string =>
  ports > 1 ? `${name} and ${number(ports - 1)} more` : name;

interface RowLabels {
  names: Plot.Markish;
  rules: Plot.Markish;
  /** This is the margin that the names need. */
  room: number;
}

/** Labels each row if there is room, and otherwise each kind of link. */
function rowLabels(heat: Heat, rows: HeatRow[], [top, bottom]: Range): RowLabels {
  let first = 0;
  const bands = heat.kinds
    .map(({ name, rows: own }) => {
      const band = { name, from: Math.max(top, first), to: Math.min(bottom, first + own.length) };
      first += own.length;
      return band;
    })
    .filter(({ from, to }) => from < to);
  const labels =
    bottom - top <= MAX_NAMED_ROWS
      ? rows.slice(top, bottom).map((row, index) => ({ name: rowName(row), at: top + index + 0.5 }))
      : bands
          .filter(({ from, to }) => to - from > (bottom - top) / 40)
          .map(({ name, from, to }) => ({ name, at: (from + to) / 2 }));
  return {
    names: Plot.text(labels, {
      y: "at",
      text: ({ name }: { name: string }) => label(name),
      frameAnchor: "left",
      textAnchor: "end",
      fontSize: 12,
      dx: -8,
    }),
    rules: Plot.ruleY(bands.slice(1), { y: "from", stroke: MUTED }),
    room: Math.ceil(36 + (d3.max(labels, ({ name }) => textWidth(label(name), 12)) ?? 0)),
  };
}

export function heatSection(heat: Heat, moments: Moment[], timeWindow: TimeWindow): HTMLElement {
  const title = "Queues and pauses";
  const rows = heat.kinds.flatMap((kind) => kind.rows);
  if (rows.length === 0) return section("heat", title, note("No port ever queued or was held."));
  const edges = heat.edges_ps;
  const [queues, pauses] = layersOf(heat, rows);
  let shownRows: Range = [0, rows.length];

  const describe = (x: number, y: number): string[] => {
    const [row, bin] = [rows[Math.floor(y)], binAt(edges, x * timeWindow.unit.size)];
    if (!row) return [];
    return [
      rowName(row),
      binText(edges, bin),
      `Deepest queue: ${bytes(queues.valueOf(row, bin))}`,
      `Held: ${time(row.paused_ps[bin] ?? 0)} (${percent(pauses.valueOf(row, bin))})`,
      ...describeMoments(moments, [edges[bin] ?? 0, edges[bin + 1] ?? 0]),
    ];
  };

  const drawLayer = (layer: Layer, figureWidth: number): Drawing => {
    const [[top, bottom], [from, to]] = [shownRows, timeWindow.range];
    const { names, rules, room } = rowLabels(heat, rows, shownRows);
    const across = chartsAcross(figureWidth);
    const width = Math.max(
      NARROWEST_MAP,
      Math.floor((figureWidth - room - GAP) / across) - MARGINS.marginRight,
    );
    const height = Math.min(480, 24 * (bottom - top));
    const isLeft = layer === queues || across === 1;
    const marginLeft = isLeft ? room : GAP;
    const outerWidth = marginLeft + width + MARGINS.marginRight;
    const plot = chart({
      ...MARGINS,
      marginLeft,
      width: outerWidth,
      height: height + MARGINS.marginTop + MARGINS.marginBottom,
      x: unitAxis("Time", timeWindow.unit, { domain: timeWindow.domain, ticks: width / 70 }),
      y: axis(isLeft ? "Sending port" : "", { domain: [bottom, top], ticks: [] }),
      marks: [
        isLeft ? names : null,
        rules,
        ...momentMarks(momentsIn(moments, timeWindow.range)),
        Plot.frame({ stroke: MUTED }),
      ],
    });
    const lines = itemsByPixel(height, (share) => Math.floor(top + share * (bottom - top)));
    const columns = itemsByPixel(width, (share) => binAt(edges, from + share * (to - from)));
    plot.prepend(
      svg("image", {
        x: marginLeft,
        y: pixelOf(plot, "y", top),
        width,
        height,
        "image-rendering": "pixelated",
        // Many SVG editors understand only xlink:href, and not href.
        "xlink:href": paint(rows, lines, columns, layer),
      }),
    );
    withGestures(plot, {
      describe,
      zoomsVertically: true,
      zoom: (box) => {
        if (box) {
          const first = Math.max(top, Math.min(bottom - 1, Math.floor(box.y[0])));
          shownRows = [first, Math.max(first + 1, Math.min(bottom, Math.ceil(box.y[1])))];
        }
        timeWindow.zoom(edges, box?.x);
      },
    });
    const key = rampLegend(
      outerWidth,
      layer.legend,
      layer.ramp,
      layer.most,
      layer.unit,
      marginLeft,
    );
    return arranged([[key], [plot]]);
  };

  const draw = (width: number): Drawing => {
    const maps = [queues, pauses].map((layer) => drawLayer(layer, width));
    const keys = momentKeys(moments);
    return arranged([
      ...inRows(maps, chartsAcross(width)),
      keys.length > 0 ? [legend(width, keys)] : [],
    ]);
  };
  const shown = figure("heat-map", draw, timeWindow.resetButton());
  timeWindow.onZoom((isWhole) => {
    if (isWhole) shownRows = [0, rows.length];
    shown.redraw();
  });
  return section(
    "heat",
    title,
    note(
      `${count(heat.ports, "port")} queued or were held, and ${number(heat.quiet_ports)} never did. `,
      rows.length < heat.ports && "A row is the worst of several ports. ",
      "Hover for a cell's figures, and drag a box to zoom.",
    ),
    shown.element,
  );
}
