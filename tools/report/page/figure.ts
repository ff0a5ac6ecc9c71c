// Builds figures. Each is one SVG with its legend, so that the saved file matches the page.
import * as Plot from "@observablehq/plot";
import * as d3 from "d3";

import { INK, MUTED, type Ramp } from "./colours";
import { type Child, button, download, html, svg } from "./elements";
import { type Unit, shortened } from "./units";

const PAGE_WIDTH = 1120;
// A column of a paper is 3.33 inches wide. At this many pixels, the text comes out at 7 points.
const COLUMN = { pixels: 440, inches: 3.33 };
// Only a name that no figure could hold is cut.
const LONGEST_LABEL = 120;
const FONT = "Helvetica, Arial, sans-serif";
const FONT_SIZE = 13;

/** A drawing is an SVG element that has `width` and `height` attributes. */
export type Drawing = SVGSVGElement;

export function drawing(width: number, height: number, ...children: Child[]): Drawing {
  const viewBox = [0, 0, width, height].join(" ");
  const font = { "font-family": FONT, "font-size": FONT_SIZE, fill: INK };
  return svg("svg", { width, height, viewBox, ...font }, ...children);
}

export function text(
  x: number,
  y: number,
  content: string,
  attributes: Record<string, string | number> = {},
): SVGTextElement {
  return svg("text", { x, y, dy: "0.35em", ...attributes }, content);
}

const ruler = document.createElement("canvas").getContext("2d");

/** Returns the pixels that a line of text takes. */
export function textWidth(line: string, size = FONT_SIZE, weight = "normal"): number {
  if (!ruler) throw new Error("The browser cannot measure text.");
  ruler.font = `${weight} ${String(size)}px ${FONT}`;
  return ruler.measureText(line).width;
}

export const label = (name: string): string => shortened(name, LONGEST_LABEL);

/** Breaks a text into lines that fit a width. */
export function wrapped(
  content: string,
  width: number,
  size = FONT_SIZE,
  weight = "normal",
): string[] {
  const lines: string[] = [];
  for (const word of content.split(" ")) {
    const longer = `${lines.at(-1) ?? ""} ${word}`;
    if (lines.length > 0 && textWidth(longer, size, weight) <= width)
      lines[lines.length - 1] = longer;
    else lines.push(word);
  }
  return lines;
}

/** Draws a text from `left` on, in as many lines as it needs. */
export function paragraph(
  width: number,
  left: number,
  content: string,
  weight = "normal",
  fill = INK,
): Drawing {
  const lines = wrapped(content, width - left - 8, FONT_SIZE, weight);
  const drawn = lines.map((line, row) =>
    text(left, 14 + 17 * row, line, { "font-weight": weight, fill }),
  );
  return drawing(width, 9 + 17 * lines.length, ...drawn);
}

/** Returns how many charts stand side by side. */
export const chartsAcross = (width: number): number => (width < PAGE_WIDTH ? 1 : 2);

/** Lays out drawings in a grid: each inner list is one row, from left to right. */
export function arranged(rows: Drawing[][]): Drawing {
  let [width, y] = [0, 0];
  const placed = rows.flatMap((row) => {
    let x = 0;
    const top = y;
    y += d3.max(row, (part) => Number(part.getAttribute("height"))) ?? 0;
    return row.map((part) => {
      const holder = svg("g", { transform: `translate(${String(x)},${String(top)})` }, part);
      x += Number(part.getAttribute("width"));
      width = Math.max(width, x);
      return holder;
    });
  });
  return drawing(width, y, ...placed);
}

export function inRows<Item>(items: Item[], each: number): Item[][] {
  return d3.range(0, items.length, each).map((first) => items.slice(first, first + each));
}

export type Chart = Drawing & Plot.Plot;

export function chart(options: Plot.PlotOptions & { width: number }): Chart {
  const made = Plot.plot({
    marginLeft: 64,
    marginRight: 24,
    marginTop: 14,
    marginBottom: 46,
    ...options,
    x: { labelOffset: 38, ...options.x },
  }) as Chart;
  // Plot's style sheet would resize the chart within a larger drawing, and SVG editors ignore it.
  made.querySelector("style")?.remove();
  d3.select(made)
    .attr("font-family", FONT)
    .attr("font-size", FONT_SIZE)
    .attr("color", INK)
    .attr("overflow", "visible");
  return made;
}

export const heading = (width: number, title: string): Drawing =>
  paragraph(width, 64, title, "bold");

export function axis(label: string, more: Plot.ScaleOptions = {}): Plot.ScaleOptions {
  return { label, labelAnchor: "center", labelArrow: "none", ...more };
}

