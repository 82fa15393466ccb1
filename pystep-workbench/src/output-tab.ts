import type { Figures, RunEvent } from "./api";
import type { Bench } from "./bench";
import { choice, section } from "./controls";
import { button, h, type Child } from "./dom";
import { setKeys, stepKeys } from "./forms";
import { notify } from "./notices";
import { Pipeline } from "./pipeline";
import { asText } from "./yaml";

const FAILURES = {
  end: "ends the run",
  error_output: "goes to a file",
  error_column: "stays, with its error",
};

/** The pipeline's text for finding the selected step's fields: without those that it declares. */
export function withoutFields(bench: Bench): string {
  const { index, mode, keys } = bench.step!;
  const pipeline = new Pipeline(bench.draft.text());
  // Without a result, `returns` is what names a table script's outputs.
  const needed = (mode === "table" && !keys.has("result")) || keys.has("printed");
  for (const key of needed ? [] : ["type", "adds", "returns"]) pipeline.set(["steps", index, key], undefined);
  return pipeline.text;
}

export function declare(bench: Bench, { done }: RunEvent, figures?: Figures): void {
  if (!done?.key) return;
  const { keys, mode } = bench.step!;
  // Whether the input's fields stay is the user's choice, wherever the script leaves it open.
  const key = keys.has("adds") ? "adds" : keys.has("returns") && mode === "variables" ? "returns" : done.key;
  if (figures && figures.rows_failed >= figures.rows_in && figures.rows_failed > 0)
    notify("Every row has failed, so no field was found.");
  else if (key === "type") setKeys(bench, { type: done.fields![0]?.[1] });
  else setKeys(bench, { [key === "adds" ? "returns" : "adds"]: undefined, [key]: new Map(done.fields) });
}

export function outputTab(bench: Bench, getFields: () => void): Child[] {
  const { name, mode, keys: values } = bench.step!;
  const keys = stepKeys(bench);
  const declared = values.has("returns") || (mode === "table" && !values.has("adds")) ? "returns" : "adds";
  const failures = ["error_output", "error_column"].find((key) => values.has(key)) ?? "end";
  const setDeclared = (key: string): void =>
    setKeys(bench, {
      [declared]: undefined,
      [key]: bench.step!.keys.get(declared) ?? new Map(bench.fields().map(({ name, type }) => [name, type])),
    });
  const setFailures = (key: string): void =>
    setKeys(bench, {
      error_output: key === "error_output" ? `${name}_failed.csv` : undefined,
      error_column: key === "error_column" ? "error" : undefined,
      ...(key === "end" && { max_errors: undefined }),
    });
  const setPrinted = (): void =>
    setKeys(bench, bench.step!.keys.has("printed") ? {} : { delimiter: undefined, quotechar: undefined });
  const inBatches = ["pandas", "polars", "arrow"].includes(asText(values.get("as")));
  const shownIf = (condition: boolean, ...names: string[]): Record<string, Child> =>
    condition ? {} : Object.fromEntries(names.map((key) => [key, false]));
  const which = choice(
    "The output has",
    [
      ["adds", "the input, and these"],
      ["returns", "only these fields"],
    ],
    declared,
    setDeclared,
  );
  return [
    section(
      "Fields",
      ...keys.group("Fields", { adds: mode !== "cell" && which, returns: keys.named(declared) }),
      h(
        "div",
        { class: "control" },
        h("span", {}, "Run on the first rows to find them"),
        button("Get fields", getFields),
      ),
    ),
    section(
      "Rows",
      keys.named("output"),
      ...keys.group("Rows", {
        printed: keys.named("printed", setPrinted),
        ...shownIf(values.has("printed"), "delimiter", "quotechar"),
      }),
    ),
    section(
      "Failed rows",
      keys.shows("error_output") && choice("A failed row", Object.entries(FAILURES), failures, setFailures),
      ...keys.group("Failed rows", {
        ...shownIf(failures === "error_output", "error_output"),
        ...shownIf(failures === "error_column", "error_column"),
        ...shownIf(failures !== "end", "max_errors"),
        ...shownIf(inBatches || values.has("isolate_errors"), "isolate_errors"),
      }),
    ),
  ];
}
