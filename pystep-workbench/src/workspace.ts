import type { EditorView } from "@codemirror/view";
import { run } from "./api";
import type { Bench } from "./bench";
import { button, fill, h, tabs, type Child } from "./dom";
import { createEditor, mark, type Code, type Mark } from "./editor";
import { inputForm, paramsForm } from "./forms";
import { inputTab } from "./input-tab";
import { attempt, dismiss, notify } from "./notices";
import { outline } from "./outline";
import { declare, outputTab, withoutFields } from "./output-tab";
import { isData } from "./paths";
import { Results } from "./results";
import { scriptCode, scriptPath, scriptSettings } from "./script-tab";
import { asMap, asText } from "./yaml";

const CHECK_AFTER_MILLIS = 700;

/** The page of an open pipeline. */
export class Workspace {
  readonly tools = h("div", { class: "tools" });
  readonly element: HTMLElement;
  private readonly nav = h("nav", { "aria-label": "Inputs and steps" });
  private readonly form = h("section", { class: "form", "aria-label": "Settings" });
  private readonly problem = h("div", { role: "status" });
  private readonly results: Results;
  private editor?: EditorView;
  private tab = "Script";
  private part = "script";
  private checked: string;
  private timer?: number;
  private drawings = 0;
  private previewed?: string;

  constructor(private readonly bench: Bench) {
    this.results = new Results(bench, () => {
      if (this.results.isBusy) this.previewed = bench.step?.name;
      this.refresh();
    });
    this.element = h(
      "main",
      { class: "workspace" },
      this.nav,
      h("div", { class: "work" }, this.form, this.problem, this.results.element),
    );
    this.checked = JSON.stringify(bench.draft.changes());
    bench.onChange = (redraw) => {
      if (redraw) attempt(() => this.drawForm());
      this.refresh();
      this.checkSoon();
    };
    addEventListener("focus", () => void bench.follow().catch(() => {}));
    addEventListener("keydown", (event) => {
      const action =
        event.ctrlKey || event.metaKey
          ? { s: () => this.save(), Enter: () => (event.shiftKey ? this.run() : this.results.preview()) }[
              event.key
            ]
          : undefined;
      if (action) {
        event.preventDefault();
        // A name counts only once it is left.
        const box = document.activeElement;
        if (box instanceof HTMLInputElement) {
          box.blur();
          box.focus();
        }
        setTimeout(attempt, 0, action);
      }
    });
  }

  /** Reads the pipeline and its local inputs, which runs none of its code. */
  async open(): Promise<void> {
    const { bench } = this;
    if (bench.pipeline.steps.length || bench.pipeline.problem) {
      bench.failure = (
        await run({ path: bench.draft.path, action: "read", texts: bench.draft.changes() })
      ).error;
      bench.asText ||= /unknown key|occurs twice/.test(bench.failure?.message ?? "");
    }
    const looking = (bench.looking = this.lookAtInputs());
    await this.drawForm();
    this.refresh();
    await looking;
  }

  private async lookAtInputs(): Promise<void> {
    const { bench } = this;
    for (const [input, value] of bench.pipeline.inputs) {
      const path = asText(value) || asText(asMap(value).get("path"));
      const state = JSON.stringify([input, value], (_, each: unknown) =>
        each instanceof Map ? [...each] : each,
      );
      if (isData(path) && !/^\w+:/.test(path) && !this.lookedAt.has(state)) {
        this.lookedAt.add(state);
        await run(
          { path: bench.draft.path, action: "preview", input, rows: 0, texts: bench.draft.changes() },
          ({ after }) => after && bench.seen.set(input, after.fields),
        );
      }
    }
  }

  private readonly lookedAt = new Set<string>();

  private checkSoon(): void {
    const { bench } = this;
    const state = JSON.stringify(bench.draft.changes());
    if (state === this.checked) return;
    this.checked = state;
    this.results.failed = [];
    clearTimeout(this.timer);
    this.timer = window.setTimeout(
      () =>
        attempt(async () => {
          const before = this.results.starts;
          const { error } =
            bench.pipeline.steps.length || bench.pipeline.problem
              ? await run({ path: bench.draft.path, action: "check", texts: bench.draft.changes() })
              : {};
          // A preview since then knows more.
          if (state === this.checked && before === this.results.starts && !this.results.isBusy)
            bench.failure = error;
          this.refresh();
          await (bench.looking = this.lookAtInputs());
        }),
      CHECK_AFTER_MILLIS,
    );
  }

