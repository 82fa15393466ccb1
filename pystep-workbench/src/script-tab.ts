import { starter } from "./api";
import type { Bench } from "./bench";
import { choice, wholeText } from "./controls";
import { button, h, type Child } from "./dom";
import type { Code } from "./editor";
import { filesOf, nameControl, setKeys, stepKeys } from "./forms";
import { attempt, notify } from "./notices";
import { applies, stepOption } from "./options";
import { resolve } from "./paths";
import { asText, type Value } from "./yaml";

const WAIT_FOR_FIELDS_MILLIS = 5000;
const SOURCES = {
  script: "Inline",
  script_file: "In a file",
  script_field: "In a field",
  script_file_field: "In a file that a field names",
};

/** Each that this page has written, with the keys that came with it. One that is still as it was follows the mode. */
const starters = new Map<string, string[]>();

/** The path of the selected step's script, if that is a file which can be edited here. */
export function scriptPath(bench: Bench): string | undefined {
  const file = asText(bench.step?.keys.get("script_file"));
  return localPath(bench, file);
}

function localPath(bench: Bench, file: string): string | undefined {
  return file && !/^\w+:|\$\{/.test(file) ? resolve(bench.draft.path, file) : undefined;
}

function scriptOf(bench: Bench): string {
  const path = scriptPath(bench);
  return path ? bench.draft.text(path) : asText(bench.step!.keys.get("script"));
}

export async function writeStarter(bench: Bench): Promise<void> {
  const { mode, keys, sources, index } = bench.step!;
  const before = scriptOf(bench);
  // A starter names a real field, unless the input is slow to read.
  await Promise.race([bench.looking, new Promise((done) => setTimeout(done, WAIT_FOR_FIELDS_MILLIS))]);
  const query = {
    mode,
    as: asText(keys.get("as")),
    source: sources[0] ?? "input",
    field: bench.fields()[0]?.name ?? "field",
  };
  const found = await starter(query);
  if (bench.step?.index !== index || bench.step.mode !== mode || scriptOf(bench) !== before) return;
  const code = `${found.code}\n`;
  const changes: Record<string, Value | undefined> = Object.fromEntries(
    (starters.get(scriptOf(bench)) ?? []).map((key) => [key, undefined]),
  );
  for (const [key, value] of Object.entries(found.keys))
    changes[key] = typeof value === "string" ? value : new Map(Object.entries(value as object));
  starters.set(code, Object.keys(found.keys));
  const path = scriptPath(bench);
  if (before.trim() && !starters.has(before))
    notify("The starter has replaced your script. Undo brings it back.");
  setKeys(bench, path ? changes : { ...changes, script: code }, path ? { [path]: code } : {});
}

function followStarter(bench: Bench): void {
  if (starters.has(scriptOf(bench))) attempt(() => writeStarter(bench));
}

/** By step, the keys that a change of mode has taken out, and that come back with a mode that has them. */
const setAside = new Map<string, Map<string, Value>>();

function setMode(bench: Bench, mode: string): void {
  const { name, keys, mode: old } = bench.step!;
  const gone = [...keys].filter(
    ([key]) => !applies(key, mode) || (key === "as" && [old, mode].includes("partition")),
  );
  const own = gone.filter(([key]) => !starters.get(scriptOf(bench))?.includes(key));
  const earlier = [...(setAside.get(name) ?? [])];
  const back = earlier.filter(([key]) => applies(key, mode));
  setAside.set(
    name,
    new Map([...earlier.filter((each) => !back.includes(each)), ...own.filter(([key]) => key !== "as")]),
  );
  if (own.length) notify(`Mode ${mode} does without ${own.map(([key]) => `“${key}”`).join(" and ")}.`);
  setKeys(bench, {
    ...Object.fromEntries([...gone.map(([key]): [string, undefined] => [key, undefined]), ...back]),
    mode,
  });
  followStarter(bench);
}

/** The script goes along, unless the user names a file that has another. */
async function setSource(bench: Bench, source: string, named?: string): Promise<void> {
  const { name } = bench.step!;
  const script = scriptOf(bench);
  const old = scriptPath(bench);
  let file = named ?? `${name}.py`;
  for (let number = 2; !named && bench.files.includes(resolve(bench.draft.path, file)); number++)
    file = `${name}${number}.py`;
  const path = source === "script_file" ? localPath(bench, file) : undefined;
  // A file that was never saved is not to be left behind.
  const scripts = old && !bench.draft.isOnDisk(old) ? { [old]: "" } : {};
  if (path) await bench.draft.load(path);
  if (path && (path === old || !bench.draft.text(path))) scripts[path] = script;
  else if (source !== "script" && script.trim() && !(old && bench.draft.isOnDisk(old)))
    notify("The step now has another script. Undo brings yours back.");
  const value =
    source === "script" ? script : source === "script_file" ? file : (bench.fields()[0]?.name ?? "field");
  const others = Object.keys(SOURCES).filter((key) => key !== source);
  setKeys(bench, { ...Object.fromEntries(others.map((key) => [key, undefined])), [source]: value }, scripts);
}

export function scriptSettings(bench: Bench): Child[] {
  const { name, mode, keys: values } = bench.step!;
  const keys = stepKeys(bench);
  if (mode === "sql") {
    return [
      nameControl(bench, name),
      keys.named("output"),
      h(
        "p",
        { class: "hint" },
        `DuckDB's SQL, over ${bench.pipeline.namesBefore(bench.step!.index).join(", ") || "no table"}.`,
      ),
    ];
  }
  const source = Object.keys(SOURCES).find((key) => values.has(key)) ?? "script";
  const modes = stepOption("mode")!;
  return [
    nameControl(bench, name),
    choice(
      modes.label,
      modes.choices.map((each) => [each.value, each.label]),
      mode,
      (chosen) => setMode(bench, chosen),
    ),
    keys.named("as", () => followStarter(bench)),
    choice(
      "The script is",
      Object.entries(SOURCES).filter(([key]) => keys.shows(key)),
      source,
      (chosen) => attempt(() => setSource(bench, chosen)),
    ),
    source === "script_file" &&
      wholeText(
        { label: "File or URL", options: filesOf(bench, (path) => path.endsWith(".py")) },
        asText(values.get(source)),
        (file) => attempt(() => setSource(bench, source, file || undefined)),
      ),
    source.endsWith("_field") && keys.named(source),
    ...keys.group("Script", { mode: false, as: false, script_field: false, script_file_field: false }),
    !source.endsWith("_field") && button("Write a starter script", () => attempt(() => writeStarter(bench))),
  ];
}

/** `part` is script, setup or finish. Nothing if the script is not here to be edited. */
export function scriptCode(bench: Bench, part: string): Code | undefined {
  const { mode, keys } = bench.step!;
  const key = mode === "sql" ? "sql" : part;
  const path = key === "script" ? scriptPath(bench) : undefined;
  if (
    key === "script" &&
    !path &&
    Object.keys(SOURCES)
      .slice(1)
      .some((other) => keys.has(other))
  )
    return undefined;
  const { set } = stepKeys(bench);
  return {
    label: mode === "sql" ? "Query" : "Python code",
    language: mode === "sql" ? "sql" : "python",
    text: path ? bench.draft.text(path) : asText(keys.get(key)),
    change: (text) => {
      if (path) bench.setTexts({ [path]: text }, path);
      else set(key, text || (key === "setup" || key === "finish" ? undefined : ""));
    },
    fields: () => bench.fields(),
    bare: mode === "sql" || mode === "variables",
  };
}
