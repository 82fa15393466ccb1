/** The calls of openapi.json that the workbench makes. */

export interface Field {
  name: string;
  type: string;
}
export interface Grid {
  fields: Field[];
  rows: (string | null)[][];
  total: number;
}
export interface Failure {
  code: string;
  message: string;
  script?: { step: string; line: number; type: string; message: string; traceback: string };
}
export interface Figures {
  name: string;
  rows_in: number;
  rows_out: number;
  rows_failed: number;
  rows_expected: number | null;
  workers: number;
  seconds: number;
  notes: string[];
}
export interface Declaration {
  key: string;
  fields: [string, string][];
}
export interface RunEvent {
  run?: string;
  log?: { step: string; line: string };
  note?: string;
  progress?: Figures[];
  before?: Grid;
  after?: Grid;
  failed?: Grid;
  done?: Partial<Declaration>;
  error?: Failure;
}
export interface RunCall {
  path: string;
  action: "read" | "check" | "preview" | "infer" | "run";
  texts?: Record<string, string>;
  step?: number;
  input?: string;
  rows?: number;
}
/** The declaration of one key. */
export interface Option {
  key: string;
  type: string;
  /** What the value or each item is, such as FIELD, or FIELD=TYPE for pairs. */
  takes: string;
  label: string;
  help: string;
  group: string;
  default: string;
  hint: string;
  choices: { value: string; label: string; modes: string[] }[];
  modes: string[];
}
export type Options = Record<"step" | "table", Option[]>;

const LOST =
  "The server cannot be reached. Your edits are kept in this browser: start `pystep serve` again, and open the link that it prints.";

export class Refusal extends Error {
  constructor(
    message: string,
    readonly status: number,
  ) {
    super(message);
  }
}

/** Moves the token out of the address bar. */
export function takeToken(): void {
  if (location.hash.startsWith("#token=")) {
    sessionStorage.setItem("token", location.hash.slice("#token=".length));
    history.replaceState(null, "", location.pathname + location.search);
  }
}

async function send(method: string, path: string, body?: object): Promise<Response> {
  const headers = { Authorization: `Bearer ${sessionStorage.getItem("token")}` };
  const response = await fetch(`/api/${path}`, { method, headers, body: body && JSON.stringify(body) }).catch(
    () => {
      throw new Error(LOST);
    },
  );
  if (response.status === 401)
    throw new Error(
      "This page lacks the server's token: open the link that `pystep serve` has printed. Your edits are kept.",
    );
  if (!response.ok)
    throw new Refusal(((await response.json()) as { error: Failure }).error.message, response.status);
  return response;
}

async function ask<T>(
  method: string,
  path: string,
  query: Record<string, string>,
  body?: object,
): Promise<T> {
  return (await send(method, `${path}?${new URLSearchParams(query)}`, body)).json() as Promise<T>;
}

export const listFiles = (): Promise<{ folder: string; files: string[] }> => ask("GET", "files", {});
export const readFile = (path: string): Promise<{ text: string; version: string }> =>
  ask("GET", "file", { path });
export const writeFile = (path: string, text: string, version: string | null): Promise<{ version: string }> =>
  ask("PUT", "file", { path }, { text, version });
export const listOptions = (): Promise<Options> => ask("GET", "options", {});
export const addExamples = (): Promise<unknown> => send("POST", "examples");
export const starter = (
  query: Record<string, string>,
): Promise<{ code: string; keys: Record<string, unknown> }> => ask("GET", "starter", query);
export const cancel = (run: string): Promise<unknown> => send("DELETE", `runs/${run}`);

/** Passes on each event as it comes, and gives the last: `done` or `error`. */
export async function run(call: RunCall, listen: (event: RunEvent) => void = () => {}): Promise<RunEvent> {
  const reader = (await send("POST", "runs", call)).body!.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (;;) {
    const { value } = await reader.read().catch(() => ({ value: undefined }));
    if (value === undefined) throw new Error(LOST);
    const lines = value.split("\n");
    lines[0] = rest + lines[0];
    rest = lines.pop()!;
    for (const event of lines.filter(Boolean).map((line) => JSON.parse(line) as RunEvent)) {
      listen(event);
      if (event.done || event.error) return event;
    }
  }
}
