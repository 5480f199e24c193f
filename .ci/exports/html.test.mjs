// The HTML report in headless Chromium. SCREENSHOT=docs/report.png also renews the picture.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

import { attentionProfile, inferredProfile, root, rows, run, scratch, traceStatistics, wavesym } from "./support.mjs";

const browser = await chromium.launch({
  executablePath: process.env.CHROMIUM ?? run("which", "chromium").trim(),
  args: ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking", "--disable-component-update", "--disable-sync"],
});
after(() => browser.close());

/** Opens the report of `profile`. A console message, a dialog or a request fails the test. */
async function withReport(profile, check) {
  const file = scratch("report.html");
  wavesym("report", ...[profile].flat(), "--source", "-o", file);
  const page = await browser.newPage({ viewport: { width: 1600, height: 860 }, deviceScaleFactor: process.env.SCREENSHOT ? 1.25 : 1 });
  const [url, surprises] = [pathToFileURL(file).href, []];
  page.on("console", (message) => surprises.push(message.text()));
  page.on("pageerror", (error) => surprises.push(error.stack));
  page.on("dialog", (dialog) => surprises.push(dialog.message()) && dialog.dismiss());
  page.on("request", (request) => request.url() === url || surprises.push(request.url()));
  await page.goto(url);
  assert.deepEqual(surprises, []);
  await check(page, file);
  assert.deepEqual(surprises, []);
  await page.close();
}

/** The first instruction with this text. Only the rows in view exist, so it scrolls until one does. */
async function scrolledTo(page, hasText) {
  const row = page.locator("#code .row", { hasText }).first();
  const scroll = (scroller, top) => {
    scroller.scrollTo({ top, behavior: "instant" });
    return new Promise((drawn) => requestAnimationFrame(() => requestAnimationFrame(() => drawn(top < scroller.scrollHeight))));
  };
  for (let top = 0; (await page.locator("#code .scroller").evaluate(scroll, top)) && !(await row.count()); top += 200);
  return row;
}

const texts = (page, selector) => page.locator(selector).allTextContents();
const share = (part, whole) => `${((100 * part) / whole).toFixed(1)}%`;
const attention = attentionProfile();

test("kernels and lines have the totals that the command prints", () =>
  withReport(attention, async (page) => {
    const kernels = rows("report", attention, "--by", "kernel");
    const all = kernels.reduce((sum, kernel) => sum + kernel.samples, 0);
    assert.deepEqual(await texts(page, "#kernels .share"), kernels.map((kernel) => share(kernel.samples, all)));

    const [line] = rows("report", attention, "--by", "line", "--kernel", kernels[0].symbol);
    const hottest = page.locator("#hot-lines .row").first();
    assert.match(await hottest.textContent(), new RegExp(`^${line.file.split("/").at(-1)}:${line.line}.*${share(line.samples, kernels[0].samples)}$`));
  }));

test("a loop has its label and a branch names it, without the object too", () => {
  const code = ["s_mov_b32 s0, 0", "s_add_i32 s0, s0, 1", "s_cbranch_scc1 65534", "s_endpgm"];
  return withReport(traceStatistics("loop.csv", "kernel", code.map((text) => [text, "", 4])), async (page) => {
    const expected = [code[0], ".L0:  ; loop", code[1], "s_cbranch_scc1 .L0", code[3]];
    assert.deepEqual(await texts(page, "#code .row .code, #code .code-label"), expected);
    await page.locator("#code .code-label").click();
  });
});

test("a click on one side marks the other", () =>
  withReport(attention, async (page) => {
    await page.locator("#source .row", { hasText: "scale * dot(query" }).click();
    const marked = await texts(page, "#code .row:is(.marked, .related) .address");
    assert.ok(marked.length > 0);
    for (const { frames } of rows("lookup", "fixtures/page/attention-gfx942.co", ...marked)) {
      assert.equal(frames.at(-1).line, 18);
    }
    await page.locator("#code .row.related", { hasText: "s_waitcnt" }).first().click();
    assert.match(await page.textContent("#detail"), /s_waitcnt.*waitcnt \d.*attention\.hip:18.*dot/);
    if (process.env.SCREENSHOT) {
      await page.mouse.move(0, 0);
      await page.screenshot({ path: resolve(root, process.env.SCREENSHOT) });
    }

    await (await scrolledTo(page, "s_barrier")).click();
    assert.match(await page.textContent("#source .row.marked"), /14 +sync_threads/);
    await page.locator("#detail button", { hasText: "sync_threads" }).click();
    assert.match(await page.textContent("#source .row.marked"), /__builtin_amdgcn_s_barrier/);

    const selected = () => page.textContent("#code .row.selected .address");
    const before = await selected();
    await page.locator("#code .scroller").press("ArrowDown");
    assert.ok(Number(await selected()) > Number(before));
  }));

