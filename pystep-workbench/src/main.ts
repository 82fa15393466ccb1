import { listFiles, takeToken } from "./api";
import { Bench } from "./bench";
import { h } from "./dom";
import { Draft } from "./draft";
import { home } from "./home";
import { loadOptions } from "./options";
import { attempt, dismiss, notices, notify } from "./notices";
import { Workspace } from "./workspace";
import "./style.css";

const path = new URLSearchParams(location.search).get("file");
const header = h(
  "header",
  {},
  h("a", { href: "/", class: "brand" }, h("img", { src: "/assets/icon.svg", alt: "" }), "pystep"),
  h("h1", {}, path ?? "Workbench"),
);

async function start(): Promise<void> {
  const { folder, files } = await listFiles();
  if (!path) {
    document.body.append(home(folder, files));
    return;
  }
  document.title = `${path} · pystep`;
  const draft = new Draft(folder, path);
  await Promise.all([draft.load(path), loadOptions()]);
  if (!draft.isOnDisk() && !draft.isChanged) notify(`There is no ${path} yet. Saving will make it.`);
  const workspace = new Workspace(new Bench(draft, files));
  header.append(workspace.tools);
  document.body.append(workspace.element);
  await workspace.open();
}

// The link of a server that was started again.
addEventListener("hashchange", () => {
  takeToken();
  dismiss();
  if (!document.querySelector("main")) attempt(start);
});
takeToken();
document.body.append(header, notices);
attempt(start);
