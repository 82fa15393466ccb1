import type { Figures, RunEvent } from "./api";
import type { Bench } from "./bench";
import { choice, section } from "./controls";
import { button, h, type Child } from "./dom";
import { setKeys, stepKeys } from "./forms";
import { TYPES } from "./keys";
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
  const type = { label: "Type", options: TYPES };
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
  return [
    section(
      "Fields",
      keys.text("column", { label: "Column", hint: "ret" }),
      keys.text("type", { ...type, hint: "inferred" }),
      mode !== "cell" &&
        choice(
          "The output has",
          [
            ["adds", "the input, and these"],
            ["returns", "only these fields"],
          ],
          declared,
          setDeclared,
        ),
      keys.pairs(declared, "Fields and types", { label: "Field" }, type),
      h(
        "div",
        { class: "control" },
        h("span", {}, "Run on the first rows to find them"),
        button("Get fields", getFields),
      ),
      keys.list("drop", "Leave out", {
        label: "Dropped field",
        options: bench.fields().map((field) => field.name),
      }),
    ),
    section(
      "Rows",
      keys.text("output", { label: "Write the rows to", hint: "out/result.csv" }),
      keys.text("result", { label: "The variable with the rows", hint: "none: a variable a field" }),
      keys.choice("printed", "What it prints is", { no: "a log", rows: "rows" }, setPrinted),
      values.has("printed") && keys.text("delimiter", { label: "Delimiter", hint: "tab" }),
      values.has("printed") && keys.text("quotechar", { label: "Quote", hint: "none" }),
      keys.check("active", "Only generateRow() gives rows"),
      keys.check("positional", "Match results by position"),
    ),
    section(
      "Failed rows",
      keys.shows("error_output") && choice("A failed row", Object.entries(FAILURES), failures, setFailures),
      failures === "error_output" && keys.text(failures, { label: "File for failed rows" }),
      failures === "error_column" && keys.text(failures, { label: "Column for the error" }),
      failures !== "end" && keys.text("max_errors", { label: "At most", hint: "a number, or 5%" }),
      keys.text("retries", { label: "Retries", hint: "0" }),
      keys.text("timeout", { label: "Timeout in seconds", hint: "none" }),
      (inBatches || values.has("isolate_errors")) &&
        keys.check("isolate_errors", "Find the rows at fault in a batch"),
    ),
  ];
}
