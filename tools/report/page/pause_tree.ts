// Draws the pause tree: which port congested first, and how far PAUSE spread from it.
import * as d3 from "d3";

import { INK, MUTED, PAUSE_RAMP, VERMILION } from "./colours";
import { shownStep } from "./critical_path";
import type { PauseNode, StepDetail } from "./data";
import { choice, html, note, section, svg, table } from "./elements";
import { type Drawing, WIDTH, arranged, drawing, figure, rampLegend, text } from "./figure";
import { onHover } from "./pointer";
import { count, number, shortened, time, timeUnit } from "./units";

const MAX_TREES = 30;
const ROW_HEIGHT = 24;

/** A branch is one port, or several that were folded into one box to keep the tree legible. */
interface Branch {
  port: PauseNode;
  /** Counts the ports in this branch and below it. */
  size: number;
  victims: number;
  leadsToVictim: boolean;
  isFold: boolean;
  children: Branch[];
}

function forestOf({ pause_tree, victims }: StepDetail): Branch[] {
  const branches = pause_tree.map((port, index): Branch => {
    const held = victims.filter(({ held_at }) => held_at === index).length;
    return { port, size: 1, victims: held, leadsToVictim: held > 0, isFold: false, children: [] };
  });
  // A parent is listed before its children, so going backwards completes each subtree first.
  for (const branch of d3.reverse(branches)) {
    const parent = branch.port.parent === null ? undefined : branches[branch.port.parent];
    if (!parent) continue;
    parent.children.unshift(branch);
    parent.size += branch.size;
    parent.leadsToVictim ||= branch.leadsToVictim;
  }
  return branches.filter(({ port }) => port.parent === null);
}

/** Keeps the `most` children that lead to victims or spread furthest, and folds the others. */
function pruned(branch: Branch, most: number): Branch {
  const ranked = d3.sort(
    branch.children,
    (child) => -Number(child.leadsToVictim),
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
  while (most > 1 && d3.hierarchy(pruned(root, most)).leaves().length > 22) most -= 1;
  return d3.hierarchy(pruned(root, most));
}

function describeBranch({ port, size, isFold }: Branch): string[] {
  if (isFold) return [count(size, "more port"), `Such as ${port.name}, held ${time(port.held_ps)}`];
  const spread = `PAUSE spread from it to ${count(size - 1, "port")}`;
  return port.parent === null
    ? [port.name, `First had another port held at ${time(port.first_ps)}`, spread]
    : [port.name, `First held at ${time(port.first_ps)}`, `Held ${time(port.held_ps)}`, spread];
}

function drawTree(root: Branch): Drawing {
  const tree = prunedToFit(root);
  const column = (WIDTH - 40) / (tree.height + 1);
  const layout = d3
    .tree<Branch>()
    .nodeSize([ROW_HEIGHT, column])
    .separation(() => 1)(tree);
  const nodes = layout.descendants();
  const [top = 0, bottom = 0] = d3.extent(nodes, ({ x }) => x);
  const longest = d3.max(nodes.slice(1), ({ data }) => data.port.held_ps) ?? 0;
  const placeOf = (node: d3.HierarchyPointNode<Branch>): [number, number] => [
    20 + node.y,
    56 + node.x - top,
  ];
  const boxWidth = Math.min(300, column - 40);

  const links = layout.links().map(({ source, target }) => {
    const [x, y] = placeOf(source);
    const d = d3.link(d3.curveBumpX)({ source: [x + boxWidth, y], target: placeOf(target) }) ?? "";
    const { leadsToVictim, isFold } = target.data;
    const isMarked = leadsToVictim && !isFold;
    const stroke = isMarked ? VERMILION : "#b4bec9";
    return svg("path", { d, fill: "none", stroke, "stroke-width": isMarked ? 2.5 : 1.2 });
  });
  const boxes = nodes.map((node) => {
    const { port, size, isFold, victims } = node.data;
    const [x, y] = placeOf(node);
    const isRoot = node.depth === 0;
    const shade = PAUSE_RAMP(port.held_ps / (longest || 1));
    const name = isFold ? count(size, "more port") : port.name;
    const label = shortened(victims > 0 ? `${name}, with victims` : name, (boxWidth - 20) / 5.8);
    const outline = { x, y: y - 10, width: boxWidth, height: 20, rx: 3 };
    const box = svg(
      "g",
      { class: "node" },
      svg("rect", {
        ...outline,
        fill: isRoot ? INK : "#f1f3f6",
        stroke: victims > 0 ? VERMILION : "none",
      }),
      !isRoot && !isFold && svg("rect", { ...outline, width: 14, fill: shade }),
      text(x + 20, y, label, { "font-size": 12, fill: isRoot ? "white" : isFold ? MUTED : INK }),
    );
    return onHover(box, () => describeBranch(node.data));
  });
  const headings = d3.range(tree.height + 1).map((depth) => {
    const title = depth === 0 ? "Congested" : `Held, ${count(depth, "hop")} back`;
    return text(20 + depth * column, 20, title, { "font-weight": "bold" });
  });
  const picture = drawing(WIDTH, bottom - top + 80, ...headings, ...links, ...boxes);
  if (longest === 0) return picture;
  return arranged([[picture], [rampLegend("Time held", PAUSE_RAMP, longest, timeUnit(longest))]]);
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
      `PAUSE stalled ${count(victim_count, "flow")} that never crossed the congested port`,
    ),
    listed.length < victim_count && note(`The first ${number(listed.length)}:`),
    table(["Job", "From", "To", "Held at"], rows),
  );
}

export function pauseTreeSection(detail: StepDetail): HTMLElement | null {
  const forest = forestOf(detail);
  if (forest.length === 0) return null;
  const nameOf = ({ port, size }: Branch): string =>
    `${port.name}: ${count(size - 1, "port")} held`;
  const root = choice("Tree of", forest.slice(0, MAX_TREES), nameOf, () => {
    shown.redraw();
  });
  const shown = figure("pause-tree", () => drawTree(root.chosen()), root.element);
  const { pause_tree, pause_tree_length, victim_count } = detail;
  return section(
    "pauses",
    "Pause tree",
    note(
      `How PAUSE spread against the traffic in ${shownStep(detail)}. `,
      forest.length > 1 && `${count(forest.length, "port")} congested; the earliest comes first. `,
      forest.length > MAX_TREES && `The first ${number(MAX_TREES)} trees can be chosen. `,
      pause_tree.length < pause_tree_length &&
        `That counts only the first ${number(pause_tree.length)} of the trees' ${count(pause_tree_length, "port")}.`,
    ),
    shown.element,
    victim_count > 0 && victimsTable(detail),
  );
}
