/** The controls of the forms. Each reports a change as it is typed, and is not drawn again for it. */
import { button, h, type Child } from "./dom";

let lists = 0;

export interface Entry {
  label: string;
  hint?: string;
  /** Offered while typing. */
  options?: string[];
}

function input(
  entry: Entry,
  value: string,
  oninput: (value: string) => void,
  event = "oninput",
): [HTMLInputElement, Child] {
  const list = entry.options?.length ? `list-${++lists}` : undefined;
  const box: HTMLInputElement = h("input", {
    value,
    list,
    placeholder: entry.hint,
    "aria-label": entry.label,
    "data-key": entry.label,
    spellcheck: "false",
    autocomplete: "off",
    [event]: () => oninput(box.value),
  });
  return [
    box,
    list && h("datalist", { id: list }, ...entry.options!.map((option) => h("option", { value: option }))),
  ];
}

export function text(entry: Entry, value: string, change: (value: string) => void): HTMLElement {
  return h("label", { class: "control" }, h("span", {}, entry.label), ...input(entry, value, change));
}

/** One that reports only when it is left, since half a name would do harm. */
export function wholeText(entry: Entry, value: string, change: (value: string) => void): HTMLElement {
  // Later, so that the focus has moved on before the form is drawn again.
  return h(
    "label",
    { class: "control" },
    h("span", {}, entry.label),
    ...input(entry, value, (whole) => setTimeout(change, 0, whole), "onchange"),
  );
}

export function choice(
  label: string,
  choices: [value: string, shown: string][],
  value: string,
  change: (value: string) => void,
): HTMLElement {
  const all = choices.some(([each]) => each === value) ? choices : [...choices, [value, value]];
  const select: HTMLSelectElement = h(
    "select",
    { "aria-label": label, "data-key": label, onchange: () => change(select.value) },
    ...all.map(([each, shown]) => h("option", { value: each, selected: each === value }, shown)),
  );
  return h("label", { class: "control" }, h("span", {}, label), select);
}

export function check(label: string, checked: boolean, change: (checked: boolean) => void): HTMLElement {
  const box: HTMLInputElement = h("input", {
    type: "checkbox",
    checked,
    "data-key": label,
    onchange: () => change(box.checked),
  });
  return h("label", { class: "check" }, box, label);
}

/** A list of rows with a text for each column. Those that lack one of the `needed` first do not count yet. */
export function rows(
  label: string,
  columns: Entry[],
  values: string[][],
  change: (rows: string[][]) => void,
  needed = columns.length,
): HTMLElement {
  const body = h("div", { class: "rows" });
  const report = (): void => {
    const all = [...body.children].map((row) => [...row.querySelectorAll("input")]);
    const isFirst = (row: HTMLInputElement[]): boolean =>
      columns.length === 1 || all.find((other) => other[0]!.value === row[0]!.value) === row;
    for (const row of all)
      row[0]!.setCustomValidity(isFirst(row) || !row[0]!.value ? "" : "This is here twice");
    change(
      all
        .filter(isFirst)
        .map((row) => row.map((box) => box.value))
        .filter((row) => row.slice(0, needed).every(Boolean)),
    );
  };
  const addRow = (cells: string[]): HTMLElement => {
    const remove = (): void => {
      row.remove();
      add.focus();
      report();
    };
    const row = h(
      "div",
      {},
      ...columns.flatMap((column, at) => input({ hint: column.label, ...column }, cells[at] ?? "", report)),
      button("×", remove, { "aria-label": `Remove from ${label}`, class: "quiet" }),
    );
    return body.appendChild(row);
  };
  const add = button("+ Add", () => addRow([]).querySelector("input")!.focus(), {
    "aria-label": `Add to ${label}`,
    class: "quiet",
    "data-key": label,
  });
  values.forEach(addRow);
  return h(
    "div",
    { class: `control columns-${columns.length}`, role: "group", "aria-label": label },
    h("span", {}, label),
    body,
    add,
  );
}

export function section(title: string, ...controls: Child[]): Child {
  return (
    controls.some(Boolean) &&
    h("section", {}, h("h2", {}, title), h("div", { class: "controls" }, ...controls))
  );
}
