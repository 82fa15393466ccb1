export type Child = Node | string | false | null | undefined;
type Attributes = Record<string, string | number | boolean | undefined | ((event: never) => unknown)>;

/** An element. Strings among its children are text, never markup. */
export function h<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  attributes: Attributes = {},
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name.slice(2), value as EventListener);
    else if (name.startsWith("aria-") && value !== undefined) element.setAttribute(name, String(value));
    else if (value !== undefined && value !== false)
      element.setAttribute(name, value === true ? "" : String(value));
  }
  fill(element, ...children);
  return element;
}

// A button that is replaced while it is pressed would lose its click.
let pressed: Element | null = null;
const postponed = new Map<Element, Child[]>();
addEventListener("pointerdown", ({ target }) => (pressed = (target as Element).closest("button")));
for (const end of ["pointerup", "pointercancel"])
  addEventListener(end, () => {
    pressed = null;
    setTimeout(() => postponed.forEach((children, element) => pressed || fill(element, ...children)));
  });

/** Replaces the children. The focus stays with the one of the same `data-key`. */
export function fill(element: Element, ...children: Child[]): void {
  postponed.delete(element);
  if (element.contains(pressed)) return void postponed.set(element, children);
  const key = element.contains(document.activeElement) && document.activeElement?.getAttribute("data-key");
  element.replaceChildren(...children.filter((child): child is Node | string => Boolean(child)));
  if (key) element.querySelector<HTMLElement>(`[data-key="${CSS.escape(key)}"]`)?.focus();
}

export function button(
  label: string,
  onclick: () => unknown,
  attributes: Attributes = {},
): HTMLButtonElement {
  return h("button", { type: "button", onclick, "data-key": label, ...attributes }, label);
}

/** A row of tabs, among which the arrow keys move. */
export function tabs(
  label: string,
  names: string[],
  current: string,
  choose: (name: string) => void,
): HTMLElement {
  const onkeydown = (event: KeyboardEvent): void => {
    const by = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    const next = by && all.at((names.indexOf(current) + by) % names.length);
    if (next) {
      next.focus();
      next.click();
    }
  };
  const all = names.map((name) =>
    button(name, () => choose(name), {
      role: "tab",
      "aria-selected": name === current,
      tabindex: name === current ? 0 : -1,
      "data-key": `${label} ${name}`,
    }),
  );
  return h("div", { role: "tablist", "aria-label": label, onkeydown }, ...all);
}

export function counted(count: number, noun: string): string {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}