/** Makes an axis that shows amounts in `unit`. Give its domain in that unit too. */
export function unitAxis(
  label: string,
  unit: Unit,
  more: Plot.ScaleOptions = {},
): Plot.ScaleOptions {
  const transform = (amount: number): number => amount / unit.size;
  return axis(`${label} (${unit.name})`, { transform, ...more });
}

export const PERCENT: Unit = { name: "%", size: 0.01 };

export interface LegendEntry {
  name: string;
  colour: string;
  shape?: "box" | "line" | "dashes" | "dots" | d3.SymbolType;
}

function legendMark({ colour, shape = "box" }: LegendEntry): SVGElement {
  if (shape === "box") return svg("rect", { x: 2, y: -6, width: 14, height: 12, fill: colour });
  if (typeof shape !== "string") {
    const d = d3.symbol(shape, 60)() ?? "";
    return svg("path", { d, fill: colour, transform: "translate(10,0)" });
  }
  const dashes = { line: "none", dashes: "5 3", dots: "2 3" }[shape];
  return svg("path", {
    d: "M0,0H18",
    stroke: colour,
    "stroke-width": 2,
    "stroke-dasharray": dashes,
  });
}

export function legend(width: number, keys: LegendEntry[], left = 64): Drawing {
  const roomFor = ({ name }: LegendEntry): number => 36 + textWidth(label(name));
  // Entries that need several rows are aligned in columns.
  const column = left + d3.sum(keys, roomFor) > width ? d3.max(keys, roomFor) : undefined;
  let [x, y] = [left, 14];
  const entries = keys.map((key) => {
    const name = label(key.name);
    const room = column ?? roomFor(key);
    if (x > left && x + room > width + 12) [x, y] = [left, y + 20];
    const transform = `translate(${String(x)},${String(y)})`;
    x += room;
    return svg("g", { transform }, legendMark(key), text(23, 0, name));
  });
  return drawing(Math.max(width, left + (column ?? 0)), y + 14, ...entries);
}

/** Draws the colour bar for `ramp`, from zero to `most`. */
export function rampLegend(
  width: number,
  title: string,
  ramp: Ramp,
  most: number,
  unit: Unit,
  left = 64,
): Drawing {
  const [length, steps] = [Math.min(240, width - left - 24), 48];
  const scale = d3.scaleLinear([0, most / unit.size], [left, left + length]);
  const bands = d3.range(steps).map((step) => {
    const [x, fill] = [left + (step * length) / steps, ramp((step + 0.5) / steps)];
    return svg("rect", { x, y: 6, width: length / steps + 0.5, height: 12, fill });
  });
  const ticks = scale
    .ticks(5)
    .map((tick) =>
      text(scale(tick), 30, scale.tickFormat(5)(tick), { "text-anchor": "middle", fill: MUTED }),
    );
  const name = `${title} (${unit.name})`;
  const bar = [...bands, ...ticks];
  if (left + length + 16 + textWidth(name) <= width)
    return drawing(width, 42, ...bar, text(left + length + 16, 12, name));
  return arranged([[paragraph(width, left, name)], [drawing(width, 42, ...bar)]]);
}

function svgFile(shown: Drawing): string {
  const copy = shown.cloneNode(true) as Drawing;
  for (const part of copy.querySelectorAll(".screen-only")) part.remove();
  copy.prepend(svg("rect", { width: "100%", height: "100%", fill: "white" }));
  // Control characters become spaces, because XML forbids most of them.
  return new XMLSerializer().serializeToString(copy).replace(/[\p{Cc}\ufffe\uffff]/gu, " ");
}

function atColumnWidth(narrow: Drawing): Drawing {
  const aspect = Number(narrow.getAttribute("height")) / Number(narrow.getAttribute("width"));
  narrow.setAttribute("width", `${String(COLUMN.inches)}in`);
  narrow.setAttribute("height", `${(COLUMN.inches * aspect).toFixed(3)}in`);
  return narrow;
}

export interface Figure {
  element: HTMLElement;
  redraw: () => void;
}

/** Wraps a drawing with its controls, and buttons that save it. `draw` takes the width in pixels. */
export function figure(
  name: string,
  draw: (width: number) => Drawing,
  ...controls: Child[]
): Figure {
  const canvas = html("div", "canvas");
  let shown = draw(PAGE_WIDTH);
  canvas.append(shown);
  const saves = html(
    "span",
    "saves",
    button("Save SVG", () => {
      download(`${name}.svg`, "image/svg+xml", svgFile(shown));
    }),
    button("Save at column width", () => {
      download(`${name}-column.svg`, "image/svg+xml", svgFile(atColumnWidth(draw(COLUMN.pixels))));
    }),
  );
  const element = html("figure", "", html("div", "controls", ...controls, saves), canvas);
  element.dataset.name = name;
  const redraw = (): void => {
    shown = draw(PAGE_WIDTH);
    canvas.replaceChildren(shown);
  };
  return { element, redraw };
}
