/** Reads and changes a pipeline's YAML, and keeps its comments, its order and the way its values are written. */
import {
  isMap,
  isScalar,
  isSeq,
  parseDocument,
  Scalar,
  visit,
  type Document,
  type ScalarTag,
  type YAMLMap,
} from "yaml";

/** A map is given as one of those, since an object would sort keys that are numbers. */
export type Value = string | null | Value[] | Map<string, Value>;
export type Path = (string | number)[];

// Each scalar is text, as it is to pystep, so that 007 and 1.10 stay as they are. Only nothing at all is null.
const NOTHING: ScalarTag = {
  tag: "tag:yaml.org,2002:null",
  default: true,
  test: /^$/,
  identify: (value) => value === null,
  resolve: () => null,
  stringify: () => "",
};

export function parse(text: string): Document {
  const document = parseDocument(text, { schema: "failsafe", customTags: [NOTHING], uniqueKeys: false });
  visit(document, { Map: (_, map) => joinTypes(map) });
  return document;
}

/** Inside braces YAML ends a value at a comma, also that of decimal(9,2). pystep takes it for one. */
function joinTypes(map: YAMLMap): void {
  for (let at = 1; map.flow && at < map.items.length; at++) {
    const start = map.items[at - 1]!.value;
    const rest = map.items[at]!.key;
    if (!isScalar(start) || !isScalar(rest) || !/^(decimal|list|map)[(<]/i.test(String(start.value)))
      continue;
    const count = (marks: RegExp): number => String(start.value).split(marks).length;
    if (count(/[(<]/) > count(/[)>]/) && /[)>]$/.test(String(rest.value))) {
      start.value = `${start.value},${rest.value}`;
      map.items.splice(at--, 1);
    }
  }
}

export function stringify(document: Document): string {
  return document.toString({ lineWidth: 0, flowCollectionPadding: false });
}

export function valueOf(document: Document): Value {
  return document.toJS({ mapAsMap: true }) as Value;
}

/** Without a value, takes the key out. */
export function set(document: Document, path: Path, value: Value | undefined): void {
  if (value === undefined) {
    if (document.hasIn(path)) document.deleteIn(path);
    return;
  }
  for (let length = 1; length < path.length; length++) {
    const parent = document.getIn(path.slice(0, length));
    if (!isMap(parent) && !isSeq(parent))
      document.setIn(path.slice(0, length), document.createNode(new Map()));
  }
  document.setIn(path, updated(document, document.getIn(path, true), value));
}

/** The node for a value. What is left of the old one keeps its comments. */
function updated(document: Document, old: unknown, value: Value): unknown {
  if (value instanceof Map) {
    const map = isMap(old) ? old : (document.createNode(new Map()) as YAMLMap);
    if (isScalar(old)) map.commentBefore = old.comment;
    const keys = [...value.keys()];
    map.items = counterparts(map.items, keys, (pair) => String(pair.key)).map((was, at) => {
      const pair = was ?? document.createPair("", "");
      pair.key = updated(document, pair.key, keys[at]!);
      pair.value = updated(document, pair.value, value.get(keys[at]!) ?? null);
      return pair;
    });
    return map;
  }
  if (Array.isArray(value)) {
    const list = isSeq(old) ? old : Object.assign(document.createNode([]), { flow: true });
    list.items = counterparts(list.items, value, String).map((was, at) => updated(document, was, value[at]!));
    return list;
  }
  const scalar = isScalar(old) ? old : new Scalar(value);
  if (scalar.value !== value || !isScalar(old)) {
    scalar.value = value;
    if (value?.includes("\n")) scalar.type = Scalar.BLOCK_LITERAL;
  }
  return scalar;
}

/** For each name the old item that had it; or else the one in its place, if that has been renamed. */
function counterparts<Item>(
  old: Item[],
  names: Value[],
  nameOf: (item: Item) => string,
): (Item | undefined)[] {
  const left = new Set(old);
  const take = (item: Item | undefined): Item | undefined =>
    item !== undefined && left.delete(item) ? item : undefined;
  return names
    .map((name) => take([...left].find((item) => nameOf(item) === name)))
    .map((item, at) => item ?? take(old[at]));
}

export function renameKey(document: Document, path: Path, key: string): void {
  const map = document.getIn(path.slice(0, -1));
  const pair = isMap(map) && map.items.find((each) => String(each.key) === path.at(-1));
  if (pair && isScalar(pair.key)) pair.key.value = key;
}

export const asText = (value: Value | undefined): string => (typeof value === "string" ? value : "");
export const asMap = (value: Value | undefined): Map<string, Value> =>
  value instanceof Map ? value : new Map();
/** A single value counts as a list of one. */
export const asList = (value: Value | undefined): string[] =>
  (Array.isArray(value) ? value : [value]).map(asText).filter(Boolean);
