import type { Field } from "./api";
import type { Row } from "./comparison";
import { h, type Child } from "./dom";

const HEAD = 42;
const NUMBERS = 48;
const CHARACTER = 7.6;
const MOST_CHARACTERS = 36;

export interface Cell {
  field: Field;
  value: string | null;
  /** Only of one that has changed. */
  was?: string | null;
}

const isFigure = (value: string | null | undefined): boolean =>
  Boolean(value && /^\s*<(\?xml|svg|!DOCTYPE svg)/.test(value) && value.trimEnd().endsWith("</svg>"));

/** A figure is an image, in which no script runs and from which nothing is loaded. */
export function shown(value: string | null): Child {
  if (value === null) return h("i", { class: "null" }, "null");
  if (value === "") return h("i", { class: "empty" }, '""');
  if (value !== value.trim() && !isFigure(value)) return h("span", { class: "spaced" }, value);
  return isFigure(value)
    ? h("img", { alt: "A figure", src: `data:image/svg+xml,${encodeURIComponent(value)}` })
    : value;
}

/** Gives a parent just the children of these places, in order, after its first. Those that it has already stay. */
function show(
  parent: HTMLElement,
  places: number[],
  draw: (place: number) => HTMLElement,
): Map<number, HTMLElement> {
  const children = [...parent.children].slice(1) as HTMLElement[];
  const had = new Map(children.map((child) => [Number(child.dataset.place), child]));
  const now = new Map(places.map((place) => [place, had.get(place) ?? draw(place)]));
  had.forEach((child, place) => now.has(place) || child.remove());
  let last = parent.firstElementChild!;
  for (const [place, child] of now) {
    if (!had.has(place)) {
      child.dataset.place = String(place);
      last.after(child);
    }
    last = child;
  }
  return now;
}

/** A table that has only its visible cells in the page. */
export class GridView {
  readonly element: HTMLElement;
  private readonly head = h(
    "div",
    { role: "row", class: "head", "aria-rowindex": 1 },
    h("div", { role: "columnheader", class: "corner" }, "Row"),
  );
  private readonly sheet = h("div", { class: "sheet" }, this.head);
  /** The left edge of each column, and the right one of the last. */
  private readonly edges = [NUMBERS];
  private readonly height: number;
  private cursor?: { row: number; column: number };

  /** `places` are those of the fields in the rows that these were made from; -1 for a new one. */
  constructor(
    private readonly label: string,
    private readonly fields: Field[],
    private readonly rows: Row[],
    private readonly places: number[] | undefined,
    private readonly inspect: (cell: Cell) => void,
  ) {
    const sample = rows.slice(0, 100);
    this.height = sample.some((row) => row.cells.some(isFigure)) ? 120 : 26;
    fields.forEach((field, at) => {
      const longest = Math.max(
        field.name.length + (places?.[at] === -1 ? 5 : 0),
        field.type.length * 0.85,
        4,
        ...sample.map((row) => row.cells[at]?.length ?? 0),
      );
      this.edges.push(this.edges[at]! + Math.round(20 + CHARACTER * Math.min(longest, MOST_CHARACTERS)));
    });
    Object.assign(this.sheet.style, {
      width: `${this.edges.at(-1)}px`,
      height: `${HEAD + rows.length * this.height}px`,
    });
    this.element = h(
      "div",
      {
        class: "grid",
        role: "grid",
        tabindex: 0,
        "aria-label": label,
        "aria-readonly": true,
        "aria-rowcount": rows.length + 1,
        "aria-colcount": fields.length + 1,
        onscroll: () => this.draw(),
        onkeydown: (event: KeyboardEvent) => this.move(event),
      },
      this.sheet,
    );
    new ResizeObserver(() => this.draw()).observe(this.element);
  }

  private cell(row: Row, column: number): Cell {
    const value = row.cells[column] ?? null;
    const was = row.was?.[this.places?.[column] ?? -1];
    return { field: this.fields[column]!, value, was: was === value ? undefined : was };
  }

  /** Scrolls to the first column that is new or has changes. */
  showNews(): void {
    const column = this.fields.findIndex(
      (_, at) => this.places?.[at] === -1 || this.rows.some((row) => this.cell(row, at).was !== undefined),
    );
    const spare = this.element.clientWidth - NUMBERS;
    if (column >= 0 && this.edges[column + 1]! > this.element.clientWidth)
      this.element.scrollLeft = Math.min(this.edges[column]! - NUMBERS, this.edges.at(-1)! - spare);
  }

