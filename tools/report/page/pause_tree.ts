// Draws the pause tree: which port congested first, and how far PAUSE spread from it.
import * as d3 from "d3";

import { INK, MUTED, PAUSE_RAMP, VERMILION } from "./colours";
import { shownStep } from "./critical_path";
import type { PauseNode, StepDetail } from "./data";
import { choice, html, note, section, svg, table } from "./elements";
import {
  type Drawing,
  arranged,
  drawing,
  figure,
  label,
  rampLegend,
  text,
  textWidth,
} from "./figure";
import { onHover } from "./pointer";
import { count, number, time, timeUnit } from "./units";

const ROW_HEIGHT = 22;
const INDENT = 26;
const MAX_ROWS = 26;

/** A branch is one port, or several that were folded into one box to keep the tree legible. */
interface Branch {
  port: PauseNode;
  /** Counts the ports in this branch and below it. */
  size: number;
  /** Counts the hops from it to the furthest port that it held. */
  reach: number;
  victims: number;
  leadsToVictim: boolean;
  isFold: boolean;
  children: Branch[];
}

function forestOf({ pause_tree, victims }: StepDetail): Branch[] {
  const branches = pause_tree.map((port, index): Branch => {
    const held = victims.filter(({ held_at }) => held_at === index).length;
    return {
      port,
      size: 1,
      reach: 0,
      victims: held,
      leadsToVictim: held > 0,
      isFold: false,
      children: [],
    };
  });
  // A parent is listed before its children, so going backwards completes each subtree first.
  for (const branch of d3.reverse(branches)) {
    const parent = branch.port.parent === null ? undefined : branches[branch.port.parent];
    if (!parent) continue;
    parent.children.unshift(branch);
    parent.size += branch.size;
    parent.reach = Math.max(parent.reach, branch.reach + 1);
    parent.leadsToVictim ||= branch.leadsToVictim;
  }
  // The tree that matters most is the one that has victims, spreads furthest, or holds most ports.
  return d3.sort(
    branches.filter(({ port }) => port.parent === null),
    (root) => -Number(root.leadsToVictim),
    (root) => -root.reach,
    (root) => -root.size,
  );
}

/** Keeps the `most` children that lead to victims or spread furthest, and folds the others. */
function pruned(branch: Branch, most: number): Branch {
  const ranked = d3.sort(
    branch.children,
    (child) => -Number(child.leadsToVictim),
    (child) => -child.reach,
    (child) => -child.size,
  );
  const kept = ranked.length > most + 1 ? most : ranked.length;
  const children = ranked.slice(0, kept).map((child) => pruned(child, most));
  const rest = ranked.slice(kept);
  const longest = d3.greatest(rest, ({ port }) => port.held_ps);
  if (longest) {
    const size = d3.sum(rest, (child) => child.size);
    children.push({ ...longest, size, victims: 0, isFold: true, children: [] });
  }
  return { ...branch, children };
}

function prunedToFit(root: Branch): d3.HierarchyNode<Branch> {
  let most = 12;
  while (most > 1 && d3.hierarchy(pruned(root, most)).descendants().length > MAX_ROWS) most -= 1;
  return d3.hierarchy(pruned(root, most));
}

function describeBranch({ port, size, isFold }: Branch): string[] {
  if (isFold) return [count(size, "more port"), `Such as ${port.name}, held ${time(port.held_ps)}`];
  const spread = `Flow control spread from it to ${count(size - 1, "port")}`;
  return port.parent === null
    ? [port.name, `First had another port held at ${time(port.first_ps)}`, spread]
    : [port.name, `First held at ${time(port.first_ps)}`, `Held ${time(port.held_ps)}`, spread];
}

function nameOfBranch({ port, size, isFold, victims }: Branch): string {
  if (isFold) return count(size, "more port");
  return label(victims > 0 ? `${port.name}, with victims` : port.name);
}

