// Defines the colours. Okabe and Ito's palette and steadily darkening ramps suit colour-blind
// readers.
import * as d3 from "d3";

export const INK = "#1c2530";
export const MUTED = "#5d6b7a";
export const FAINT = "#dde2e8";
export const BLUE = "#0072b2";
const SKY = "#56b4e9";
const ORANGE = "#e69f00";
export const PALE_ORANGE = "#f7dfab";
export const VERMILION = "#d55e00";
const GREEN = "#009e73";
const PURPLE = "#cc79a7";
const WINE = "#882255"; // This replaces the palette's yellow, which vanishes on white.

export const CATEGORIES = [BLUE, VERMILION, GREEN, ORANGE, PURPLE, SKY, INK, WINE];

/**
 * Maps a share from 0 to 1 to a colour. The palest shades are left out, as they vanish on white.
 */
export type Ramp = (share: number) => string;
export const LOAD_RAMP: Ramp = (share) => d3.interpolateYlGnBu(0.2 + 0.8 * share);
export const PAUSE_RAMP: Ramp = (share) => d3.interpolateYlOrRd(0.15 + 0.85 * share);

const CAUSES = new Map([
  ["oversubscription", { name: "Oversubscription", colour: BLUE }],
  ["ecmp_collision", { name: "ECMP collision", colour: VERMILION }],
  ["incast", { name: "Incast", colour: GREEN }],
  ["pfc_victim", { name: "PFC victim", colour: ORANGE }],
  ["failure", { name: "Failure", colour: PURPLE }],
  ["straggler", { name: "Straggler", colour: SKY }],
  ["loss", { name: "Loss", colour: WINE }],
  ["deadlock", { name: "Deadlock", colour: INK }],
]);

export function causeStyle(kind: string): { name: string; colour: string } {
  return CAUSES.get(kind) ?? { name: kind, colour: MUTED };
}
