// Holds the time range that a run's charts show, so that they zoom together.
import * as d3 from "d3";

import { button } from "./elements";
import type { Range } from "./pointer";
import { type Unit, number, timeUnit } from "./units";

export class TimeWindow {
  range: Range;
  private readonly listeners: ((isWhole: boolean) => void)[] = [];

  constructor(private readonly whole: Range) {
    this.range = whole;
  }

  get unit(): Unit {
    return timeUnit(this.range[1]);
  }

  /** Returns the range in `unit`, as an axis needs it. */
  get domain(): Range {
    return [this.range[0] / this.unit.size, this.range[1] / this.unit.size];
  }

  /** Zooms to `domain`, given in `unit` and widened to whole bins, or else to the whole run. */
  zoom(edges: number[], domain?: Range): void {
    const [from, to] = (domain ?? []).map((value) => binAt(edges, value * this.unit.size));
    this.range =
      from === undefined || to === undefined ? this.whole : [edges[from] ?? 0, edges[to + 1] ?? 0];
    for (const listener of this.listeners) listener(domain === undefined);
  }

  onZoom(listener: (isWhole: boolean) => void): void {
    this.listeners.push(listener);
  }

  resetButton(): HTMLElement {
    const reset = button("Reset zoom", () => {
      this.zoom([]);
    });
    reset.className = "reset";
    reset.disabled = true;
    this.onZoom((isWhole) => (reset.disabled = isWhole));
    return reset;
  }

  /** Returns the bins that are at least partly in view. */
  binsOf(edges: number[]): number[] {
    return d3.range(binAt(edges, this.range[0]), binAt(edges, this.range[1] - 1) + 1);
  }
}

export function binAt(edges: number[], ps: number): number {
  return Math.max(0, Math.min(edges.length - 2, d3.bisectRight(edges, ps) - 1));
}

/** Formats a bin's time range, with enough digits to tell its ends apart. */
export function binText(edges: number[], bin: number): string {
  const [from = 0, to = 0] = edges.slice(bin, bin + 2);
  const { name, size } = timeUnit(to);
  const digits = (ps: number): string =>
    to - from > to / 100 ? number(ps / size) : d3.format(".6~f")(ps / size);
  return `${digits(from)} to ${digits(to)} ${name}`;
}
