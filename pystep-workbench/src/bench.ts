import type { Failure, Field } from "./api";
import type { Draft } from "./draft";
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
  private readonly history: string[] = [];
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

  /** `typed` names the control that the change is typed into, and which shows it already. */
  edit(change: (pipeline: Pipeline) => void, typed?: string): void {
    const pipeline = new Pipeline(this.draft.text());
    change(pipeline);
    this.setText(pipeline.text, typed);
  }

  setText(text: string, typed?: string): void {
    if (!typed || typed !== this.lastTyped) this.history.push(this.draft.text());
    this.history.splice(0, this.history.length - MOST_UNDONE);
    this.lastTyped = typed;
    this.draft.set(text);
    this.reread(!typed);
  }

  get canUndo(): boolean {
    return this.history.length > 0;
  }

  undo(): void {
    this.lastTyped = undefined;
    this.draft.set(this.history.pop() ?? this.draft.text());
    this.reread(true);
  }

  reread(redraw: boolean): void {
    this.pipeline = new Pipeline(this.draft.text());
    this.asText ||= Boolean(this.pipeline.problem);
    if (this.selection !== "params" && !this.step && !this.input) this.selection = this.first();
    this.onChange(redraw);
  }
}
