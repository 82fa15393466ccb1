import { execSync } from "node:child_process";

export default {
  testDir: "tests",
  timeout: 90_000,
  expect: { timeout: 20_000 },
  workers: 1,
  reporter: "line",
  use: {
    viewport: { width: 1024, height: 720 },
    actionTimeout: 20_000,
    launchOptions: {
      executablePath: execSync("command -v chromium || command -v google-chrome").toString().trim(),
    },
  },
};
