// Adds tooltips and zooming to charts.
import * as d3 from "d3";

import { html, svg } from "./elements";
import type { Chart } from "./figure";

const tooltip = html("div", "tooltip");
tooltip.setAttribute("role", "tooltip");
tooltip.hidden = true;

function hideTooltip(): void {
  tooltip.hidden = true;
}

/** Shows `lines` beside the pointer, with the first as the title. */
function showTooltip(event: PointerEvent, lines: string[]): void {
  tooltip.replaceChildren(...lines.map((line) => html("div", "", line)));
  tooltip.hidden = lines.length === 0;
  if (!tooltip.isConnected) document.body.append(tooltip);
  const beside = (at: number, size: number, room: number): string =>
    `${String(Math.max(0, at + 14 + size < room ? at + 14 : at - 14 - size))}px`;
  tooltip.style.left = beside(event.clientX, tooltip.offsetWidth, innerWidth - 16);
  tooltip.style.top = beside(event.clientY, tooltip.offsetHeight, innerHeight);
}

export function onHover<Target extends SVGElement>(
  target: Target,
  describe: (event: PointerEvent) => string[],
): Target {
  target.addEventListener("pointermove", (event) => {
    showTooltip(event, describe(event));
  });
  target.addEventListener("pointerleave", hideTooltip);
  return target;
}

export type Range = [number, number];

function pixelsOf(chart: Chart, name: "x" | "y"): Range {
  return d3.extent(chart.scale(name)?.range as Iterable<number>) as Range;
}

function valueAt(chart: Chart, name: "x" | "y", pixel: number): number {
  return Number(chart.scale(name)?.invert?.(pixel));
}

/** Adds a transparent layer over the plot area, which receives the pointer's events. */
function overlay(chart: Chart): SVGGElement {
  const [[left, right], [top, bottom]] = [pixelsOf(chart, "x"), pixelsOf(chart, "y")];
  const area = { x: left, y: top, width: right - left, height: bottom - top };
  const catcher = svg("rect", { class: "plot-area", ...area, fill: "transparent" });
  return chart.appendChild(svg("g", { class: "screen-only" }, catcher));
}

export interface Gestures {
  /** Called with the pointer's position, in the axes' units. It returns the tooltip's lines. */
  describe: (x: number, y: number) => string[];
  /** Called with the box that the user dragged out, or with none after a double click. */
  zoom?: (box?: { x: Range; y: Range }) => void;
  zoomsVertically?: boolean;
}

export function withGestures(chart: Chart, { describe, zoom, zoomsVertically }: Gestures): Chart {
  const layer = overlay(chart);
  onHover(layer, (event) => {
    const [x, y] = d3.pointer(event, layer);
    return describe(valueAt(chart, "x", x), valueAt(chart, "y", y));
  });
  if (!zoom) return chart;

  const [[left, right], [top, bottom]] = [pixelsOf(chart, "x"), pixelsOf(chart, "y")];
  const valuesIn = (name: "x" | "y", pixels: Range): Range =>
    d3.extent(pixels.map((pixel) => valueAt(chart, name, pixel))) as Range;
  const brush = (zoomsVertically ? d3.brush() : d3.brushX()).extent([
    [left, top],
    [right, bottom],
  ]);
  brush.on("end", ({ selection }: d3.D3BrushEvent<unknown>) => {
    if (!selection) return;
    const [from, to] = selection;
    const [x0, y0] = typeof from === "number" ? [from, top] : from;
    const [x1, y1] = typeof to === "number" ? [to, bottom] : to;
    hideTooltip();
    zoom({ x: valuesIn("x", [x0, x1]), y: valuesIn("y", [y0, y1]) });
  });
  d3.select(layer).call(brush);
  layer.addEventListener("dblclick", () => {
    hideTooltip();
    zoom();
  });
  return chart;
}

/**
 * Shows a tooltip for the item nearest to the pointer. `placeOf` gives an item's pixel position.
 */
export function withNearest<Item>(
  chart: Chart,
  items: Item[],
  placeOf: (item: Item) => [number, number],
  describe: (item: Item) => string[],
): Chart {
  const layer = overlay(chart);
  onHover(layer, (event) => {
    const [x, y] = d3.pointer(event, layer);
    const distance = (item: Item): number => {
      const [itemX, itemY] = placeOf(item);
      return Math.hypot(itemX - x, itemY - y);
    };
    const nearest = d3.least(items, distance);
    return nearest === undefined ? [] : describe(nearest);
  });
  return chart;
}

/** Converts a value in the axis's unit to a pixel position. */
export function pixelOf(chart: Chart, name: "x" | "y", value: number): number {
  return Number(chart.scale(name)?.apply(value));
}
