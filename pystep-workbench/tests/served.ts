import { test as base, expect, type Page } from "@playwright/test";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";

const PYSTEP = join(import.meta.dirname, "../../pystep");

/** A server of its own, on a folder of its own. */
export class Served {
  folder = mkdtempSync(join(tmpdir(), "served-"));
  url;
  process;

  async start(port = "0") {
    this.process = spawn(PYSTEP, ["serve", this.folder, "--port", port], {
      stdio: ["ignore", "pipe", "ignore"],
    });
    this.url = new URL((await once(createInterface(this.process.stdout), "line"))[0]);
  }

  async stop() {
    this.process.kill();
    await once(this.process, "exit");
  }

  write = (name, text) => writeFileSync(join(this.folder, name), text);
  read = (name) => readFileSync(join(this.folder, name), "utf8");
  pystep = (...words) => execFileSync(PYSTEP, words, { cwd: this.folder, stdio: "pipe" }).toString();

  async open(page: Page, pipeline) {
    this.write("p.yaml", pipeline);
    await page.goto(`${this.url.origin}/?file=p.yaml${this.url.hash}`);
    await expect(page.getByRole("button", { name: "Save", exact: true })).toBeVisible();
  }
}

export const test = base.extend<{ served: Served }, { server: Served }>({
  server: [
    // eslint-disable-next-line no-empty-pattern
    async ({}, use) => {
      const served = new Served();
      await served.start();
      await use(served);
      await served.stop();
      rmSync(served.folder, { recursive: true });
    },
    { scope: "worker", timeout: 300_000 },
  ],
  served: async ({ server, page }, use) => {
    const faults = [];
    page.on("pageerror", (error) => faults.push(error.message));
    page.on(
      "request",
      (request) => /^(data:|http:\/\/127)/.test(request.url()) || faults.push(request.url()),
    );
    for (const name of readdirSync(server.folder)) rmSync(join(server.folder, name), { recursive: true });
    await use(server);
    expect(faults).toEqual([]);
  },
});

export const press = (page: Page, name) => page.getByRole("button", { name, exact: true }).click();

export async function preview(page: Page) {
  await press(page, "Preview");
  await expect(page.getByRole("region", { name: "Results" }).getByRole("status")).toHaveText(/ s$|Failed/);
}

export async function type(page: Page, label, code) {
  await page.getByRole("textbox", { name: label }).click();
  await page.keyboard.press("ControlOrMeta+a");
  await page.keyboard.insertText(code);
}
