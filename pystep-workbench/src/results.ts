import * as api from "./api";
import type { Figures, RunCall, RunEvent } from "./api";
import type { Bench } from "./bench";
import { compare, type FailedRow } from "./comparison";
import { button, counted, fill, h, tabs, type Child } from "./dom";
import { GridView, shown, type Cell } from "./grid";
import { attempt } from "./notices";
import { placeOf, type Step } from "./pipeline";

import { asText } from "./yaml";

const MOST_LINES = 1000;
const MOST_LISTED = 50;

/** The lower part of the page: a preview's rows, or a run's progress and summary. */
export class Results {
  readonly element: HTMLElement;
  /** Those of the last preview. */
  failed: FailedRow[] = [];
  isBusy = false;
  starts = 0;
  private readonly bar = h("div", { class: "bar" });
  private readonly body = h("div", { class: "tables" });
  private readonly messages = h("div");
  private readonly inspector = h("div", { class: "inspector" });
  private readonly prints = h("pre", { class: "prints" });
  private readonly status = h("span", { role: "status", class: "hint" });
  private readonly rows = h(
    "select",
    { "aria-label": "Rows to preview" },
    ...[20, 100, 1000].map((count) => h("option", { value: count }, counted(count, "row"))),
  );
  private told: RunEvent = {};
  private action = "";
  private subject?: { name: string; step?: Step };
  private view = "Both";
  private shownFor?: string;

  constructor(
    private readonly bench: Bench,
    private readonly onChange: () => void,
  ) {
    const side = h(
      "div",
      { class: "side", tabindex: 0, role: "region", "aria-label": "Messages and prints" },
      this.inspector,
      this.messages,
      this.prints,
    );
    this.element = h(
      "section",
      { class: "results", "aria-label": "Results" },
      this.bar,
      h("div", { class: "panes" }, this.body, side),
    );
    fill(
      this.body,
      h("p", { class: "blank" }, "Preview runs the selected step on its first rows, and writes no output."),
    );
    this.drawBar();
  }

  drawBar(): void {
    const hasBoth = this.action === "preview" && this.told.before && this.told.after;
    const canPreview = Boolean(this.bench.step ?? this.bench.input);
    fill(
      this.bar,
      this.isBusy
        ? button("Stop", () => attempt(() => this.stop()), { class: "stop", "data-key": "Preview" })
        : button("Preview", () => attempt(() => this.preview()), {
            class: "primary",
            disabled: !canPreview,
            title: "Ctrl+Enter",
            "aria-keyshortcuts": "Control+Enter",
          }),
      this.rows,
      this.status,
      hasBoth &&
        tabs("Rows to show", ["Before", "After", "Both"], this.view, (view) => {
          this.view = view;
          this.drawGrids();
          this.drawBar();
        }),
    );
  }

  private state(): string {
    const { draft, selection } = this.bench;
    return JSON.stringify([[...draft.texts()], this.action !== "run" && selection]);
  }

  /** Rows of another step, or of older code, are not to pass for this one's. */
  dimIfStale(): void {
    if (!this.isBusy)
      this.body.classList.toggle("stale", this.shownFor !== undefined && this.shownFor !== this.state());
  }

  figuresOf(step: string): Figures | undefined {
    return this.told.progress?.find((each) => each.name === step);
  }

  async stop(): Promise<void> {
    if (this.isBusy && this.told.run) await api.cancel(this.told.run);
  }

  async preview(): Promise<void> {
    const { step, input } = this.bench;
    if (step ?? input)
      await this.start({ action: "preview", step: step?.index, input, rows: Number(this.rows.value) });
  }

  /** One at a time. Gives the last event. */
  async start(call: Partial<RunCall> & Pick<RunCall, "action">): Promise<RunEvent> {
    if (this.isBusy) return {};
    const { bench } = this;
    const began = performance.now();
    this.starts++;
    Object.assign(this, { isBusy: true, told: {}, failed: [], action: call.action });
    this.subject =
      call.action === "run" ? undefined : { name: bench.step?.name ?? bench.input!, step: bench.step };
    bench.failure = undefined;
    for (const part of [this.messages, this.inspector, this.prints]) fill(part);
    this.status.textContent = call.action === "run" ? "Running…" : `Running ${this.subject!.name}…`;
    this.body.classList.add("stale");
    this.onChange();
    try {
      await bench.follow();
      this.shownFor = this.state();
      const last = await api.run(
        { path: bench.draft.path, ...call, texts: { ...bench.draft.changes(), ...call.texts } },
        (event) => this.hear(event),
      );
      bench.failure = last.error?.code === "cancelled" ? undefined : last.error;
      this.conclude(`${((performance.now() - began) / 1000).toFixed(2)} s`);
      return last;
    } catch (lost) {
      this.status.textContent = "No answer";
      throw lost;
    } finally {
      this.isBusy = false;
      this.body.classList.remove("stale");
      this.onChange();
    }
  }

  private hear(event: RunEvent): void {
    Object.assign(this.told, event);
    if (event.note) this.messages.append(h("p", { class: "hint" }, event.note));
    if (event.log) {
      this.prints.append(
        `${this.subject?.name === event.log.step ? "" : `${event.log.step}: `}${event.log.line}\n`,
      );
      if (this.prints.childNodes.length > MOST_LINES) this.prints.firstChild!.remove();
    }
    if (event.progress && this.action === "run") {
      this.body.classList.remove("stale");
      fill(this.body, this.summary(event.progress));
    }
  }