  /** Draws all that is not typed into. */
  private refresh(): void {
    const { bench, results } = this;
    if (results.isBusy) clearTimeout(this.timer);
    const toggle = (): void => {
      bench.asText = !bench.asText;
      bench.onChange(true);
    };
    fill(
      this.tools,
      h("span", { class: "hint" }, bench.draft.isChanged ? "Unsaved changes" : "Saved"),
      button("Undo", () => bench.undo(), { disabled: !bench.canUndo }),
      button("Edit as text", toggle, {
        "aria-pressed": bench.asText,
        disabled: Boolean(bench.pipeline.problem),
      }),
      button("Save", () => attempt(() => this.save()), { title: "Ctrl+S", "aria-keyshortcuts": "Control+S" }),
      button("Save and run", () => attempt(() => this.run()), {
        class: "primary",
        disabled: results.isBusy,
        title: "Ctrl+Shift+Enter",
      }),
    );
    fill(
      this.nav,
      ...(bench.pipeline.problem
        ? [h("p", { class: "hint" }, "The steps show once the file can be read.")]
        : outline(bench)),
    );
    const message = bench.pipeline.problem ?? bench.failure?.message.split("\n")[0];
    fill(this.problem, message && h("p", { class: "problem" }, message));
    if (this.editor) mark(this.editor, this.wrongLine());
    results.drawBar();
    results.dimIfStale();
  }

  /** The line to mark in what the editor shows. */
  private wrongLine(): Mark | undefined {
    const { failure, step, asText: isText, pipeline } = this.bench;
    const lineIn = (pattern: RegExp, message = ""): Mark => ({
      line: Number(pattern.exec(message)?.[1]),
      message,
    });
    if (isText) return lineIn(/(?:ya?ml,| at) line (\d+)/i, pipeline.problem ?? failure?.message);
    if (!step) return undefined;
    if (step.mode === "sql")
      return failure?.message.startsWith(`Step '${step.name}'`)
        ? lineIn(/SQL line (\d+)/, failure.message)
        : undefined;
    const { script } = failure ?? {};
    if (script?.step !== step.name)
      return this.previewed === step.name && this.part === "script" ? this.results.failed[0] : undefined;
    const part = [...script.traceback.matchAll(/File "<(setup|finish|script)>"/g)].at(-1)?.[1] ?? "script";
    return part === this.part
      ? { line: script.line, message: `${script.type}: ${script.message}` }
      : undefined;
  }

  private async drawForm(): Promise<void> {
    const { bench } = this;
    const drawing = ++this.drawings;
    const path = bench.asText ? undefined : scriptPath(bench);
    const unread = path && (await bench.draft.load(path).catch((error: Error) => error.message));
    if (drawing !== this.drawings) return;
    this.editor?.destroy();
    this.editor = undefined;
    const page = (...children: Child[]): HTMLElement => h("div", { class: "page" }, ...children);
    if (bench.asText)
      fill(
        this.form,
        this.edit({
          label: "Pipeline file",
          language: "yaml",
          text: bench.draft.text(),
          change: (text) => bench.setTexts({ [bench.draft.path]: text }, "text"),
        }),
      );
    else if (bench.input) fill(this.form, page(...inputForm(bench, bench.input)));
    else if (!bench.step) fill(this.form, page(...paramsForm(bench)));
    else if (bench.step.mode === "sql") fill(this.form, this.script(undefined));
    else {
      const getFields = (): void =>
        attempt(async () => {
          const { index, name } = bench.step!;
          const last = await this.results.start({
            action: "infer",
            step: index,
            texts: { [bench.draft.path]: withoutFields(bench) },
          });
          if (bench.step?.index === index) declare(bench, last, this.results.figuresOf(name));
        });
      const body =
        this.tab === "Script"
          ? this.script(unread || undefined)
          : page(...(this.tab === "Input" ? inputTab(bench) : outputTab(bench, getFields)));
      body.setAttribute("role", "tabpanel");
      body.setAttribute("aria-label", this.tab);
      fill(
        this.form,
        tabs("Settings", ["Script", "Input", "Output"], this.tab, (tab) => this.show({ tab })),
        body,
      );
    }
    if (this.editor) mark(this.editor, this.wrongLine());
  }

  private show(what: { tab: string } | { part: string }): void {
    Object.assign(this, what);
    attempt(() => this.drawForm());
  }

  private script(unread: string | undefined): HTMLElement {
    const { bench } = this;
    const hasParts = bench.step!.mode === "variables";
    if (!hasParts) this.part = "script";
    const code = unread && this.part === "script" ? undefined : scriptCode(bench, this.part);
    return h(
      "div",
      { class: "script" },
      h(
        "div",
        { class: "code" },
        hasParts && tabs("Code", ["setup", "script", "finish"], this.part, (part) => this.show({ part })),
        code
          ? this.edit(code)
          : h("p", { class: "blank" }, unread ?? "This script is read when the step runs."),
      ),
      h("div", { class: "settings" }, ...scriptSettings(bench)),
    );
  }

  private edit(code: Code): HTMLElement {
    this.editor = createEditor(code);
    return this.editor.dom;
  }

  private async save(): Promise<boolean> {
    const { bench } = this;
    const conflict = await bench.draft.save();
    this.refresh();
    if (conflict === undefined) dismiss();
    else {
      const setAside = async (): Promise<void> => {
        const copy = await bench.draft.setAside(conflict);
        bench.startAnew();
        notify(`This is now the version from disk. Yours is in ${copy}.`);
      };
      notify(
        `${conflict} has changed on disk since you opened it, so it was not saved.`,
        button("Save mine as a copy, and load that one", () => attempt(setAside)),
      );
    }
    return conflict === undefined;
  }

  private async run(): Promise<void> {
    if (await this.save()) await this.results.start({ action: "run" });
  }
}
