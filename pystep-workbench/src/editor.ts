import type { CompletionContext, CompletionResult } from "@codemirror/autocomplete";
import { indentWithTab } from "@codemirror/commands";
import { python } from "@codemirror/lang-python";
import { sql } from "@codemirror/lang-sql";
import { yaml } from "@codemirror/lang-yaml";
import { indentUnit, syntaxHighlighting } from "@codemirror/language";
import { lintGutter, setDiagnostics } from "@codemirror/lint";
import { EditorState, Prec } from "@codemirror/state";
import { keymap } from "@codemirror/view";
import { classHighlighter } from "@lezer/highlight";
import { basicSetup, EditorView } from "codemirror";
import type { Field } from "./api";

export interface Code {
  label: string;
  language: "python" | "sql" | "yaml";
  text: string;
  change: (text: string) => void;
  /** To complete: in quotes, and with `bare` also as words. */
  fields?: () => Field[];
  bare?: boolean;
}

export interface Mark {
  line: number;
  message: string;
}

export function createEditor(code: Code): EditorView {
  const complete = (context: CompletionContext): CompletionResult | null => {
    const quoted = context.matchBefore(/[[(,]\s*["'][^"']*/);
    const word = code.bare ? context.matchBefore(/\w+/) : null;
    const from = quoted ? quoted.from + quoted.text.search(/["']/) + 1 : word?.from;
    if (from === undefined) return null;
    const fields = (code.fields?.() ?? []).filter(({ name }) => quoted || /^[A-Za-z_]\w*$/.test(name));
    return {
      from,
      options: fields.map(({ name, type }) => ({
        label: name,
        apply: name.replace(/["'\\]/g, "\\$&"),
        detail: type,
        type: "property",
        boost: 9,
      })),
    };
  };
  return new EditorView({
    doc: code.text,
    extensions: [
      // The page has that key for the preview.
      Prec.highest(keymap.of([{ key: "Mod-Enter", run: () => true }])),
      basicSetup,
      keymap.of([indentWithTab]),
      { python, sql, yaml }[code.language](),
      indentUnit.of(code.language === "python" ? "    " : "  "),
      syntaxHighlighting(classHighlighter),
      lintGutter(),
      EditorState.languageData.of(() => [{ autocomplete: complete }]),
      EditorView.contentAttributes.of({
        "aria-label": code.label,
        "aria-description": "Escape and then Tab leaves the editor",
        tabindex: "0",
      }),
      EditorView.updateListener.of((update) => update.docChanged && code.change(update.state.doc.toString())),
    ],
  });
}

/** Marks one line as wrong, or none. */
export function mark(view: EditorView, wrong?: Mark): void {
  const line =
    wrong && wrong.line > 0 && wrong.line <= view.state.doc.lines && view.state.doc.line(wrong.line);
  const marks = line
    ? [
        {
          from: line.from + Math.max(0, line.text.search(/\S/)),
          to: line.to,
          severity: "error" as const,
          message: wrong.message,
        },
      ]
    : [];
  view.dispatch(setDiagnostics(view.state, marks));
}
