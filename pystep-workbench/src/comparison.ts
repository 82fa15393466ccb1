/** What a preview's rows say about each other. */
import type { Grid } from "./api";
import type { Step } from "./pipeline";
import { asText } from "./yaml";

export interface Row {
  number: number;
  cells: (string | null)[];
  /** The row that this one was made from, where that can be told. */
  was?: (string | null)[];
  error?: string;
}

export interface FailedRow {
  number: number;
  line: number;
  message: string;
}

export interface Comparison {
  before: Row[];
  after: Row[];
  /** For each field of the result, its place in the input, or -1. */
  places: number[];
  isAligned: boolean;
  failed: FailedRow[];
}

function failedRows(failed?: Grid): FailedRow[] {
  return (failed?.rows ?? []).map((cells) => {
    const [number, type, message, line] = cells.slice(-4);
    return { number: Number(number), line: Number(line), message: `${type}: ${message}` };
  });
}

function givesRowForRow({ mode, keys }: Step): boolean {
  const isPlain = !["active", "result", "partition_by", "order_by"].some(
    (key) => keys.has(key) && keys.get(key) !== "false",
  );
  return mode === "cell" || mode === "row" || (mode === "variables" && isPlain);
}

export function compare(step: Step | undefined, before?: Grid, after?: Grid, failedGrid?: Grid): Comparison {
  const failed = failedRows(failedGrid);
  const errors = new Map(failed.map((row) => [row.number, row.message]));
  const given = (before?.rows ?? []).map((cells, at) => ({
    number: at + 1,
    cells,
    error: errors.get(at + 1),
  }));
  const names = before?.fields.map((field) => field.name);
  const places = (after?.fields ?? []).map((field, at) => names?.indexOf(field.name) ?? at);
  const isAligned = Boolean(
    step &&
    before &&
    after &&
    givesRowForRow(step) &&
    after.total + (failedGrid?.total ?? 0) === before.total,
  );
  const results = (after?.rows ?? []).values();
  const made: Row[] = isAligned
    ? given.map(({ number, cells, error }) =>
        error ? { number, cells: [], error } : { number, cells: results.next().value ?? [], was: cells },
      )
    : [...results].map((cells, at) => ({ number: at + 1, cells }));
  const column =
    after?.fields.findIndex((field) => field.name === asText(step?.keys.get("error_column"))) ?? -1;
  for (const row of made.filter((each) => each.cells[column])) {
    row.error = row.cells[column]!;
    failed.push({ number: row.number, line: 0, message: row.error });
  }
  return { before: given, after: made, places, isAligned, failed };
}
