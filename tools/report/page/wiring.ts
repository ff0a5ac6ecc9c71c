// Draws the fabric tier above tier, with each cable coloured by its load or its pause time.
import * as d3 from "d3";

import { FAINT, INK, LOAD_RAMP, MUTED, PAUSE_RAMP, PURPLE, type Ramp, VERMILION } from "./colours";
import type { Bundle, Group, Network, Run } from "./data";
import { type Child, choice, note, section, svg } from "./elements";
import {
  type Drawing,
  type LegendEntry,
  PERCENT,
  arranged,
  chartsAcross,
  drawing,
  figure,
  inRows,
  legend,
  paragraph,
  rampLegend,
  text,
  textWidth,
} from "./figure";
import { onHover } from "./pointer";
import { count, percent, time, timeUnit } from "./units";

interface Measure {
  key: "load" | "peak" | "paused";
  name: string;
  legend: string;
  ramp: Ramp;
  format: (value: number) => string;
}

const MEASURES: Measure[] = [
  {
    key: "load",
    name: "Mean load",
    legend: "Mean load over the run",
    ramp: LOAD_RAMP,
    format: percent,
  },
  {
    key: "peak",
    name: "Peak load",
    legend: "Load in the busiest bin",
    ramp: LOAD_RAMP,
    format: percent,
  },
  {
    key: "paused",
    name: "Pause time",
    legend: "Time held by flow control",
    ramp: PAUSE_RAMP,
    format: time,
  },
];

/** A panel is one run, drawn as one side of the figure. */
export interface Panel {
  run: Run;
  /** These one or two lines are drawn above the panel. */
  titles: string[];
}

/** A cable holds the bundles of both directions between two groups. */
type Cable = [Bundle, ...Bundle[]];

function cablesOf(network: Network): Cable[] {
  const ends = ({ from, to }: Bundle): string => d3.sort([from, to]).join();
  return [...d3.group(network.bundles, ends).values()] as Cable[];
}

const valueOf = (cable: Bundle[], { key }: Measure): number =>
  d3.max(cable, (bundle) => bundle[key]?.value) ?? 0;

function describeCable(network: Network, cable: Cable, measure: Measure): string[] {
  const [{ from, to, cables }] = cable;
  const names = [from, to].map((group) => network.groups[group]?.name);
  const amount = count(from === to ? cables / 2 : cables, "cable");
  const worst = cable.flatMap((bundle) => bundle[measure.key] ?? []);
  return [
    `${names.join(" – ")}: ${amount}`,
    worst.length === 0
      ? `${measure.name}: none`
      : `${measure.name}${cables > 1 ? ", at worst" : ""}:`,
    ...worst.map(({ port, value }) => `${port}: ${measure.format(value)}`),
    ...cable.flatMap((bundle) => bundle.fault ?? []),
    ...(cable.some((bundle) => bundle.is_in_deadlock)
      ? ["It is part of the deadlock's cycle."]
      : []),
  ];
}

interface Trouble extends LegendEntry {
  key: "is_dead" | "fault" | "is_in_deadlock";
}

// A cable is drawn as the first of these that it has.
const TROUBLES: Trouble[] = [
  { key: "is_in_deadlock", name: "The deadlock's cycle", colour: PURPLE, shape: "line" },
  { key: "is_dead", name: "Was down", colour: VERMILION, shape: "dashes" },
  { key: "fault", name: "Was slow, lossy or stuck", colour: VERMILION, shape: "dots" },
];

const troubleOf = (cable: Bundle[]): Trouble | undefined =>
  TROUBLES.find(({ key }) => cable.some((bundle) => bundle[key]));

function troubleLine(d: string, { key, colour, shape }: Trouble): SVGElement {
  const dashes = shape === "line" ? "none" : shape === "dashes" ? "7 4" : "2 4";
  const line = { class: key, d, stroke: colour, "stroke-width": 3, "stroke-dasharray": dashes };
  return svg("path", { ...line, "pointer-events": "none" });
}

interface Place {
  group: Group;
  slot: number;
  x: number;
  y: number;
}