  private conclude(time: string): void {
    const { error, before, after, failed, progress } = this.told;
    const { step, name } = this.subject ?? {};
    if (error)
      this.messages.prepend(
        h("pre", { class: error.code === "cancelled" ? "hint" : "problem" }, error.message),
      );
    if (step && before && step.sources[0]) this.bench.seen.set(step.sources[0], before.fields);
    if (name && after) this.bench.seen.set(name, after.fields);
    const counts =
      after &&
      name &&
      [
        before && `${counted(before.total, "row")} in`,
        `${after.total.toLocaleString("en")} ${before ? "out" : "rows"}`,
      ]
        .filter(Boolean)
        .join(", ");
    this.status.textContent = error
      ? error.code === "cancelled"
        ? "Stopped"
        : "Failed"
      : `${counts ? `${name}: ${counts}` : "Done"}, ${time}`;
    if (this.action === "run") {
      const grid = after && this.grid("Standard output", after, compare(undefined, undefined, after).after);
      fill(this.body, this.summary(progress ?? []), grid?.pane);
    } else if (this.action === "preview") {
      this.failed = compare(step, before, after, failed).failed;
      this.messages.append(...this.listFailed(step));
      this.drawGrids();
    }
  }

  private listFailed(step?: Step): HTMLElement[] {
    if (!this.failed.length) return [];
    const endsRun = !step?.keys.has("error_output") && !step?.keys.has("error_column");
    const most = asText(step?.keys.get("max_errors"));
    const items = this.failed
      .slice(0, MOST_LISTED)
      .map(({ number, line, message }) =>
        h("li", {}, h("b", {}, `Row ${number}${line ? `, line ${line}` : ""} `), message),
      );
    return [
      h(
        "div",
        { class: "problem" },
        h(
          "p",
          {},
          `${counted(this.failed.length, "row")} failed.${endsRun ? " A run would end at the first." : most && ` A run allows ${most}.`}`,
        ),
        h("ul", {}, ...items),
      ),
    ];
  }

  private grid(
    label: string,
    { fields, total }: api.Grid,
    rows: ReturnType<typeof compare>["after"],
    places?: number[],
  ): { view: GridView; pane: HTMLElement } {
    const view = new GridView(label, fields, rows, places, (cell) => this.inspect(cell));
    const caption =
      total > rows.length
        ? `${label}: the first ${rows.length.toLocaleString("en")} of ${counted(total, "row")}`
        : label;
    return { view, pane: h("div", { class: "pane" }, h("h2", {}, caption), view.element) };
  }

  private drawGrids(): void {
    const { before, after, failed } = this.told;
    const rows = compare(this.subject?.step, before, after, failed);
    const left =
      before && (this.view !== "After" || !after) ? this.grid("Before", before, rows.before) : undefined;
    const right =
      after && (this.view !== "Before" || !before)
        ? this.grid(before ? "After" : "Rows", after, rows.after, rows.places)
        : undefined;
    fill(this.body, left?.pane, right?.pane);
    right?.view.showNews();
    if (left && right && rows.isAligned) {
      const pair = [left.view.element, right.view.element];
      pair.forEach((one, at) =>
        one.addEventListener(
          "scroll",
          () => one.matches(":hover, :focus") && (pair[1 - at]!.scrollTop = one.scrollTop),
        ),
      );
    }
  }

  private inspect({ field, value, was }: Cell): void {
    fill(
      this.inspector,
      h("h2", {}, field.name, h("small", {}, field.type)),
      h("pre", {}, shown(value)),
      was !== undefined && h("pre", { class: "hint" }, "was ", shown(was)),
    );
  }

  private summary(figures: Figures[]): HTMLElement {
    const isOver = Boolean(this.told.done);
    const rows = this.bench.pipeline.steps.map(({ name, keys }): Child => {
      const written = isOver && placeOf(keys.get("output"));
      const step = figures.find((each) => each.name === name);
      const share = isOver
        ? 1
        : !step
          ? 0
          : step.rows_expected
            ? step.rows_in / step.rows_expected
            : this.told.error
              ? 0
              : undefined;
      const numbers = step
        ? [
            ...[step.rows_in, step.rows_out, step.rows_failed].map((count) => count.toLocaleString("en")),
            step.workers ? String(step.workers) : "SQL",
            step.seconds.toFixed(1),
          ]
        : Array<string>(5).fill("");
      return h(
        "tr",
        {},
        h(
          "th",
          { scope: "row" },
          name,
          written && h("small", {}, `→ ${written}`),
          ...(step?.notes ?? []).map((note) => h("small", {}, note)),
        ),
        h("td", {}, h("progress", { value: share, "aria-label": `Progress of ${name}` })),
        ...numbers.map((text) => h("td", {}, text)),
      );
    });
    const head = h(
      "tr",
      {},
      ...["Step", "Progress", "In", "Out", "Failed", "Workers", "Seconds"].map((title) =>
        h("th", { scope: "col" }, title),
      ),
    );
    return h(
      "div",
      { class: "summary", tabindex: 0, role: "region", "aria-label": "Summary" },
      h("table", {}, head, ...rows),
    );
  }
}