  private draw(): void {
    const { scrollTop, scrollLeft, clientHeight, clientWidth } = this.element;
    const first = Math.max(0, Math.floor(scrollTop / this.height) - 4);
    const rows = [...this.rows.keys()].slice(first, first + Math.ceil(clientHeight / this.height) + 8);
    const columns = [...this.fields.keys()].filter(
      (at) => this.edges[at + 1]! > scrollLeft - 200 && this.edges[at]! < scrollLeft + clientWidth + 200,
    );
    show(this.head, columns, (column) => this.drawHeader(column));
    show(this.sheet, rows, (row) => this.drawRow(row)).forEach((element, row) => {
      if (!element.querySelector(".error")) show(element, columns, (column) => this.drawCell(row, column));
    });
    if (this.sheet.querySelector(".current"))
      this.element.setAttribute("aria-activedescendant", `${this.label}-cell`);
    else this.element.removeAttribute("aria-activedescendant");
  }

  private place(column: number): string {
    return `left:${this.edges[column]}px;width:${this.edges[column + 1]! - this.edges[column]!}px`;
  }

  private drawHeader(column: number): HTMLElement {
    const { name, type } = this.fields[column]!;
    return h(
      "div",
      { role: "columnheader", "aria-colindex": column + 2, style: this.place(column), title: name },
      h("b", {}, name, this.places?.[column] === -1 && h("mark", {}, "new")),
      h("small", {}, type),
    );
  }

  private drawRow(at: number): HTMLElement {
    const { error, number, cells } = this.rows[at]!;
    return h(
      "div",
      {
        role: "row",
        "aria-rowindex": at + 2,
        class: error && "failed",
        style: `top:${HEAD + at * this.height}px;height:${this.height}px`,
      },
      h("div", { role: "rowheader", title: error }, String(number)),
      error && !cells.length && h("div", { role: "gridcell", class: "error", title: error }, error),
    );
  }

  private drawCell(row: number, column: number): HTMLElement {
    const { field, value, was } = this.cell(this.rows[row]!, column);
    const isCurrent = this.cursor?.row === row && this.cursor.column === column;
    const marks = [
      this.places?.[column] === -1 && "new",
      was !== undefined && "changed",
      isCurrent && "current",
      /^(u?int|double|float|decimal)/.test(field.type) && "number",
    ];
    return h(
      "div",
      {
        role: "gridcell",
        id: isCurrent && `${this.label}-cell`,
        "aria-colindex": column + 2,
        class: marks.filter(Boolean).join(" "),
        style: this.place(column),
        title: was !== undefined && `Was ${was === null ? "null" : JSON.stringify(was)}`,
        onclick: () => this.choose(row, column),
      },
      shown(value),
    );
  }

  private choose(row: number, column: number): void {
    this.cursor = { row, column };
    this.sheet.replaceChildren(this.head);
    const view = this.element;
    view.scrollTop = Math.min(
      row * this.height,
      Math.max(view.scrollTop, HEAD + (row + 1) * this.height - view.clientHeight),
    );
    view.scrollLeft = Math.min(
      this.edges[column]! - NUMBERS,
      Math.max(view.scrollLeft, this.edges[column + 1]! - view.clientWidth),
    );
    this.draw();
    if (this.rows[row]!.cells.length) this.inspect(this.cell(this.rows[row]!, column));
  }

  private move(event: KeyboardEvent): void {
    const page = Math.floor(this.element.clientHeight / this.height) - 1;
    const by = {
      ArrowUp: [-1, 0],
      ArrowDown: [1, 0],
      ArrowLeft: [0, -1],
      ArrowRight: [0, 1],
      PageUp: [-page, 0],
      PageDown: [page, 0],
      Home: [0, -1e6],
      End: [0, 1e6],
    }[event.key];
    if (!by || !this.rows.length || !this.fields.length) return;
    event.preventDefault();
    const within = (at: number, count: number): number => Math.max(0, Math.min(count - 1, at));
    if (this.cursor)
      this.choose(
        within(this.cursor.row + by[0]!, this.rows.length),
        within(this.cursor.column + by[1]!, this.fields.length),
      );
    else this.choose(0, 0);
  }
}
