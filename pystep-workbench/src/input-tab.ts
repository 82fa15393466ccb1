import type { Bench } from "./bench";
import { check, rows, section } from "./controls";
import { h, type Child } from "./dom";
import { setKeys, stepKeys } from "./forms";
import { Keys } from "./keys";
import { options } from "./options";
import { asMap, asText, type Value } from "./yaml";

export function inputTab(bench: Bench): Child[] {
  const { index, from, mode, keys: values } = bench.step!;
  const keys = stepKeys(bench);
  const setSources = (sources: string[]): void => {
    const isUsual = sources.length === 1 && sources[0] === bench.pipeline.usualSources(index)[0];
    setKeys(bench, { from: isUsual ? undefined : sources.length === 1 ? sources[0] : sources });
  };
  const sources = bench.pipeline
    .namesBefore(index)
    .map((name) =>
      check(name, from.includes(name), (on) =>
        setSources(on ? [...from, name] : from.filter((each) => each !== name)),
      ),
    );
  const group = (title: string, own?: Record<string, Child>): Child =>
    section(title, ...keys.group(title, own));
  return [
    section(
      "Sources",
      !(mode === "table" && values.has("tables")) &&
        h(
          "div",
          { class: "control", role: "group", "aria-label": "Rows come from" },
          h("span", {}, "Rows come from"),
          ...sources,
        ),
      bench.fields().length > 0 &&
        h(
          "div",
          { class: "control columns-3" },
          h("span", {}, "Their fields"),
          h(
            "ul",
            { class: "fields" },
            ...bench.fields().map(({ name, type }) => h("li", {}, name, h("small", {}, type))),
          ),
        ),
    ),
    group("Variables and types"),
    group("Partitions and batches", mode === "table" ? { batch_size: false, workers: false } : {}),
    section(mode === "table" ? "Tables" : "Look-up tables", ...tables(bench)),
    group("Resources, dates and times"),
  ];
}

/** Each one's variable and source, and then for each its structure and fields. */
function tables(bench: Bench): Child[] {
  const { index } = bench.step!;
  const current = (): [string, Map<string, Value>][] =>
    [...asMap(bench.step!.keys.get("tables"))].map(([variable, table]) => [
      variable,
      new Map([["from", asText(table) || variable], ...asMap(table)]),
    ]);
  const store = (all: [string, Map<string, Value>][]): void => {
    const short = new Map(
      all.map(([variable, table]): [string, Value] => [
        variable,
        table.size === 1 ? table.get("from")! : table,
      ]),
    );
    bench.edit((pipeline) => {
      pipeline.set(["steps", index, "tables"], all.length ? short : undefined);
      if (bench.step!.mode === "table" && all.length) pipeline.set(["steps", index, "from"], undefined);
    }, "tables");
  };
  const details = h("div", { class: "details" });
  const drawDetails = (): void =>
    details.replaceChildren(
      ...current().map(([variable, table], at) => {
        const set = (key: string, value: Value | undefined): void => {
          const all = current();
          if (value === undefined) all[at]![1].delete(key);
          else all[at]![1].set(key, value);
          store(all);
        };
        const fields = bench.pipeline.fieldsOf(asText(table.get("from")), bench.seen);
        const keys = new Keys(table, set, undefined, { FIELD: fields.map((each) => each.name) });
        return h(
          "div",
          { class: "controls" },
          ...options.table
            .filter((option) => option.key !== "from")
            .map((option) => keys.option({ ...option, label: `${option.label} of ${variable}` })),
        );
      }),
    );
  drawDetails();
  const columns = [{ label: "Variable" }, { label: "Source", options: bench.pipeline.namesBefore(index) }];
  const list = rows(
    "Whole tables",
    columns,
    current().map(([variable, table]) => [variable, asText(table.get("from"))]),
    (pairs) => {
      const old = current();
      const before = (variable: string, at: number): Map<string, Value> | undefined =>
        new Map(old).get(variable) ?? (old.length === pairs.length ? old[at]![1] : undefined);
      store(
        pairs.map(([variable, source], at) => [
          variable!,
          new Map(before(variable!, at)).set("from", source!),
        ]),
      );
      drawDetails();
    },
  );
  return [list, details];
}
