import type { Bench } from "./bench";
import { check, rows, section } from "./controls";
import { h, type Child } from "./dom";
import { filesOf, setKeys, stepKeys } from "./forms";
import { Keys, TYPES } from "./keys";
import { asMap, asText, type Value } from "./yaml";

const DATETIMES = {
  zoneinfo: "aware, with zoneinfo",
  pytz: "aware, with pytz",
  offset: "aware, with a fixed offset",
  naive: "naive",
  "naive-utc": "naive, at UTC",
};
const TABLES = {
  pandas: "a pandas frame",
  numpy: "a NumPy array",
  dicts: "a list of dicts",
  polars: "a polars frame",
  arrow: "an Arrow table",
};

export function inputTab(bench: Bench): Child[] {
  const { index, from, mode, keys: values } = bench.step!;
  const keys = stepKeys(bench);
  const field = { label: "Field", options: bench.fields().map((each) => each.name) };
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
  const resource = { label: "File or URL", options: filesOf(bench, () => true) };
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
      field.options.length > 0 &&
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
    section(
      "Variables and types",
      keys.text("argument", { ...field, label: "Pass one field in place of the row", hint: "the whole row" }),
      keys.pairs("bind", "Other variables for fields, in and out", { label: "Variable" }, field),
      keys.pairs(
        "cast",
        "Convert what the script sees",
        { ...field, options: ["*", ...field.options] },
        { label: "Type", options: TYPES },
      ),
      keys.choice("decimals", "Decimals arrive as", { decimal: "Decimal", float: "float" }),
    ),
    section(
      "Partitions and batches",
      keys.list("partition_by", "Partition by", field),
      keys.list("order_by", "Order by", { ...field, label: "Sort key", hint: "day desc nulls last" }),
      mode !== "table" && keys.text("batch_size", { label: "Rows in a batch", hint: "automatic" }),
      mode !== "table" && keys.text("workers", { label: "Workers", hint: "auto" }),
    ),
    section(mode === "table" ? "Tables" : "Look-up tables", ...tables(bench)),
    section(
      "Resources, dates and times",
      values.get("resources") instanceof Map
        ? keys.pairs("resources", "Resources", { label: "Resource" }, resource)
        : keys.list("resources", "Resources", resource),
      keys.text("timezone", {
        label: "Time zone",
        hint: "the column's, else UTC",
        options: Intl.supportedValuesOf("timeZone"),
      }),
      keys.choice("datetimes", "Instants arrive", DATETIMES),
    ),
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
        const keys = new Keys(table, (key, value) => {
          const all = current();
          if (value === undefined) all[at]![1].delete(key);
          else all[at]![1].set(key, value);
          store(all);
        });
        const field = {
          label: "Field",
          options: bench.pipeline.fieldsOf(asText(table.get("from")), bench.seen).map((each) => each.name),
        };
        return h(
          "div",
          { class: "controls" },
          keys.choice("as", `${variable} is`, TABLES),
          keys.list("fields", `Only these fields of ${variable}`, field),
          keys.pairs("bind", `Other names for fields of ${variable}`, { label: "Column" }, field),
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
