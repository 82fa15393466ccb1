import AxeBuilder from "@axe-core/playwright";
import { expect } from "@playwright/test";
import { press, preview, test, type } from "./served";

const ORDERS = 'id,name,qty\n9007199254740993, ada ,2\n2,"",0\n3,,4\n';
const step = (script, more = "") =>
  `inputs: {orders: orders.csv}\nsteps:\n  - name: one\n${more}    script: |\n      ${script.replaceAll("\n", "\n      ")}\n`;
const cells = (page, grid, row) =>
  page.getByRole("grid", { name: grid }).getByRole("row").nth(row).getByRole("gridcell");

test.beforeEach(
  ({ served }, { title }) => title.includes("empty folder") || served.write("orders.csv", ORDERS),
);

test("from an empty folder to a pipeline that runs as its preview showed", async ({ page, served }) => {
  await page.goto(served.url.href);
  await press(page, "Add the examples");
  await expect(page.getByRole("link", { name: "orders/pipeline.yaml" })).toBeVisible();
  await page.getByLabel("Name").fill("mine");
  await page.getByLabel("Input").selectOption("orders/orders.csv");
  await press(page, "Create");
  await press(page, "Add a Python step");
  await expect(page.getByRole("textbox", { name: "Python code" })).toContainText('row["id"]');
  await page.getByLabel("Mode").selectOption("cell");
  await expect(page.getByRole("textbox", { name: "Python code" })).toContainText("return str(");
  await type(page, "Python code", "def process(row):\n    return row['qty'] * row[");
  await page.keyboard.type('"pri');
  await page.getByRole("option", { name: "price" }).click();
  await page.keyboard.press("End");
  await page.keyboard.insertText("]");
  await page.getByRole("tab", { name: "Output" }).click();
  await page.getByLabel("Column").fill("net");
  await press(page, "Get fields");
  await expect(page.getByLabel("Type")).toHaveValue("double");
  await press(page, "Add a SQL step");
  await type(page, "Query", "select id, net from python order by id");
  await preview(page);
  const shown = await page.getByRole("grid", { name: "After" }).getByRole("gridcell").allTextContents();
  await press(page, "Save and run");
  await expect(page.getByRole("row", { name: /^query.* 4 4 0 SQL/ })).toBeVisible();
  expect(shown).toHaveLength(8);
  expect(served.pystep("run", "mine.yaml").trim().split(/[,\n]/).slice(2)).toEqual(shown);
});

test("the grid is exact, and marks what is new, changed and failed", async ({ page, served }) => {
  await served.open(
    page,
    step(
      "def process(row):\n  print('at', row['id'])\n  return {**row, 'name': (row['name'] or '').strip(), 'each': 8 // row['qty']}",
    ),
  );
  await preview(page);
  await expect(cells(page, "Before", 2)).toHaveText(["2", '""', "0"]);
  await expect(cells(page, "Before", 3).locator(".null")).toHaveCount(1);
  await page.getByRole("tab", { name: "After" }).click();
  await expect(cells(page, "After", 1)).toHaveText(["9007199254740993", "ada", "2", "4"]);
  await expect(cells(page, "After", 1)).toHaveClass(["number", "changed", "number", "new number"]);
  await expect(cells(page, "After", 2)).toHaveText([/^ZeroDivisionError/]);
  await expect(page.locator(".prints")).toContainText("at 3");
  await expect(page.locator(".cm-lintRange-error")).toContainText("return {**row");
});

test("the forms have the options that the server lists for the mode", async ({ page, served }) => {
  await served.open(page, step("def process(row): return row"));
  await page.getByLabel("Compile a simple script").uncheck();
  await page.getByRole("tab", { name: "Input" }).click();
  await expect(page.getByRole("group", { name: "Partition by" })).toBeHidden();
  await page.getByLabel("Rows at once in an async def").fill("4");
  await page.getByLabel("Instants arrive").selectOption("naive");
  await press(page, "Save");
  await expect
    .poll(() => served.read("p.yaml"))
    .toMatch(/compile: false\n +concurrency: 4\n +datetimes: naive\n/);
});