/** Names each run of boxes that are of one plane, or of the storage. */
function partLabels(places: Place[], top: number): SVGElement[] {
  const runs: Place[][] = [];
  for (const place of places) {
    const last = runs.at(-1)?.[0]?.group;
    if (last?.tier === place.group.tier && last.part === place.group.part) runs.at(-1)?.push(place);
    else runs.push([place]);
  }
  return runs.flatMap((run) => {
    const [first, last] = [run[0], run.at(-1)];
    if (!first?.group.part || !last) return [];
    const [from, to] = [first.x - 0.4 * first.slot, last.x + 0.4 * last.slot];
    const side = first.group.tier === top ? -1 : 1;
    const halo = { stroke: "white", "stroke-width": 4, "paint-order": "stroke" };
    const middle = Math.min((from + to) / 2, to + 10 - textWidth(first.group.part, 12) / 2);
    return [
      svg("path", {
        d: `M${String(from)},${String(first.y + 12 * side)}H${String(to)}`,
        stroke: INK,
      }),
      text(middle, first.y + 22 * side, first.group.part, {
        class: "part",
        "text-anchor": "middle",
        "font-size": 12,
        ...halo,
      }),
    ];
  });
}

function tierLabel(name: string, groups: Group[], y: number): SVGElement[] {
  const nodes = d3.sum(groups, (group) => group.nodes);
  const grouped = nodes > groups.length;
  const right = { "text-anchor": "end" };
  const label = text(LEFT - 10, grouped ? y - 7 : y, count(nodes, name), right);
  const small = { ...right, fill: MUTED, "font-size": 11 };
  return grouped
    ? [label, text(LEFT - 10, y + 8, `in ${count(groups.length, "group")}`, small)]
    : [label];
}

const LEFT = 122;
const TIER_GAP = 125;

function drawNetwork(network: Network, width: number, measure: Measure, most: number): Drawing {
  const tiers = d3.group(network.groups, (group) => group.tier);
  const top = network.tier_names.length - 1;
  const margin = network.groups.some(({ part }) => part) ? 34 : 18;
  const yOf = (tier: number): number => margin + (top - tier) * TIER_GAP;
  const room = width - LEFT - 12;
  const places = network.groups.map((group): Place => {
    const peers = tiers.get(group.tier) ?? [];
    const slot = room / peers.length;
    return { group, slot, x: LEFT + slot * (peers.indexOf(group) + 0.5), y: yOf(group.tier) };
  });

  // The worst cables are drawn last, so that they lie on top.
  const cables = d3.sort(cablesOf(network), (cable) => valueOf(cable, measure));
  // Lines are thinner where more of them run between two tiers.
  const tierOf = ([{ from, to }]: Cable): number =>
    Math.min(network.groups[from]?.tier ?? 0, network.groups[to]?.tier ?? 0);
  const linesPerTier = d3.rollup(cables, (members) => members.length, tierOf);
  const thickness = (cable: Cable): number =>
    Math.max(0.5, Math.min(4, (0.3 * room) / (linesPerTier.get(tierOf(cable)) ?? 1)));
  const lines = cables.flatMap((cable) => {
    const [from, to] = [places[cable[0].from], places[cable[0].to]];
    if (!from || !to) return [];
    const share = valueOf(cable, measure) / most;
    const path = d3.pathRound(1);
    path.moveTo(from.x, from.y);
    if (from.y === to.y) path.quadraticCurveTo((from.x + to.x) / 2, from.y + 50, to.x, to.y);
    else path.lineTo(to.x, to.y);
    const line = svg("path", {
      class: "cable",
      d: path.toString(),
      stroke: share > 0 ? measure.ramp(share) : FAINT,
      "stroke-width": (thickness(cable) * (0.6 + 0.7 * share)).toFixed(2),
    });
    const trouble = troubleOf(cable);
    const mark = trouble && troubleLine(path.toString(), trouble);
    return { line: onHover(line, () => describeCable(network, cable, measure)), mark, from, to };
  });

  const boxes = places.map((place) => {
    const { group, slot, x, y } = place;
    const size = Math.min(slot * 0.8, 76);
    const name = network.name ? group.name.replace(`${network.name}/`, "") : group.name;
    const fill = group.tier === 0 ? MUTED : INK;
    const label = { fill: "white", "text-anchor": "middle", "font-size": 11 };
    const box = svg(
      "g",
      { class: "node" },
      svg("rect", { x: x - size / 2, y: y - 8, width: size, height: 16, rx: 2, fill }),
      textWidth(name, 11) + 4 < size && text(x, y, name, label),
    );
    const own = lines.filter(({ from, to }) => from === place || to === place);
    const light = (isOn: boolean) => (): void => {
      layer.classList.toggle("dimmed", isOn);
      for (const { line } of own) line.classList.toggle("lit", isOn);
    };
    box.addEventListener("pointerenter", light(true));
    box.addEventListener("pointerleave", light(false));
    return onHover(box, () => [
      group.name,
      count(group.nodes, network.tier_names[group.tier] ?? ""),
    ]);
  });

  const layer = svg(
    "g",
    { fill: "none" },
    ...lines.map(({ line }) => line),
    ...lines.map(({ mark }) => mark),
  );
  const labels = [...tiers].flatMap(([tier, groups]) =>
    tierLabel(network.tier_names[tier] ?? "", groups, yOf(tier)),
  );
  return drawing(
    width,
    yOf(0) + margin + 8,
    layer,
    ...boxes,
    ...labels,
    ...partLabels(places, top),
  );
}

