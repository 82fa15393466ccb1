import * as controls from "./controls";
import type { Entry } from "./controls";
import { h, type Child } from "./dom";
import { asList, asMap, asText, type Value } from "./yaml";

export const TYPES =
  "string integer double decimal(18,2) boolean date time timestamp timestamptz duration binary json list<string>".split(
    " ",
  );

const FUNCTIONS = "cell row rows partition";
const WITH_ROWS = `${FUNCTIONS} variables`;
const NOT_CELL = "row rows partition variables table";

/** The modes of the keys that only some have. */
const MODES: Record<string, string> = {
  as: FUNCTIONS,
  ...Object.fromEntries(
    ["column", "type", "argument", "script_field", "script_file_field"].map((key) => [key, "cell"]),
  ),
  ...Object.fromEntries(["adds", "returns"].map((key) => [key, NOT_CELL])),
  ...Object.fromEntries(["partition_by", "order_by"].map((key) => [key, "partition variables"])),
  ...Object.fromEntries(["setup", "finish", "active"].map((key) => [key, "variables"])),
  ...Object.fromEntries(["result", "bind"].map((key) => [key, "variables table"])),
  ...Object.fromEntries(["printed", "delimiter", "quotechar"].map((key) => [key, "rows partition"])),
  ...Object.fromEntries(["error_output", "error_column", "max_errors"].map((key) => [key, WITH_ROWS])),
  ...Object.fromEntries(["isolate_errors", "concurrency"].map((key) => [key, "cell row rows"])),
  positional: "row rows partition table",
};

export function applies(key: string, mode: string): boolean {
  return MODES[key]?.split(" ").includes(mode) ?? true;
}

/** Makes controls for the keys of one map in the pipeline. An empty one takes its key out. */
export class Keys {
  constructor(
    private readonly values: Map<string, Value>,
    readonly set: (key: string, value: Value | undefined) => void,
    private readonly mode?: string,
  ) {}

  shows(key: string): boolean {
    return !this.mode || applies(key, this.mode) || this.values.has(key);
  }

  /** A value of a richer form than its control has is left to the text. */
  private control(
    key: string,
    label: string,
    fits: (value: Value) => boolean,
    make: (value: Value | undefined) => HTMLElement,
  ): Child {
    const value = this.values.get(key);
    if (value && !fits(value))
      return h(
        "div",
        { class: "control" },
        h("span", {}, label),
        h("p", { class: "hint" }, "Set in the file: see Edit as text"),
      );
    return this.shows(key) && make(value);
  }

  text(key: string, entry: Entry): Child {
    return this.control(key, entry.label, isText, (value) =>
      controls.text(entry, asText(value), (text) => this.set(key, text || undefined)),
    );
  }

  /** The first choice is the default. */
  choice(key: string, label: string, choices: Record<string, string>, then?: () => void): Child {
    const all = Object.entries(choices);
    return this.control(key, label, isText, (value) =>
      controls.choice(label, all, asText(value) || all[0]![0], (chosen) => {
        this.set(key, chosen === all[0]![0] ? undefined : chosen);
        then?.();
      }),
    );
  }

  check(key: string, label: string): Child {
    return this.control(key, label, isText, (value) =>
      controls.check(label, value === "true", (on) => this.set(key, on ? "true" : undefined)),
    );
  }

  list(key: string, label: string, item: Entry): Child {
    return this.control(
      key,
      label,
      (value) => !(value instanceof Map),
      (value) =>
        controls.rows(
          label,
          [item],
          asList(value).map((each) => [each]),
          (rows) => this.set(key, rows.length ? rows.flat() : undefined),
        ),
    );
  }

  pairs(key: string, label: string, left: Entry, right: Entry, mayBeEmpty = false): Child {
    const isFlat = (value: Value): boolean =>
      value instanceof Map &&
      [...value.values()].every((each) => isText(each) && (mayBeEmpty || each !== ""));
    return this.control(key, label, isFlat, (value) =>
      controls.rows(
        label,
        [left, right],
        [...asMap(value)].map(([name, each]) => [name, asText(each)]),
        (rows) => this.set(key, rows.length ? new Map(rows as [string, string][]) : undefined),
        mayBeEmpty ? 1 : 2,
      ),
    );
  }
}

const isText = (value: Value): boolean => typeof value === "string";
