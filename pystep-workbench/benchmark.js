// Times previews and scrolling in a real browser. benchmarks/run.py calls it with a script, a small file and a large one.
/* global document, MutationObserver, requestAnimationFrame */
import { chromium } from "@playwright/test";
import { execFileSync, spawn } from "node:child_process";
import { log } from "node:console";
import { once } from "node:events";
import { copyFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { performance } from "node:perf_hooks";
import { argv } from "node:process";
import { createInterface } from "node:readline";
import config from "./playwright.config.js";

const [script, small, large] = argv.slice(2);
const folder = dirname(small);
const pystep = join(import.meta.dirname, "../pystep");
const server = spawn(pystep, ["serve", folder, "--port=0"], { stdio: ["ignore", "pipe", "ignore"] });
const [url] = await once(createInterface(server.stdout), "line");
const browser = await chromium.launch(config.use.launchOptions);
const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });

const rank = (times, share) => times.toSorted((a, b) => a - b)[Math.floor(times.length * share)];

async function open(name, pipeline) {
  writeFileSync(join(folder, name), JSON.stringify(pipeline));
  await page.goto(url.replace("#", `?file=${name}#`));
  await page.getByLabel("Mode").waitFor();
}

/** From the click until the rows are in the page. */
const preview = () =>
  page.evaluate(
    () =>
      new Promise((resolve) => {
        const start = performance.now();
        const status = document.querySelector(".bar [role=status]");
        new MutationObserver(
          () => / s$/.test(status.textContent) && resolve(performance.now() - start),
        ).observe(status, { childList: true });
        document.querySelector(".bar .primary").click();
      }),
  );

copyFileSync(script, join(folder, "step.py"));
const medians = [];
for (const [at, orders] of [small, large].entries()) {
  await open(`${at}.yaml`, {
    inputs: { orders },
    steps: [{ script_file: "step.py", adds: { domain: "string", tier: "string" } }],
  });
  const times = [];
  for (let turn = 0; turn < 15; turn++) times.push(await preview());
  medians.push(rank(times, 0.5));
}
const shell = rank(
  [1, 2, 3, 4, 5].map(() => {
    const start = performance.now();
    execFileSync(pystep, ["preview", "0.yaml"], { cwd: folder, stdio: "ignore" });
    return performance.now() - start;
  }),
  0.5,
);
log(
  `A repeated preview: ${medians[0].toFixed(0)} ms, ${(medians[0] / shell).toFixed(2)} of the shell's ${shell.toFixed(0)} ms`,
);
log(
  `  on the large file: ${medians[1].toFixed(0)} ms, ${(medians[1] / medians[0]).toFixed(2)} times as long`,
);

await open("wide.yaml", {
  steps: [
    {
      mode: "table",
      result: "rows",
      script: "rows = [{f'f{k}': n * k for k in range(200)} for n in range(1000)]",
    },
  ],
});
await preview();
const frames = await page.evaluate(async () => {
  const times = [];
  for (let frame = 0, last = performance.now(); frame < 300; frame++) {
    document.querySelector(".grid").scrollBy(50, 80);
    const now = await new Promise(requestAnimationFrame);
    times.push(now - last);
    last = now;
  }
  return times;
});
log(
  `Scrolling 1,000 rows of 200 fields: a frame takes ${rank(frames, 0.5).toFixed(1)} ms, and 95% at most ${rank(frames, 0.95).toFixed(1)} ms`,
);
await browser.close();
server.kill();
