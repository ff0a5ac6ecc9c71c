// Makes the page's elements. Strings always become text nodes, so a user's names cannot be markup.
import * as d3 from "d3";

export type Child = Node | string | false | null | undefined;

function present(children: Child[]): (Node | string)[] {
  return children.filter((child): child is Node | string => Boolean(child));
}

export function html<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  className: string,
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  const element = document.createElement(tag);
  if (className) element.className = className;
  element.append(...present(children));
  return element;
}

export function svg<Tag extends keyof SVGElementTagNameMap>(
  tag: Tag,
  attributes: Record<string, string | number>,
  ...children: Child[]
): SVGElementTagNameMap[Tag] {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  // D3 knows the namespace of a name such as xlink:href.
  for (const [name, value] of Object.entries(attributes)) d3.select(element).attr(name, value);
  element.append(...present(children));
  return element;
}

export function section(id: string, title: string, ...children: Child[]): HTMLElement {
  const element = html("section", "", html("h2", "", title), ...children);
  element.id = id;
  return element;
}

export const note = (...children: Child[]): HTMLElement => html("p", "note", ...children);

export function button(label: string, onClick: () => void): HTMLButtonElement {
  const element = html("button", "", label);
  element.addEventListener("click", onClick);
  return element;
}

export function table(headings: string[], rows: Child[][]): HTMLElement {
  const row = (tag: "th" | "td", cells: Child[]): HTMLElement =>
    html("tr", "", ...cells.map((cell) => html(tag, "", cell)));
  const body = html("tbody", "", ...rows.map((cells) => row("td", cells)));
  return html("div", "scrolls", html("table", "", html("thead", "", row("th", headings)), body));
}

export interface Choice<Item> {
  element: HTMLElement;
  chosen: () => Item;
}

/** Makes a selector: buttons, or a menu if the names are long. It is hidden for a single item. */
export function choice<Item>(
  label: string,
  items: Item[],
  nameOf: (item: Item) => string,
  onChange: () => void,
  first = 0,
): Choice<Item> {
  let position = first;
  const names = items.map(nameOf);
  const element = html("span", "choice", html("span", "label", label));
  if (names.join("").length > 100) {
    const menu = html("select", "", ...names.map((name) => html("option", "", name)));
    menu.setAttribute("aria-label", label);
    menu.selectedIndex = position;
    menu.addEventListener("change", () => {
      position = menu.selectedIndex;
      onChange();
    });
    element.append(menu);
  } else {
    const buttons = names.map((name, index) =>
      button(name, () => {
        position = index;
        markChosen();
        onChange();
      }),
    );
    const markChosen = (): void => {
      buttons.forEach((each, index) => {
        each.setAttribute("aria-pressed", String(index === position));
      });
    };
    markChosen();
    element.append(...buttons);
  }
  element.hidden = items.length < 2;
  return { element, chosen: () => items[position] as Item };
}

export function download(name: string, type: string, content: BlobPart): void {
  const link = html("a", "");
  link.download = name;
  link.href = URL.createObjectURL(new Blob([content], { type }));
  link.click();
  URL.revokeObjectURL(link.href);
}
