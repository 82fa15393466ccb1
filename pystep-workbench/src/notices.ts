import { button, fill, h, type Child } from "./dom";

/** Below the header: one message at a time about the file or the server. */
export const notices = h("div", { class: "notices", role: "alert" });

export function notify(message: string, ...actions: Child[]): void {
  fill(
    notices,
    h("div", { class: "notice" }, h("span", {}, message), ...actions, button("Dismiss", dismiss)),
  );
}

export function dismiss(): void {
  fill(notices);
}

/** Does something for the user, and says so if that fails. */
export function attempt(action: () => Promise<unknown>): void {
  action().catch((error: Error) => notify(error.message));
}