test("the flame graph marks, zooms and changes the kernel", () =>
  withReport(attention, async (page) => {
    const frame = (name) => page.locator(`.frame[title*="${name}"]`).first();
    await frame("sync_threads").click();
    assert.match((await texts(page, "#code .row.marked")).join(), /s_barrier/);
    await frame("Softmax::add").dblclick();
    assert.equal(await frame("sync_threads").count(), 0);
    await frame("all kernels").click();
    await frame("project<Swish>").click();
    assert.match(await page.textContent("#kernels .selected"), /project<Swish>/);

    await page.fill("#filter", "RMS");
    await page.click("#kernels .row");
    assert.deepEqual(await texts(page, "#kernels .row.selected .label"), ["rms_norm"]);
  }));

test("what is inferred says so, and nothing else does", async () => {
  const marks = async (page) => {
    const titles = await page.locator(".frame:not(.above)").evaluateAll((frames) => frames.map((frame) => frame.title));
    const all = [await texts(page, "#kernels .label"), titles];
    return all.map((names) => [...new Set(names.map((name) => name.includes("(inferred)")))]);
  };
  await withReport(attention, async (page) => assert.deepEqual(await marks(page), [[false], [false]]));
  await withReport(inferredProfile(), async (page) => assert.deepEqual(await marks(page), [[true], [true]]));
  // A kernel trace names the kernel, which stands for all the functions that it ran.
  await withReport("fixtures/profiles/image_pc_sampling_stochastic.csv", async (page) => assert.deepEqual(await marks(page), [[false], [true]]));
});

test("names and source stay text, and only source files are embedded", () => {
  const markup = `</script><!--<img src=x onerror="alert(1)">`;
  const [source, secret] = [scratch("k.hip", `// ${markup}\n`), scratch("password", "hunter2\n")];
  const instructions = [[`s_nop ${markup}`, `${source}:1`, 9], ["s_endpgm", `${secret}:1`, 1]];
  return withReport(traceStatistics("markup.csv", "<script>", instructions), async (page, file) => {
    assert.deepEqual(await texts(page, "#kernels .label"), ["<script>"]);
    assert.ok((await texts(page, ".frame")).includes("<script>"));
    assert.deepEqual(await texts(page, "#source .row .code"), [`// ${markup}`]);
    assert.equal(await page.textContent("#detail b"), `s_nop ${markup}`);
    assert.equal(await page.locator("img").count(), 0);
    assert.ok(!readFileSync(file, "utf8").includes("hunter2"));
  });
});

test("of 100,000 sampled instructions only those in view are drawn, and all can be reached", (t) => {
  const source = scratch("long.hip", Array.from({ length: 20_000 }, (_, at) => `step(${at + 1});`).join("\n"));
  const instruction = (_, at) => [`v_mov_b32 v0, ${at}`, `${source}:${Math.floor(at / 5) + 1}`, 4 + ((at * 7919) % 1000)];
  return withReport(traceStatistics("long.csv", "long", Array.from({ length: 100_000 }, instruction)), async (page) => {
    await page.locator("#code .scroller").evaluate((scroller) => (scroller.scrollTop = scroller.scrollHeight));
    await page.locator("#code .row", { hasText: "v0, 99999" }).click();
    assert.match(await page.textContent("#source .row.marked"), /step\(20000\)/);
    await page.locator("#source .row", { hasText: "step(19999)" }).click();
    assert.equal(await page.locator("#code .row.marked").count(), 5);
    assert.ok((await page.locator("*").count()) < 3000);

    const [load, click] = await page.evaluate(() => {
      const start = performance.now();
      document.querySelector("#hot-lines .scroller").dispatchEvent(new KeyboardEvent("keydown", { key: "ArrowDown" }));
      return [performance.getEntriesByType("navigation")[0].domInteractive, performance.now() - start];
    });
    t.diagnostic(`the page loads in ${Math.round(load)} ms, and marks a line in ${Math.round(click)} ms`);
  });
});

test("a profile without objects, lines or kernels still has a page", () => {
  const csv = 'Sample_Timestamp,Exec_Mask,Dispatch_Id,Instruction,Instruction_Comment,Correlation_Id\n1,3,1,s_nop 0,,1\n';
  return withReport(scratch("bare.csv", csv), async (page) => {
    assert.match(await page.textContent("#code .row.selected"), /100%.*s_nop 0/);
    assert.match(await page.textContent("#source .empty"), /No line information/);
  });
});
