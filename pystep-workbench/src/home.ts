/** The first page: the folder's pipelines, and a way to a new one. */
import { addExamples, writeFile } from "./api";
import { button, h } from "./dom";
import { attempt } from "./notices";
import { isData, isPipeline, relative, stemOf } from "./paths";
import { Pipeline } from "./pipeline";

const linkTo = (path: string): string => `/?${new URLSearchParams({ file: path })}`;

async function create(name: string, input: string): Promise<void> {
  const path = isPipeline(name) ? name : `${name}.yaml`;
  const pipeline = new Pipeline(input ? "inputs:\nsteps: []\n" : "steps: []\n");
  if (input) pipeline.set(["inputs", stemOf(input)], relative(path, input));
  await writeFile(path, pipeline.text, null);
  location.assign(linkTo(path));
}

export function home(folder: string, files: string[]): HTMLElement {
  const pipelines = files.filter(isPipeline);
  const name = h("input", { value: "pipeline", required: true, spellcheck: "false" });
  const input = h(
    "select",
    {},
    ...files.filter(isData).map((path) => h("option", { value: path }, path)),
    h("option", { value: "" }, "none yet"),
  );
  const onsubmit = (event: Event): void => {
    event.preventDefault();
    attempt(() => create(name.value.trim(), input.value));
  };
  return h(
    "main",
    { class: "home" },
    h(
      "section",
      {},
      h("h2", {}, "Pipelines"),
      h("p", { class: "hint" }, folder),
      pipelines.length
        ? h("ul", {}, ...pipelines.map((path) => h("li", {}, h("a", { href: linkTo(path) }, path))))
        : h(
            "div",
            {},
            h("p", {}, "This folder has no pipeline yet. The examples are small, and come with their data."),
            button("Add the examples", () => attempt(() => addExamples().then(() => location.reload())), {
              class: "primary",
            }),
          ),
    ),
    h(
      "form",
      { onsubmit },
      h("h2", {}, "New pipeline"),
      h("label", { class: "control" }, h("span", {}, "Name"), name),
      h("label", { class: "control" }, h("span", {}, "Input"), input),
      h("button", { class: pipelines.length > 0 && "primary" }, "Create"),
    ),
  );
}