test("an error is marked on its line as it is typed", async ({ page, served }) => {
  await served.open(page, step("def process(row): return row"));
  await type(page, "Python code", "def process(row):\n    x = = 1\n    return row");
  await expect(page.locator(".cm-lintRange-error")).toHaveText("x = = 1");
  await expect(page.getByText("script line 2: SyntaxError")).toBeVisible();
});

for (const start of ["Preview", "Save and run"]) {
  test(`${start} can be stopped`, async ({ page, served }) => {
    await served.open(
      page,
      step("import os, time\ndef process(row):\n  print(os.getpid())\n  time.sleep(600)", "    workers: 1\n"),
    );
    await press(page, start);
    await expect(page.locator(".prints")).toContainText(/\d/);
    const worker = Number(/\d+/.exec(await page.locator(".prints").textContent())[0]);
    await press(page, "Stop");
    await expect(page.getByText("Stopped")).toBeVisible();
    await expect(async () => expect(() => process.kill(worker, 0)).toThrow()).toPass();
  });
}

test("markup in values and names stays text, and a figure is a picture", async ({ page, served }) => {
  const svg = `<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9" onload="document.title=1"></svg>`;
  await served.open(
    page,
    step(`def process(row): return {'<b>n</b>': '<script>document.title=1</script>', 'f': '${svg}'}`),
  );
  await preview(page);
  await page.getByRole("tab", { name: "After" }).click();
  await expect(cells(page, "After", 1).first()).toHaveText("<script>document.title=1</script>");
  await expect(page.getByRole("columnheader", { name: "<b>n</b>" })).toBeVisible();
  await expect(cells(page, "After", 1).getByRole("img")).toHaveJSProperty("naturalWidth", 9);
  await expect(page).toHaveTitle("p.yaml · pystep");
});

