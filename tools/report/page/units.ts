// Formats quantities with their units.

export interface Unit {
  name: string;
  size: number;
}

function unitFor(amount: number, step: number, names: string[]): Unit {
  let power = 0;
  while (power + 1 < names.length && Math.abs(amount) >= step ** (power + 1)) power += 1;
  return { name: names[power] ?? "", size: step ** power };
}

export const timeUnit = (ps: number): Unit => unitFor(ps, 1000, ["ps", "ns", "µs", "ms", "s"]);
export const byteUnit = (amount: number): Unit =>
  unitFor(amount, 1024, ["B", "KiB", "MiB", "GiB", "TiB"]);

/** Formats four significant digits, as the program does, or a whole number from 1,000 on. */
export function number(value: number): string {
  return value.toLocaleString(
    "en-US",
    Math.abs(value) < 1000 ? { maximumSignificantDigits: 4 } : { maximumFractionDigits: 0 },
  );
}

const inUnit = (amount: number, unit: Unit): string => `${number(amount / unit.size)} ${unit.name}`;

export const time = (ps: number): string => (ps === 0 ? "0 s" : inUnit(ps, timeUnit(ps)));
export const bytes = (amount: number): string => inUnit(amount, byteUnit(amount));

export function percent(share: number, digits = 3): string {
  return `${(100 * share).toLocaleString("en-US", { maximumSignificantDigits: digits })}%`;
}

export function count(amount: number, noun: string): string {
  const plural = noun === "leaf" ? "leaves" : `${noun}s`;
  return `${number(amount)} ${amount === 1 ? noun : plural}`;
}

export function shortened(text: string, most: number): string {
  const letters = Array.from(text);
  return letters.length > most ? `${letters.slice(0, most - 1).join("")}…` : text;
}
