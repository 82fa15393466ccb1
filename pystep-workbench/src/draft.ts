import { readFile, Refusal, writeFile } from "./api";
import { notify } from "./notices";

interface File {
  text: string;
  /** As it was on disk; both null for a new file. */
  saved: string | null;
  version: string | null;
}

/** A pipeline file and its scripts, with the changes that are not saved yet. Those outlive the page. */
export class Draft {
  private readonly files: Map<string, File>;
  private readonly key: string;
  private kept: string | null;

  constructor(
    folder: string,
    readonly path: string,
  ) {
    this.key = `draft ${folder}/${path}`;
    // The tab's own come first, since another may be at the same file.
    this.kept = sessionStorage.getItem(this.key) ?? localStorage.getItem(this.key);
    this.files = new Map(JSON.parse(this.kept ?? "[]") as [string, File][]);
  }

  /** Reads a file, unless it has unsaved changes. One that is missing starts empty. */
  async load(path: string): Promise<void> {
    if (path in this.changes()) return;
    try {
      const { text, version } = await readFile(path);
      if (!(path in this.changes())) this.files.set(path, { text, saved: text, version });
    } catch (error) {
      if (!(error instanceof Refusal && error.status === 404)) throw error;
      if (!(path in this.changes())) this.files.set(path, { text: "", saved: null, version: null });
    }
  }

  text(path = this.path): string {
    return this.files.get(path)?.text ?? "";
  }

  texts(): Map<string, string> {
    return new Map([...this.files].map(([path, file]) => [path, file.text]));
  }

  isOnDisk(path = this.path): boolean {
    return this.files.get(path)?.saved != null;
  }

  /** Reads the files without changes again. Says whether one has changed on disk. */
  async reload(): Promise<boolean> {
    const before = new Map([...this.files].map(([path, file]) => [path, file.saved]));
    await Promise.all([...before.keys()].map((path) => this.load(path)));
    return [...before].some(([path, saved]) => this.files.get(path)!.saved !== saved);
  }

  set(text: string, path = this.path): void {
    this.files.get(path)!.text = text;
    this.remember();
  }

  private changed(): [string, File][] {
    return [...this.files].filter(([, file]) => file.text !== (file.saved ?? ""));
  }

  changes(): Record<string, string> {
    return Object.fromEntries(this.changed().map(([path, file]) => [path, file.text]));
  }

  get isChanged(): boolean {
    return this.changed().length > 0;
  }

  private remember(): void {
    try {
      const now = this.isChanged ? JSON.stringify(this.changed()) : null;
      for (const storage of [sessionStorage, localStorage]) {
        if (now) storage.setItem(this.key, now);
        else if (storage.getItem(this.key) === this.kept) storage.removeItem(this.key);
      }
      this.kept = now;
    } catch {
      notify("This browser has no room to keep your edits: save them before you leave the page.");
    }
  }

  /** Gives the path of a file that has changed on disk, and so was not saved. */
  async save(): Promise<string | undefined> {
    for (const [path, file] of this.changed()) {
      const { text } = file;
      try {
        Object.assign(file, await writeFile(path, text, file.version), { saved: text });
        this.remember();
      } catch (error) {
        if (error instanceof Refusal && error.status === 409) return path;
        throw error;
      }
    }
    return undefined;
  }

  /** Saves one file's changes under a new name beside it, and takes it from disk again. Gives that name. */
  async setAside(path: string): Promise<string> {
    const copy = path.replace(
      /(\.\w+)?$/,
      `-mine-${new Date().toISOString().replace(/\D/g, "").slice(0, 14)}$1`,
    );
    await writeFile(copy, this.text(path), null);
    const { text, version } = await readFile(path);
    this.files.set(path, { text, saved: text, version });
    this.remember();
    return copy;
  }
}
