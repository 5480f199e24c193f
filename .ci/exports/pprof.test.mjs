// The pprof export, as Go's pprof reads it.

import assert from "node:assert/strict";
import { test } from "node:test";

import { attentionProfile, inferredProfile, rows, run, scratch, traceStatistics, wavesym } from "./support.mjs";

/** Each row's own and cumulative value in `pprof -top`, by its name. */
function top(profile, ...flags) {
  const file = scratch("profile.pb.gz");
  wavesym("report", ...[profile].flat(), "-o", file);
  const table = run("go", "tool", "pprof", "-top", "-symbolize=none", "-nodefraction=0", ...flags, file);
  const found = table.matchAll(/^ *(\d+) +\S+% +\S+% +(\d+) +\S+% +(.*?)(?: \((?:partial-)?inline\))?$/gm);
  return Object.fromEntries([...found].map(([, own, all, name]) => [name, [Number(own), Number(all)]]));
}

const attention = attentionProfile();
const functions = rows("report", attention, "--by", "function");

test("functions have their own and their inclusive samples", () => {
  assert.deepEqual(top(attention), Object.fromEntries(functions.map((row) => [row.function, [row.samples, row.inclusive]])));
});

test("the functions of an object that is inferred say so", () => {
  assert.deepEqual(Object.keys(top(inferredProfile())).sort(), functions.map((row) => `${row.function} (inferred)`).sort());
});

test("lines have their samples", () => {
  const [line] = rows("report", attention, "--by", "line");
  const found = Object.entries(top(attention, "-lines")).filter(([name]) => name.endsWith(`${line.file.split("/").at(-1)}:${line.line}`));
  assert.equal(found.reduce((sum, [, [own]]) => sum + own, 0), line.samples);
});

test("a stall reason is a sample type, and a kernel is a tag", () => {
  const barrier = functions.find((row) => row.stall_barrier_wait > 0);
  assert.equal(top(attention, "-sample_index=barrier_wait")[barrier.function][0], barrier.stall_barrier_wait);
  const norm = rows("report", attention, "--by", "kernel").find((row) => row.symbol.includes("rms_norm"));
  assert.equal(Math.max(...Object.values(top(attention, "-tagfocus=kernel=rms_norm")).map(([, all]) => all)), norm.samples);
});

test("a thread trace without its object has cycles, and frames named by their file", () => {
  const trace = traceStatistics("trace.csv", "k", [["s_nop 0", "/w/a.h:2 -> /w/k.hip:9", 40], ["s_endpgm", "", 2]]);
  assert.deepEqual(top(trace), { "[inlined from /w/a.h]": [40, 40], k: [2, 42] });
});