test("a save keeps comments, order and spelling, and edits survive a reload", async ({ page, served }) => {
  const text = `# Top
params: {zip: 007, rate: 1.10, flag: "true"}
inputs:
  orders: orders.csv # the day's
steps:
  # First
  - name: one
    script: "def process(row): return row"
    adds: {cost: "decimal(9,2)"}
  # Second
  - from: one
    name: two
    script_file: two.py
`;
  served.write("two.py", "def process(row): return row\n");
  await served.open(page, text.replace('"decimal(9,2)"', "decimal(9,2)").replaceAll("\n", "\r\n"));
  await page.getByLabel("Name").fill("first");
  await page.keyboard.press("Enter");
  await page.getByRole("button", { name: /^two/ }).click();
  await expect(page.getByLabel("File or URL")).toHaveValue("two.py");
  await type(page, "Python code", "process = dict");
  await page.reload();
  await expect(page.getByText("Unsaved changes")).toBeVisible();
  await page.keyboard.press("ControlOrMeta+s");
  await expect(page.getByText("Saved", { exact: true })).toBeVisible();
  expect(served.read("p.yaml")).toBe(text.replaceAll(": one", ": first").replaceAll("\n", "\r\n"));
  expect(served.read("two.py")).toBe("process = dict");
  await press(page, "Move the step down");
  await press(page, "Delete");
  await press(page, "Undo");
  await press(page, "Save");
  await expect
    .poll(() => served.read("p.yaml"))
    .toMatch(/# Second\s+- from: first.*# First\s+- name: first/s);
});

test("a change on disk is never overwritten", async ({ page, served }) => {
  await served.open(page, step("def process(row): return row"));
  await type(page, "Python code", "mine = 1");
  served.write("p.yaml", step("theirs = 1"));
  await press(page, "Save");
  await page.getByRole("button", { name: "Save mine as a copy" }).click();
  await expect(page.getByRole("textbox", { name: "Python code" })).toHaveText("theirs = 1");
  expect(served.read("p.yaml")).toBe(step("theirs = 1"));
  await expect(page.getByRole("button", { name: "Undo" })).toBeDisabled();
  expect(served.read(/p-mine-\d+.yaml/.exec(await page.getByRole("alert").textContent())[0])).toContain(
    "mine = 1",
  );
});

test("an edit changes no more than it says", async ({ page, served }) => {
  const text = (n, steps) =>
    `params: {n: ${n}}\ninputs: {orders: orders.csv}\nsteps:\n${steps.map((each) => `  - {${each}}\n`).join("")}`;
  const script = 'script: "process = lambda row: dict(x=2)"';
  const [a, b] = [`name: a, ${script}`, `name: b, from: orders, ${script}`];
  await served.open(page, text(1, [a, b, `name: c, ${script}, adds: {x: string}`]));
  await press(page, "Params");
  await page.getByLabel("Value").clear();
  await page.getByLabel("Value").pressSequentially("-5");
  await page.getByRole("button", { name: /^b/ }).click();
  await press(page, "Delete");
  await page.getByRole("button", { name: /^c/ }).click();
  await page.getByRole("tab", { name: "Output" }).click();
  await press(page, "Get fields");
  await expect(page.getByLabel("Type", { exact: true })).toHaveValue("integer");
  await page.getByRole("tab", { name: "Script" }).click();
  await page.getByLabel("Name").fill("d");
  await page.getByRole("button", { name: "Save", exact: true }).click({ delay: 150 });
  await expect
    .poll(() => served.read("p.yaml"))
    .toBe(text(-5, [a, `name: d, ${script}, adds: {x: integer}, from: orders`]));
});

test("the page follows the disk, and Get fields changes nothing if the script fails", async ({
  page,
  served,
}) => {
  await served.open(page, step("x = 1"));
  await expect(page.getByRole("textbox", { name: "Python code" })).toHaveText("x = 1");
  served.write("p.yaml", step("def process(row): return row['nope']", "    adds: {x: date}\n"));
  await preview(page);
  await expect(page.getByRole("textbox", { name: "Python code" })).toContainText("nope");
  await page.getByRole("tab", { name: "Output" }).click();
  await press(page, "Get fields");
  await expect(page.getByText("Failed", { exact: true })).toBeVisible();
  await expect(page.getByText("Saved", { exact: true })).toBeVisible();
});

test("a broken file opens as text, with its error", async ({ page, served }) => {
  await served.open(page, step("x = 1", "    colum: a\n"));
  await expect(page.getByText("line 4: unknown key `colum`")).toBeVisible();
  await expect(page.locator(".cm-lintRange-error")).toHaveText("colum: a");
  await served.open(page, "steps:\n  - a: [\n");
  await page.reload();
  await expect(page.getByText("not valid YAML")).toBeVisible();
  await expect(page.getByRole("textbox", { name: "Pipeline file" })).toContainText("a: [");
});

test("a lost server is said plainly, and loses no edit", async ({ page, served }) => {
  await served.open(page, step("x = 1"));
  await served.stop();
  await type(page, "Python code", "kept = 1");
  await press(page, "Save");
  await expect(page.getByRole("alert")).toContainText("The server cannot be reached");
  await served.start(served.url.port);
  await page.goto(served.url.href);
  await page.getByRole("link", { name: "p.yaml" }).click();
  await expect(page.getByRole("textbox", { name: "Python code" })).toHaveText("kept = 1");
});

for (const colorScheme of ["light", "dark"] as const) {
  test(`each screen passes an accessibility scan, in ${colorScheme}`, async ({ page, served }, info) => {
    const scan = async (name) => {
      await page.screenshot({ path: info.outputPath(`${name}.png`) });
      const { violations } = await new AxeBuilder({ page }).analyze();
      expect(violations.map(({ id, nodes }) => `${name}: ${id} ${nodes[0].html}`)).toEqual([]);
      expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(1024);
    };
    await page.emulateMedia({ colorScheme });
    await served.open(
      page,
      step(
        "# A share\nprint(id)\nname = (name or '').title()\neach = 8 / qty",
        "    mode: variables\n    adds: {name: string, each: double}\n    error_output: failed.csv\n",
      ),
    );
    await preview(page);
    await page.getByRole("grid", { name: "After" }).press("ArrowDown");
    await scan("script");
    for (const name of ["input", "output"]) {
      await page
        .getByRole("tablist", { name: "Settings" })
        .getByRole("tab", { selected: true })
        .press("ArrowRight");
      await scan(name);
    }
    await page.getByRole("button", { name: /^orders/ }).click();
    await press(page, "Save and run");
    await expect(page.getByText(/^Done/)).toBeVisible();
    await scan("run");
    await page.getByRole("link", { name: "pystep" }).click();
    await expect(page.getByRole("link", { name: "p.yaml" })).toBeVisible();
    await scan("home");
  });
}
