import type { Option } from "./api";
import * as controls from "./controls";
import type { Entry } from "./controls";
import { h, type Child } from "./dom";
import { applies, options, stepOption } from "./options";
import { asList, asMap, asText, type Value } from "./yaml";

export const TYPES =
  "string integer double decimal(18,2) boolean date time timestamp timestamptz duration binary json list<string>".split(
    " ",
  );

/** What to offer while a FIELD or a FILE is typed. */
export type Suggestions = Record<string, string[]>;

/** Makes controls for the keys of one map in the pipeline. An empty one takes its key out. */
export class Keys {
  constructor(
    private readonly values: Map<string, Value>,
    readonly set: (key: string, value: Value | undefined) => void,
    private readonly mode?: string,
    private readonly suggestions: Suggestions = {},
  ) {}

  shows(key: string): boolean {
    return !this.mode || applies(key, this.mode) || this.values.has(key);
  }

  /** The controls of a group of a step's options. `own` has those that the caller makes or hides itself. */
  group(title: string, own: Record<string, Child> = {}): Child[] {
    return options.step
      .filter((option) => option.group === title && option.type !== "code")
      .map((option) => (option.key in own ? own[option.key] : this.option(option)));
  }

  /** The control of one of a step's options. */
  named(key: string, then?: () => void): Child {
    return this.option(stepOption(key)!, then);
  }

  /** The control that suits the option's type. `then` runs after a choice is made. */
  option(option: Option, then?: () => void): Child {
    const { key, label, type } = option;
    const hint = option.hint || option.default || undefined;
    const [left, right] = option.takes.split("=").map((name) => this.entry(name));
    if (type === "boolean") return this.check(key, label, option.default === "true");
    if (type === "choice") {
      const choices = option.choices.filter(({ modes }) => !this.mode || modes.includes(this.mode));
      const unset: [string, string][] = option.hint ? [["", option.hint]] : [];
      return this.choice(
        key,
        label,
        [...unset, ...choices.map((each): [string, string] => [each.value, each.label])],
        then,
      );
    }
    if (type === "pairs" || (type === "list_or_pairs" && this.values.get(key) instanceof Map))
      return this.pairs(key, label, left!, right!);
    if (type.startsWith("list")) return this.list(key, label, { ...(right ?? left!), ...(hint && { hint }) });
    return this.text(key, { ...left, label, hint });
  }

  /** The box for what an option takes, such as a FIELD. */
  private entry(name: string): Entry {
    const known: Suggestions = { TYPE: TYPES, ...this.suggestions };
    return {
      label: name.slice(0, 1) + name.slice(1).toLowerCase(),
      options: name === "ZONE" ? Intl.supportedValuesOf("timeZone") : known[name],
    };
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
  private choice(key: string, label: string, all: [string, string][], then?: () => void): Child {
    return this.control(key, label, isText, (value) =>
      controls.choice(label, all, asText(value) || all[0]![0], (chosen) => {
        this.set(key, chosen === all[0]![0] ? undefined : chosen);
        then?.();
      }),
    );
  }

  private check(key: string, label: string, byDefault: boolean): Child {
    return this.control(key, label, isText, (value) =>
      controls.check(label, value ? value === "true" : byDefault, (on) =>
        this.set(key, on === byDefault ? undefined : String(on)),
      ),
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
