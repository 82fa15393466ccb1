import type { Failure, Field } from "./api";
import type { Draft } from "./draft";
import { notify } from "./notices";
import { Pipeline, type Step } from "./pipeline";

/** A step by its place, an input by its name, or the params. */
export type Selection = { step: number } | { input: string } | "params";

const MOST_UNDONE = 100;

/** An open pipeline: what all parts of the page read, and change it through. */
export class Bench {
  pipeline: Pipeline;
  selection: Selection;
  asText: boolean;
  /** Of the last check, preview or run. */
  failure?: Failure;
  /** The fields that inputs and steps had when they were last looked at. */
  readonly seen = new Map<string, Field[]>();
  /** Settles when the inputs have been looked at. */
  looking: Promise<unknown> = Promise.resolve();
  private readonly history: Map<string, string>[] = [];
  private lastTyped?: string;

  /** Only what `redraw` tells of needs the forms to be drawn again. */
  onChange: (redraw: boolean) => void = () => {};

  constructor(
    readonly draft: Draft,
    readonly files: string[],
  ) {
    this.pipeline = new Pipeline(draft.text());
    this.asText = Boolean(this.pipeline.problem);
    this.selection = this.first();
  }

  private first(): Selection {
    const [input] = this.pipeline.inputs.keys();
    return this.pipeline.steps.length ? { step: 0 } : input ? { input } : "params";
  }

  get step(): Step | undefined {
    return typeof this.selection === "object" && "step" in this.selection
      ? this.pipeline.steps[this.selection.step]
      : undefined;
  }

  get input(): string | undefined {
    const name =
      typeof this.selection === "object" && "input" in this.selection ? this.selection.input : undefined;
    return name !== undefined && this.pipeline.inputs.has(name) ? name : undefined;
  }

  /** The fields that the selected step gets. */
  fields(): Field[] {
    const all = (this.step?.sources ?? []).flatMap((source) => this.pipeline.fieldsOf(source, this.seen));
    return [...new Map(all.map((field) => [field.name, field])).values()];
  }

  select(selection: Selection): void {
    this.selection = selection;
    this.onChange(true);
  }

  /**
   * `typed` names the control that the change is typed into, and which shows it already. `scripts` are files
   * that change with it.
   */
  edit(change: (pipeline: Pipeline) => void, typed?: string, scripts: Record<string, string> = {}): void {
    // From before the first key, so that half a value leaves no quotes behind and costs no comment.
    const start =
      typed && typed === this.lastTyped ? this.history.at(-1)!.get(this.draft.path)! : this.draft.text();
    const pipeline = new Pipeline(start);
    let text: string;
    try {
      change(pipeline);
      text = pipeline.text;
    } catch (error) {
      return notify(`This change has to be made under Edit as text: ${(error as Error).message}`);
    }
    this.setTexts({ ...scripts, [this.draft.path]: text }, typed);
  }

  setTexts(texts: Record<string, string>, typed?: string): void {
    if (!typed || typed !== this.lastTyped) this.history.push(this.draft.texts());
    this.history.splice(0, this.history.length - MOST_UNDONE);
    this.lastTyped = typed;
    for (const [path, text] of Object.entries(texts)) this.draft.set(text, path);
    this.reread(!typed);
  }

  get canUndo(): boolean {
    return this.history.length > 0;
  }

  undo(): void {
    this.lastTyped = undefined;
    this.history.pop()?.forEach((text, path) => this.draft.set(text, path));
    this.reread(true);
  }

  /** Takes over what has changed on disk, in the files that have no edits. */
  async follow(): Promise<void> {
    if (await this.draft.reload()) this.startAnew();
  }

  /** After another's change, which Undo must not take back. */
  startAnew(): void {
    this.history.length = 0;
    this.lastTyped = undefined;
    this.reread(true);
  }

  private reread(redraw: boolean): void {
    this.pipeline = new Pipeline(this.draft.text());
    this.asText ||= Boolean(this.pipeline.problem);
    if (this.selection !== "params" && !this.step && !this.input) this.selection = this.first();
    this.onChange(redraw);
  }
}
