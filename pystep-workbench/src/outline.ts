/** The list of inputs and steps, with lines for who reads whom. */
import type { Bench, Selection } from "./bench";
import { button, h, type Child } from "./dom";
import { warnOfQueries } from "./forms";
import { attempt } from "./notices";
import { isData, relative, stemOf } from "./paths";
import { placeOf } from "./pipeline";
import { writeStarter } from "./script-tab";
import type { Value } from "./yaml";

const ROW_HEIGHT = 48;
const DOT_X = 34;

function svg(tag: string, attributes: Record<string, string | number>): SVGElement {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  return element;
}

function lines(names: string[], edges: [string, string][]): SVGElement {
  const y = (name: string): number => (names.indexOf(name) + 0.5) * ROW_HEIGHT;
  const drawing = svg("svg", { width: DOT_X + 10, height: names.length * ROW_HEIGHT, "aria-hidden": "true" });
  for (const [from, to] of edges.filter(([source]) => names.includes(source))) {
    const bend = DOT_X - Math.min(40, 20 * (Math.abs(y(to) - y(from)) / ROW_HEIGHT - 1));
    drawing.append(
      svg("path", {
        d: `M${DOT_X} ${y(from)}C${bend} ${y(from) + 8} ${bend} ${y(to) - 8} ${DOT_X} ${y(to)}`,
      }),
    );
  }
  drawing.append(...names.map((name) => svg("circle", { cx: DOT_X, cy: y(name), r: 4.5 })));
  return drawing;
}

export function outline(bench: Bench): Child[] {
  const { pipeline, step } = bench;
  const item = (name: string, detail: string, selection: Selection, isCurrent: boolean): HTMLElement =>
    h(
      "li",
      {},
      h(
        "button",
        {
          type: "button",
          "aria-current": isCurrent,
          "data-key": `item ${name}`,
          class: bench.failure?.script?.step === name && "wrong",
          title: detail,
          onclick: () => bench.select(selection),
        },
        h("strong", {}, name),
        h("span", {}, detail),
      ),
    );
  const items = [
    ...[...pipeline.inputs].map(([name, value]) =>
      item(name, placeOf(value) || "no file yet", { input: name }, bench.input === name),
    ),
    ...pipeline.steps.map((each) => {
      const detail = [
        each.mode === "sql" ? "SQL" : each.mode,
        each.sources.length > 0 && `from ${each.sources.join(", ")}`,
        each.keys.has("output") && `→ ${placeOf(each.keys.get("output"))}`,
      ];
      return item(each.name, detail.filter(Boolean).join(" "), { step: each.index }, each === step);
    }),
  ];
  const edges = pipeline.steps.flatMap((each) =>
    each.sources.map((source): [string, string] => [source, each.name]),
  );
  const move = (by: number) => (): void => {
    bench.selection = { step: step!.index + by };
    bench.edit((each) => each.moveStep(step!.index, step!.index + by));
  };
  return [
    h(
      "div",
      { class: "flow" },
      lines(pipeline.namesBefore(pipeline.steps.length), edges),
      h("ol", {}, ...items),
    ),
    h(
      "div",
      { class: "actions" },
      button("+ Python", () => attempt(() => addStep(bench, "python")), {
        "aria-label": "Add a Python step",
      }),
      button("+ SQL", () => attempt(() => addStep(bench, "sql")), { "aria-label": "Add a SQL step" }),
      button("+ Input", () => addInput(bench), { "aria-label": "Add an input" }),
    ),
    h(
      "div",
      { class: "actions" },
      button("↑ Up", move(-1), { disabled: !step?.index, "aria-label": "Move the step up" }),
      button("↓ Down", move(1), {
        disabled: !step || step.index === pipeline.steps.length - 1,
        "aria-label": "Move the step down",
      }),
      button("Delete", () => remove(bench), { disabled: bench.selection === "params" }),
    ),
    h(
      "div",
      { class: "actions" },
      button("Params", () => bench.select("params"), { "aria-current": bench.selection === "params" }),
    ),
  ];
}

/** After the selected step. */
export async function addStep(bench: Bench, kind: "python" | "sql"): Promise<void> {
  const { pipeline } = bench;
  const index = (bench.step?.index ?? pipeline.steps.length - 1) + 1;
  const source = (index === 0 && bench.input) || pipeline.namesBefore(index).at(-1);
  const keys = new Map<string, Value>([["name", pipeline.freeName(kind === "sql" ? "query" : "python")]]);
  if (kind === "sql")
    keys.set("sql", source ? `select *\nfrom "${source.replaceAll('"', '""')}"\n` : "select 1 as one\n");
  else if (!source)
    keys.set("mode", "table").set("result", "rows").set("script", 'rows = [{"n": n} for n in range(5)]\n');
  else if (pipeline.usualSources(index)[0] !== source) keys.set("from", source);
  bench.selection = { step: index };
  bench.edit((each) => each.addStep(index, keys));
  if (kind === "python" && source) await writeStarter(bench);
}

function addInput(bench: Bench): void {
  const { pipeline } = bench;
  const file = bench.files
    .filter(isData)
    .map((path) => relative(bench.draft.path, path))
    .find((path) => ![...pipeline.inputs.values()].includes(path));
  const name = pipeline.freeName(stemOf(file ?? "data"));
  bench.selection = { input: name };
  bench.edit((each) => {
    const [first] = pipeline.steps;
    // With two inputs, a first step has to say which it reads.
    if (first?.from[0] && first.mode !== "sql" && !first.keys.has("from"))
      each.set(["steps", 0, "from"], first.from[0]);
    each.set(["inputs", name], file ?? "data.csv");
  });
}

function remove(bench: Bench): void {
  const { step, input, pipeline } = bench;
  if (step) {
    bench.selection = { step: Math.max(0, step.index - 1) };
    bench.edit((each) => each.deleteStep(step));
  } else if (input) {
    bench.edit((each) => each.set(pipeline.inputs.size > 1 ? ["inputs", input] : ["inputs"], undefined));
  }
  warnOfQueries(pipeline, step?.name ?? input ?? "");
}
