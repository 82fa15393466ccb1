/** Paths in the served folder, and as a pipeline there would write them. */

export const isPipeline = (path: string): boolean => /\.ya?ml$/i.test(path);
export const isData = (path: string): boolean =>
  /\.(csv|tsv|tab|jsonl|ndjson|json|parquet|pq|arrows?|feather|ipc|xlsx)(\.gz)?$/i.test(path);
export const stemOf = (path: string): string =>
  path.replace(/.*\//, "").replace(/\..*/, "").replace(/\W+/g, "_") || "data";

export function resolve(pipeline: string, path: string): string {
  return path.startsWith("/") ? path : pipeline.replace(/[^/]*$/, "") + path;
}

export function relative(pipeline: string, path: string): string {
  const from = pipeline.split("/").slice(0, -1);
  const to = path.split("/");
  while (from.length && from[0] === to[0]) {
    from.shift();
    to.shift();
  }
  return [...from.map(() => ".."), ...to].join("/");
}
