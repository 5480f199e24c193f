// Runs wavesym, and makes up profiles for it.

import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";

export const root = fileURLToPath(new URL("../..", import.meta.url));
const folder = mkdtempSync(join(tmpdir(), "wavesym-"));
process.on("exit", () => rmSync(folder, { recursive: true }));

/** A path in a scratch folder; with `text`, a new file there. */
export function scratch(name, text) {
  if (text !== undefined) writeFileSync(join(folder, name), text);
  return join(folder, name);
}

export const run = (program, ...args) => execFileSync(program, args, { cwd: root, encoding: "utf8", maxBuffer: 1 << 28 });
export const wavesym = (...args) => run(resolve(root, process.env.WAVESYM ?? "target/debug/wavesym"), ...args);
export const rows = (...args) => wavesym(...args, "--json").trim().split("\n").map((line) => JSON.parse(line));

/** How many samples an instruction gets each time it runs, by what its wave is doing. */
const COSTS = [
  [/^s_waitcnt.*vmcnt/, { WAITCNT: 90, issued: 1 }],
  [/^s_waitcnt/, { WAITCNT: 7, issued: 1 }],
  [/^s_barrier/, { BARRIER_WAIT: 110, issued: 1 }],
  [/^s_nop/, { INTERNAL_INSTRUCTION: 1 }],
  [/^s_c?branch/, { NO_INSTRUCTION_AVAILABLE: 2, issued: 1 }],
  [/^(ds|global)_/, { ARBITER_WIN_EX_STALL: 2.5, issued: 1 }],
  [/^v_(exp|rcp|rsq|div)/, { ALU_DEPENDENCY: 3, issued: 1 }],
  [/^/, { ALU_DEPENDENCY: 0.3, ARBITER_NOT_WIN: 0.5, issued: 1 }],
];

/** A stochastic profile of the fixture, with most samples in its loops. */
export function attentionProfile() {
  const object = "fixtures/page/attention-gfx942.co";
  const code = rows("disasm", object);
  const loops = code.filter((row) => row.branch_target <= row.address);
  let seed = 1;
  const random = () => (seed = (seed * 48271) % 0x7fffffff) / 0x7fffffff;

  const samples = [];
  let [runs, inKernel] = [0, false];
  for (const { address, text, symbol } of code) {
    if (symbol) [runs, inKernel] = [symbol.includes("attention") ? 0.6 : 4, true];
    if (!inKernel) continue;
    inKernel = text !== "s_endpgm" || code.some((row) => row.branch_target === address + 4);
    const depth = loops.filter((loop) => loop.branch_target <= address && address <= loop.address).length;
    for (const [doing, cost] of Object.entries(COSTS.find(([pattern]) => pattern.test(text))[1])) {
      const record = {
        pc: { code_object_id: 1, code_object_offset: address },
        exec_mask: "ALL",
        wave_issued: Number(doing === "issued"),
        snapshot: { stall_reason: doing === "issued" ? "OTHER_WAIT" : doing },
      };
      const count = Math.floor(runs * 14 ** depth * cost * (0.6 + 0.8 * random()) + random());
      for (let n = 0; n < count; n++) samples.push({ record, inst_index: -1 });
    }
  }
  const loaded = { code_object_id: 1, uri: `file://${object}`, load_base: 0x10000, load_delta: 0x10000 };
  const profile = { "rocprofiler-sdk-tool": [{ code_objects: [loaded], buffer_records: { pc_sample_stochastic: samples } }] };
  return scratch("results.json", JSON.stringify(profile).replaceAll('"ALL"', `${2n ** 64n - 1n}`));
}

/** That profile with its object only in memory, and the options with which it is then inferred. */
export function inferredProfile() {
  const object = "fixtures/page/attention-gfx942.co";
  const uri = `memory://1#offset=0x1000&size=${statSync(join(root, object)).size}`;
  const profile = readFileSync(attentionProfile(), "utf8").replace(`file://${object}`, uri);
  return [scratch("inferred.json", profile), "--code-objects", object];
}

/** A thread trace's statistics for one kernel, from each instruction's text, source and cycles. */
export function traceStatistics(name, kernel, instructions) {
  const line = (...cells) => cells.map((cell) => `"${`${cell}`.replaceAll('"', '""')}"`).join(",");
  const lines = instructions.map(([text, source, cycles], at) => line(1, 4096 + 4 * at, text, 1, cycles, cycles >> 1, 0, source));
  const heading = line("CodeObj", "Vaddr", "Instruction", "Hitcount", "Latency", "Stall", "Idle", "Source");
  return scratch(name, [heading, line(1, 4096, `; ${kernel}`, 0, 0, 0, 0, kernel), ...lines, ""].join("\n"));
}
