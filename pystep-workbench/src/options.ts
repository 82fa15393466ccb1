/** The server's tables of options, which say what keys there are. */
import { listOptions, type Option, type Options } from "./api";

export const options: Options = { step: [], table: [] };

export async function loadOptions(): Promise<void> {
  Object.assign(options, await listOptions());
}

export function stepOption(key: string): Option | undefined {
  return options.step.find((option) => option.key === key);
}

/** Whether a step in this mode takes the key. An unknown key is left for the server to refuse. */
export function applies(key: string, mode: string): boolean {
  return mode === "sql" || (stepOption(key)?.modes.includes(mode) ?? true);
}
