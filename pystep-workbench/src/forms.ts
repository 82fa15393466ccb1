/** The forms of inputs and params, and what those of steps share. */
import type { Bench } from "./bench";
import { section, wholeText } from "./controls";
import { h, type Child } from "./dom";
import { Keys, TYPES } from "./keys";
import { notify } from "./notices";
import { isData, relative } from "./paths";
import type { Pipeline } from "./pipeline";
import { asMap, type Value } from "./yaml";

export function stepKeys(bench: Bench): Keys {
  const { index, keys, mode } = bench.step!;
  return new Keys(
    keys,
    (key, value) => bench.edit((pipeline) => pipeline.set(["steps", index, key], value), `${index} ${key}`),
    mode,
    { FIELD: bench.fields().map((field) => field.name), FILE: filesOf(bench, () => true) },
  );
}

/** Changes several keys of the selected step, and draws its form again. */
export function setKeys(
  bench: Bench,
  keys: Record<string, Value | undefined>,
  scripts?: Record<string, string>,
): void {
  const { index } = bench.step!;
  bench.edit(
    (pipeline) => Object.entries(keys).forEach(([key, value]) => pipeline.set(["steps", index, key], value)),
    undefined,
    scripts,
  );
}

export function filesOf(bench: Bench, test: (path: string) => boolean): string[] {
  return bench.files.filter(test).map((path) => relative(bench.draft.path, path));
}

/** Of a name that is about to go. The text of a query is the user's to change. */
export function warnOfQueries(pipeline: Pipeline, name: string): void {
  const queries = pipeline.steps.filter((each) => each.mode === "sql" && each.from.includes(name));
  if (queries.length)
    notify(`The SQL of ${queries.map((each) => each.name).join(" and ")} still says “${name}”.`);
}

export function nameControl(bench: Bench, old: string): Child {
  return wholeText({ label: "Name" }, old, (name) => {
    if (!name.trim() || (bench.pipeline.isTaken(name) && name.toLowerCase() !== old.toLowerCase())) {
      notify(name.trim() ? `The name “${name}” is taken.` : "A name cannot be empty.");
      bench.onChange(true);
      return;
    }
    if (bench.input === old) bench.selection = { input: name };
    if (bench.seen.has(old)) bench.seen.set(name, bench.seen.get(old)!);
    warnOfQueries(bench.pipeline, old);
    bench.edit((pipeline) => pipeline.rename(old, name));
  });
}

export function inputForm(bench: Bench, name: string): Child[] {
  const options = (): Map<string, Value> => {
    const value = bench.pipeline.inputs.get(name);
    return typeof value === "string" ? new Map([["path", value]]) : new Map(asMap(value));
  };
  const keys = new Keys(options(), (key, value) => {
    const all = options();
    if (value === undefined) all.delete(key);
    else all.set(key, value);
    bench.edit(
      (pipeline) => pipeline.set(["inputs", name], all.size === 1 && all.has("path") ? all.get("path") : all),
      `${name} ${key}`,
    );
  });
  if (options().has("jdbc")) {
    const texts = { jdbc: "JDBC URL", user: "User", table: "Table", query: "Query" };
    return [
      section(
        "Input",
        nameControl(bench, name),
        ...Object.entries(texts).map(([key, label]) => keys.text(key, { label })),
      ),
    ];
  }
  const found = "found in the file";
  return [
    section(
      "Input",
      nameControl(bench, name),
      keys.text("path", { label: "File or URL", options: filesOf(bench, isData) }),
    ),
    section(
      "Text files and sheets",
      keys.text("delimiter", { label: "Delimiter", hint: found }),
      keys.text("encoding", { label: "Encoding", hint: "utf-8", options: ["windows-1252", "latin1"] }),
      keys.text("skip", { label: "Lines to skip", hint: found }),
      keys.text("date_format", { label: "Date format", hint: found, options: ["%d/%m/%Y", "%m/%d/%Y"] }),
      keys.text("sheet", { label: "Sheet", hint: "the first" }),
      keys.list("nulls", "Cells that mean null", { label: "Cell" }),
      keys.pairs(
        "types",
        "Types",
        { label: "Field", options: ["*", ...(bench.seen.get(name) ?? []).map((field) => field.name)] },
        { label: "Type", options: TYPES },
      ),
    ),
  ];
}

export function paramsForm(bench: Bench): Child[] {
  const keys = new Keys(bench.pipeline.root, (key, value) =>
    bench.edit((pipeline) => pipeline.set([key], value), key),
  );
  return [
    section(
      "Params",
      keys.pairs("params", "Names and defaults", { label: "Param" }, { label: "Value" }, true),
      keys.list("secrets", "Masked in messages", { label: "Secret param" }),
    ),
    h("p", { class: "hint" }, 'A script reads params["name"], a query $name, and a path ${name}.'),
  ];
}
