import { isSeq, type Document, type YAMLSeq } from "yaml";
import type { Field } from "./api";
import {
  asList,
  asMap,
  asText,
  parse,
  renameKey,
  set,
  stringify,
  valueOf,
  type Path,
  type Value,
} from "./yaml";

export interface Step {
  index: number;
  name: string;
  /** `sql`, or a Python step's mode. */
  mode: string;
  keys: Map<string, Value>;
  /** The inputs and steps whose rows it reads; and with those, its whole tables. */
  from: string[];
  sources: string[];
}

/** What a pipeline's text says, and the changes to it that concern several of its steps. */
export class Pipeline {
  private readonly document: Document;
  readonly root: Map<string, Value>;
  readonly inputs: Map<string, Value>;
  readonly steps: Step[] = [];
  /** Why it can be edited only as text. */
  readonly problem?: string;

  constructor(text: string) {
    this.document = parse(text);
    const [error] = this.document.errors;
    let value: Value = null;
    try {
      value = error ? null : valueOf(this.document);
    } catch (unresolved) {
      this.problem = `This is not valid YAML: ${(unresolved as Error).message}`;
    }
    this.root = asMap(value);
    this.inputs = asMap(this.root.get("inputs"));
    const steps = this.root.get("steps");
    if (error) this.problem = `This is not valid YAML: ${error.message.split(":\n")[0]}`;
    else if (
      !Array.isArray(steps) ||
      !isSeq(this.document.get("steps")) ||
      !steps.every((step) => step instanceof Map)
    )
      this.problem ??= "A pipeline needs `steps`, a list of steps with their keys";
    else steps.forEach((keys, index) => this.steps.push(this.read(keys, index)));
  }

  private read(keys: Map<string, Value>, index: number): Step {
    const name = asText(keys.get("name")) || `step${index + 1}`;
    if (keys.has("sql")) {
      const words = asText(keys.get("sql")).toLowerCase();
      const from = this.namesBefore(index).filter((each) =>
        new RegExp(`(?<![\\w$])${each.toLowerCase().replace(/\W/g, "\\$&")}(?!\\w)`).test(words),
      );
      return { index, name, mode: "sql", keys, from, sources: from };
    }
    const mode = asText(keys.get("mode")) || "row";
    const tables = [...asMap(keys.get("tables"))].map(sourceOf);
    const from =
      mode === "table" && tables.length
        ? []
        : keys.has("from")
          ? asList(keys.get("from"))
          : this.usualSources(index);
    return { index, name, mode, keys, from, sources: [...from, ...tables] };
  }

  /** Those of a step without `from`. */
  usualSources(index: number): string[] {
    return index > 0 || this.inputs.size === 1 ? this.namesBefore(index).slice(-1) : [];
  }

  namesBefore(index: number): string[] {
    return [...this.inputs.keys(), ...this.steps.slice(0, index).map((step) => step.name)];
  }

  isTaken(name: string): boolean {
    return this.namesBefore(this.steps.length).some((each) => each.toLowerCase() === name.toLowerCase());
  }

  freeName(stem: string): string {
    let name = stem;
    for (let number = 2; this.isTaken(name); number++) name = stem + number;
    return name;
  }

  /** A source's fields: as they were last seen, or else as far as they are declared. */
  fieldsOf(name: string | undefined, seen: Map<string, Field[]>): Field[] {
    const step = this.steps.find((each) => each.name === name);
    if (!step || seen.has(step.name)) return seen.get(name ?? "") ?? [];
    const declared = (key: string): Field[] =>
      [...asMap(step.keys.get(key))].map(([field, type]) => ({ name: field, type: asText(type) }));
    if (step.keys.has("returns") || step.mode === "sql") return declared("returns");
    const added =
      step.mode === "cell"
        ? [{ name: asText(step.keys.get("column")) || "ret", type: asText(step.keys.get("type")) }]
        : declared("adds");
    const gone = [...asList(step.keys.get("drop")), ...added.map((field) => field.name)];
    const source = step.sources.find((each) => this.namesBefore(step.index).includes(each));
    return [...this.fieldsOf(source, seen).filter((field) => !gone.includes(field.name)), ...added];
  }

  get text(): string {
    return stringify(this.document);
  }

  set(path: Path, value: Value | undefined): void {
    set(this.document, path, value);
  }

  private get list(): YAMLSeq {
    return this.document.get("steps") as YAMLSeq;
  }

  /** A step without a name is called by its place, which is about to change. */
  private pinNames(): void {
    for (const step of this.steps.filter((each) => !each.keys.has("name")))
      this.set(["steps", step.index, "name"], step.name);
  }

  addStep(index: number, keys: Map<string, Value>): void {
    this.pinNames();
    this.list.flow = false;
    this.list.items.splice(index, 0, this.document.createNode(new Map()));
    this.set(["steps", index], keys);
  }

  /** YAML gives the comment above the first step to the whole list. */
  private takeOut(index: number): unknown {
    this.pinNames();
    const first = this.list.items[0] as { commentBefore?: string | null };
    [first.commentBefore, this.list.commentBefore] = [
      this.list.commentBefore ?? first.commentBefore,
      undefined,
    ];
    return this.list.items.splice(index, 1)[0];
  }

  moveStep(index: number, to: number): void {
    this.list.items.splice(to, 0, this.takeOut(index));
  }

  /** Its readers go on with what it has read. */
  deleteStep(step: Step): void {
    const sources = step.from.length ? step.from : step.sources.slice(0, 1);
    const isUsual = String(sources) === String(this.usualSources(step.index));
    if (sources.length) this.redirect(step.name, sources, !isUsual);
    this.takeOut(step.index);
  }

  rename(old: string, name: string): void {
    const step = this.steps.find((each) => each.name === old);
    if (step) this.set(["steps", step.index, "name"], name);
    else renameKey(this.document, ["inputs", old], name);
    this.redirect(old, [name], false);
  }

  /** `spells` says that a reader without `from` needs one now. */
  private redirect(old: string, names: string[], spells: boolean): void {
    for (const { index, keys, mode, from, sources } of this.steps) {
      if (mode === "sql" || !sources.includes(old)) continue;
      if (mode === "table" && from.length) {
        // The script knows its tables by the names that they had.
        this.set(["steps", index, "from"], undefined);
        this.set(
          ["steps", index, "tables"],
          new Map(from.map((source) => [source, source === old ? names[0]! : source])),
        );
      } else if (from.includes(old) && (keys.has("from") || spells)) {
        const all = from.flatMap((source) => (source === old ? names : source));
        this.set(["steps", index, "from"], all.length === 1 ? all[0] : all);
      }
      for (const [variable, table] of asMap(keys.get("tables"))) {
        const at = ["steps", index, "tables", variable];
        if (sourceOf([variable, table]) === old)
          this.set(table instanceof Map ? [...at, "from"] : at, names[0]);
      }
    }
  }
}

/** Of an entry of `tables`. */
function sourceOf([variable, table]: [string, Value]): string {
  return asText(table) || asText(asMap(table).get("from")) || variable;
}

/** What to call an input or an output by. */
export function placeOf(value: Value | undefined): string {
  return (
    [value, ...["path", "table", "query"].map((key) => asMap(value).get(key))].map(asText).find(Boolean) ?? ""
  );
}
