// Defines the colours. Okabe and Ito's palette and steadily darkening ramps suit colour-blind
// readers.
import * as d3 from "d3";

export const INK = "#1c2530";
export const MUTED = "#5d6b7a";
export const FAINT = "#dde2e8";
export const BLUE = "#0072b2";
export const SKY = "#56b4e9";
export const ORANGE = "#e69f00";
export const PALE_ORANGE = "#f7dfab";
export const VERMILION = "#d55e00";
export const GREEN = "#009e73";
export const PURPLE = "#cc79a7";
const WINE = "#882255"; // This replaces the palette's yellow, which vanishes on white.

export const CATEGORIES = [BLUE, VERMILION, GREEN, ORANGE, PURPLE, SKY, INK, WINE];

/**
 * Maps a share from 0 to 1 to a colour. The palest shades are left out, as they vanish on white.
 */
export type Ramp = (share: number) => string;
// A full link is no fault, so load stops short of the darkest shades.
export const LOAD_RAMP: Ramp = (share) => d3.interpolateYlGnBu(0.2 + 0.55 * share);
export const PAUSE_RAMP: Ramp = (share) => d3.interpolateYlOrRd(0.15 + 0.85 * share);

const CAUSES = new Map([
  ["oversubscription", { name: "Oversubscription", colour: BLUE }],
  ["ecmp_collision", { name: "ECMP collision", colour: VERMILION }],
  ["incast", { name: "Incast", colour: GREEN }],
  ["pfc_victim", { name: "Spreading flow control", colour: ORANGE }],
  ["failure", { name: "Failure", colour: PURPLE }],
  ["straggler", { name: "Straggler", colour: SKY }],
  ["loss", { name: "Loss", colour: WINE }],
  ["deadlock", { name: "Deadlock", colour: INK }],
  // From here on the colours are Paul Tol's.
  ["congestion_control", { name: "Congestion control", colour: "#332288" }],
  ["timeout", { name: "Timeout", colour: "#cc6677" }],
  ["scale_up", { name: "Shared scale-up links", colour: "#44aa99" }],
  ["latency", { name: "Latency", colour: "#999933" }],
  ["window", { name: "Too small a window", colour: "#117733" }],
  ["placement", { name: "Placement", colour: "#aa4499" }],
  ["unexplained", { name: "Unexplained", colour: "#8b98a5" }],
]);

export function causeStyle(kind: string): { name: string; colour: string } {
  return CAUSES.get(kind) ?? { name: kind, colour: MUTED };
}
