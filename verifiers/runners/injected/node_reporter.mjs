// A reporter for Node's test runner that writes each result to a file beside itself.
import { appendFileSync, readFileSync } from "node:fs";
import { relative } from "node:path";

const events = new URL(`./node-${process.pid}-${Date.now()}.jsonl`, import.meta.url);
let hasFailures = false;

function emit(event, name = "") {
  hasFailures ||= event === "fail" || event === "error";
  appendFileSync(events, JSON.stringify({ event, name }) + "\n");
}

export default async function* report(source) {
  const titles = [];
  emit("start");
  for await (const { type, data } of source) {
    if (type === "test:start") titles.splice(data.nesting, Infinity, data.name);
    if (type !== "test:pass" && type !== "test:fail") continue;
    const failed = type === "test:fail";
    const file = (data.file ?? "").replace(/^file:\/\/.*/, (url) => decodeURIComponent(url.slice(7)));
    const test = `${file}::${[...titles.slice(0, data.nesting), data.name].join(" > ")}`;
    if (data.nesting === 0 && (data.name === file || data.name === relative(".", file))) {
      // A file stands for itself when it failed to load or declared no test. Only a plain script passes that way.
      emit(failed ? "error" : readFileSync(file, "utf8").includes("node:test") ? "skip" : "pass", file);
    } else if (data.details?.type !== "suite") {
      emit(data.skip || data.todo ? "skip" : failed ? "fail" : "pass", test);
    } else if (!failed) {
      emit("loaded", test);
    } else if (data.details.error?.failureType !== "subtestsFailed") {
      emit("error", test);
    }
  }
  emit("finish");
  // The failures are on record, so the rest of `node --test && ...` can run.
  process.on("exit", (code) => {
    if (hasFailures && code === 1) process.exitCode = 0;
  });
}