// The colours of pauses reach at least this share of the run, so that a healthy fabric stays pale.
const LONG_PAUSE = 0.25;

function drawPanels(
  figureWidth: number,
  panels: Panel[],
  networkName: string,
  measure: Measure,
): Drawing {
  const across = Math.min(panels.length, chartsAcross(figureWidth));
  const width = figureWidth / across;
  const networks = panels.map(({ run }) => run.networks.find(({ name }) => name === networkName));
  const bundles = networks.flatMap((network) => network?.bundles ?? []);
  // Both panels share one colour scale, so that they can be compared.
  const worst = valueOf(bundles, measure);
  const isPause = measure.key === "paused";
  const most = isPause
    ? Math.max(worst, LONG_PAUSE * (d3.max(panels, ({ run }) => run.end_ps) ?? 0))
    : 1;
  const titles = panels.map(({ run, titles: lines }) => {
    const named =
      run.networks.length > 1
        ? [networkName ? `The network ${networkName}` : "The main network"]
        : [];
    return arranged(
      [...lines, ...named].map((line, row) => [
        paragraph(width, LEFT, line, row === 0 ? "bold" : "normal", row === 0 ? INK : MUTED),
      ]),
    );
  });
  const sides = networks.map((network) =>
    network ? drawNetwork(network, width, measure, most || 1) : drawing(width, 0),
  );
  const key =
    worst > 0
      ? rampLegend(
          figureWidth,
          measure.legend,
          measure.ramp,
          most,
          isPause ? timeUnit(most) : PERCENT,
        )
      : paragraph(figureWidth, 64, `${measure.legend}: zero everywhere.`);
  const troubles = TROUBLES.filter((trouble) =>
    bundles.some((bundle) => troubleOf([bundle]) === trouble),
  );
  const rows = d3.zip(inRows(titles, across), inRows(sides, across)).flat();
  return arranged([...rows, [key], troubles.length > 0 ? [legend(figureWidth, troubles)] : []]);
}

/** `panels` is called at each redraw. It returns one panel, or two to draw side by side. */
export function wiringSection(
  all: Run[],
  panels: () => Panel[],
  ...controls: Child[]
): { element: HTMLElement; redraw: () => void } {
  const redraw = (): void => {
    shown.redraw();
  };
  const networks = all.flatMap((run) => run.networks);
  const names = [...new Set(networks.map(({ name }) => name))];
  const network = choice("Network", names, (name) => name || "main", redraw);
  // Where flow control acted, the figure opens on that, so that the darkest lines are the trouble.
  const hasPauses = networks.some(({ bundles }) => bundles.some(({ paused }) => paused));
  const first = MEASURES.findIndex(({ key }) => key === (hasPauses ? "paused" : "load"));
  const measure = choice("Colour by", MEASURES, ({ name }) => name, redraw, first);
  const draw = (width: number): Drawing =>
    drawPanels(width, panels(), network.chosen(), measure.chosen());
  const shown = figure("wiring", draw, measure.element, network.element, ...controls);
  const isGrouped = networks.some(({ groups }) => groups.some(({ nodes }) => nodes > 1));
  const element = section(
    "wiring",
    "Wiring",
    note(
      "A line has the colour of its worst cable, in the worse direction, and is grey at zero. ",
      isGrouped && "Nodes that are wired alike share a box. ",
      "Hover over a line for its ports, or over a box to pick out its cables.",
    ),
    shown.element,
  );
  return { element, redraw };
}