/** Draws a row for each port, below and to the right of the port that held it. */
function drawTree(width: number, root: Branch): Drawing {
  const nodes: d3.HierarchyNode<Branch>[] = [];
  prunedToFit(root).eachBefore((node) => nodes.push(node));
  const longest = d3.max(nodes.slice(1), ({ data }) => data.port.held_ps) ?? 0;
  const placeOf = (node: d3.HierarchyNode<Branch>): [number, number] => [
    8 + INDENT * node.depth,
    16 + ROW_HEIGHT * nodes.indexOf(node),
  ];
  const right =
    34 + (d3.max(nodes, (node) => placeOf(node)[0] + textWidth(nameOfBranch(node.data), 12)) ?? 0);
  const roleOf = ({ depth, data }: d3.HierarchyNode<Branch>): string =>
    depth === 0 ? "congested" : `held ${time(data.port.held_ps)}${data.isFold ? " at most" : ""}`;

  const links = d3
    .sort(nodes, ({ data }) => data.leadsToVictim)
    .flatMap((node) => {
      if (!node.parent) return [];
      const [[left, top], [x, y]] = [placeOf(node.parent), placeOf(node)];
      const isMarked = node.data.leadsToVictim && !node.data.isFold;
      return svg("path", {
        d: `M${String(left + 7)},${String(top + 9)}V${String(y)}H${String(x)}`,
        fill: "none",
        stroke: isMarked ? VERMILION : "#b4bec9",
        "stroke-width": isMarked ? 2.5 : 1.2,
      });
    });
  const boxes = nodes.map((node) => {
    const { port, isFold, victims } = node.data;
    const [x, y] = placeOf(node);
    const isRoot = node.depth === 0;
    const outline = { x, y: y - 9, width: right - x - 8, height: 18, rx: 3 };
    const box = svg(
      "g",
      { class: "node" },
      svg("rect", {
        ...outline,
        fill: isRoot ? INK : "#f1f3f6",
        stroke: victims > 0 ? VERMILION : "none",
      }),
      !isRoot &&
        !isFold &&
        svg("rect", { ...outline, width: 14, fill: PAUSE_RAMP(port.held_ps / (longest || 1)) }),
      text(x + 20, y, nameOfBranch(node.data), {
        "font-size": 12,
        fill: isRoot ? "white" : isFold ? MUTED : INK,
      }),
      text(right, y, roleOf(node), { "font-size": 12, fill: MUTED }),
    );
    return onHover(box, () => describeBranch(node.data));
  });
  const needed = right + 8 + (d3.max(nodes, (node) => textWidth(roleOf(node), 12)) ?? 0);
  const picture = drawing(
    Math.max(width, needed),
    16 + ROW_HEIGHT * nodes.length,
    ...links,
    ...boxes,
  );
  if (longest === 0) return picture;
  return arranged([
    [picture],
    [rampLegend(width, "Time held", PAUSE_RAMP, longest, timeUnit(longest), 16)],
  ]);
}

function victimsTable({ victims, victim_count, pause_tree }: StepDetail): HTMLElement {
  const listed = victims.slice(0, 8);
  const rows = listed.map(({ job, src, dst, held_at }) => [
    job,
    `NIC ${String(src)}`,
    `NIC ${String(dst)}`,
    pause_tree[held_at]?.name ?? "–",
  ]);
  return html(
    "div",
    "",
    html(
      "h3",
      "",
      `Flow control stalled ${count(victim_count, "flow")} that never crossed the congested port`,
    ),
    listed.length < victim_count && note(`The first ${number(listed.length)}:`),
    table(["Job", "From", "To", "Held at"], rows),
  );
}

export function pauseTreeSection(detail: StepDetail): HTMLElement | null {
  const forest = forestOf(detail);
  if (forest.length === 0) return null;
  const nameOf = ({ port, size, reach }: Branch): string =>
    `${port.name}: ${count(size - 1, "port")} held, ${count(reach, "hop")} deep`;
  const root = choice("Tree of", forest, nameOf, () => {
    shown.redraw();
  });
  const shown = figure("pause-tree", (width) => drawTree(width, root.chosen()), root.element);
  const { pause_tree, pause_tree_length, victim_count } = detail;
  const reach = d3.max(forest, (tree) => tree.reach) ?? 0;
  return section(
    "pauses",
    "Pause tree",
    note(
      `How flow control spread against the traffic in ${shownStep(detail)}: `,
      `${count(forest.length, "congested port")} held ${count(pause_tree.length - forest.length, "other")}, up to ${count(reach, "hop")} away. `,
      forest.length > 1 && "The trees that have victims or spread furthest come first. ",
      pause_tree.length < pause_tree_length &&
        `That counts only the first ${number(pause_tree.length)} of the trees' ${count(pause_tree_length, "port")}.`,
    ),
    shown.element,
    victim_count > 0 && victimsTable(detail),
  );
}
