// The page: what is selected, and how each panel shows it.

const $ = (selector) => document.querySelector(selector);
const PART_COLOURS = {
  issued: "color-mix(in srgb, #2fa66a 45%, var(--panel))",
  stalled: "#3d7eea",
  waitcnt: "#3d7eea",
  alu_dependency: "#f0b429",
  barrier_wait: "#9b5de5",
  arbiter_not_win: "#35bfd0",
  arbiter_win_ex_stall: "#e8589b",
  no_instruction_available: "#a9744f",
  internal_instruction: "#a3c93a",
  sleep_wait: "#4b4f9e",
};
const partColour = (part) => PART_COLOURS[data.parts[part]] ?? "#98a1b2";
const partName = (part) => data.parts[part].replaceAll("_", " ");
const swatch = (part) => el("i.swatch", { style: { background: partColour(part) } });
const rankedParts = (parts) => parts.flatMap((weight, part) => ({ part, weight })).sort(byWeight);

/** The analysis of the kernel on show, and the path of the source file on show. */
let view, path;
/** What was picked: `site`, `line` or `node`. `grade` says how another instruction relates to it. */
let selection;
let drawFlameMarks;

const share = (weight) => percent(weight, view.kernel.weight);
const place = (path, line) => `${baseName(path)}:${line || "?"}`;
const isAt = (call, line) => call.file === line.path && call.line === line.number;

// Rows

function heatCell(weight, hottest) {
  const style = { "--level": weight && (weight / hottest) ** 0.6 };
  return el(".heat", { style, title: `${grouped(weight)} ${data.unit}` }, share(weight));
}

function partsBar(parts, weight) {
  const ranked = rankedParts(parts);
  const title = ranked.map((part) => `${partName(part.part)} ${percent(part.weight, weight)}`).join("\n");
  const pieces = ranked.map((part) => el("i", { style: { width: `${(100 * part.weight) / weight}%`, background: partColour(part.part) } }));
  return el(".parts", { title, hidden: !data.parts.length }, pieces);
}

function rankedRow(kind, title, label, text, level) {
  return el(`div.row.${kind}`, { title }, el(".label", {}, label), el(".share", {}, text), el(".bar", { style: { "--level": level } }));
}

function lineGrade(line) {
  if (selection.line?.path === line.path && selection.line.number === line.number) return selection.site ? "marked" : "selected";
  return selection.calls?.some((call) => isAt(call, line)) ? "related" : "";
}

const siteGrade = (site) => (site === selection.site ? "selected" : site.sites || site.isLabel ? "" : selection.grade(site));

const kernelList = new List($("#kernels .list"), {
  height: 28,
  pick: (kernel) => showKernel(kernel),
  row(kernel) {
    const label = [kernel.label, kernel.isKernelInferred && el(".comment", {}, " (inferred)")];
    const title = `${kernel.name}\n${grouped(kernel.weight)} ${data.unit}`;
    const level = kernel.weight / root.children[0].weight;
    return rankedRow(kernel === view.kernel ? "selected" : "", title, label, percent(kernel.weight, root.weight), level);
  },
});

const hotLineList = new List($("#hot-lines .list"), {
  height: 28,
  pick: (line) => selectLine(line),
  row(line) {
    const label = [place(line.path, line.number), el("small", {}, sources.get(line.path)?.[line.number - 1]?.trim())];
    return rankedRow(lineGrade(line), line.path, label, share(line.own), line.own / view.hotLines[0].own);
  },
});

const sourceList = new List($("#source .list"), {
  height: 20,
  map: lineGrade,
  pick: (line) => selectLine(line),
  row: (line) =>
    el(
      `div.row.${lineGrade(line)}`,
      {},
      heatCell(line.weight, view.hottestLine),
      el(".own", {}, share(line.own)),
      partsBar(line.parts, line.weight),
      el(".number", {}, `${line.number || "?"}`),
      el(".code", {}, line.number ? highlighted(sources.get(path)?.[line.number - 1] ?? "") : el(".comment", {}, "(code that the compiler gave no line)")),
    ),
});

const codeList = new List($("#code .list"), {
  height: 20,
  map: siteGrade,
  pick: (site) => site.sites || site.isLabel || selectSite(site),
  row(site, above) {
    if (site.sites) return el("div.row.heading", { title: site.object ?? "" }, el(".label", {}, marked(site.label, site.inferred)));
    if (site.isLabel) return el("div.row.code-label", {}, el(".label", {}, site.text));
    const isNewLine = site.call?.file && !(above?.call?.file === site.call.file && above.call.line === site.call.line);
    const [, mnemonic, operands] = /^(\S*)(.*)/s.exec(site.text ?? " (not decoded)");
    return el(
      `div.row.${siteGrade(site)}.${site.weight ? "" : "cold"}`,
      {},
      heatCell(site.weight, view.hottestSite.weight),
      partsBar(site.parts, site.weight),
      el(".address", {}, site.address ?? "-"),
      el(".code", { title: site.text ?? "" }, el(".keyword", {}, mnemonic), operands),
      isNewLine && el(".place", { title: `${site.call.file}:${site.call.line}` }, place(site.call.file, site.call.line)),
    );
  },
});

// What is on show

function showKernel(kernel, focus = kernel) {
  view = analyse(kernel);
  const files = [...view.files.values()].sort(byWeight);
  const lines = files.flatMap((file) => [...file.lines.values()]);
  view.hotLines = lines.filter((line) => line.own).sort((a, b) => b.own - a.own);
  view.hottestSite = largest(view.sites, (site) => site.weight);
  hotLineList.show(view.hotLines, "No line information. Compile with -g or -gline-tables-only.");

  const options = files.map((file) => el("option", { value: file.path }, `${share(file.weight) || "0%"}  ${file.path}`));
  $("#file").replaceChildren(...options);
  $("#file").hidden = !files.length;
  const parts = rankedParts(view.parts).map(({ part, weight }) => el("div.row", {}, swatch(part), el(".label", {}, partName(part)), el(".share", {}, share(weight))));
  $("#breakdown > div").replaceChildren(partsBar(view.parts, kernel.weight), ...parts);
  $("#breakdown").hidden = !parts.length;

  if (focus) zoom(focus);
  showFile(files[0]?.path);
  showCode();
  selectSite(view.hottestSite);
  kernelList.reveal((other) => other === kernel);
}

function showFile(newPath) {
  $("#file").value = path = newPath;
  const known = view.files.get(path)?.lines ?? new Map();
  const text = sources.get(path) ?? [];
  const plain = text.map((_, at) => ({ path, number: at + 1, weight: 0, own: 0, parts: [] })).filter((line) => !known.has(line.number));
  const lines = [...known.values(), ...plain].sort((a, b) => (a.number || Infinity) - (b.number || Infinity));
  view.hottestLine = largest(lines, (line) => line.weight)?.weight;
  const caveat = changed.has(path) ? "This file has changed since it was compiled." : path && !text.length ? "This file is not in the report." : "";
  $("#caveat").textContent = caveat;
  sourceList.show(lines, "No line information.");
}

function showCode() {
  const shown = (sites) => ($("#sampled-only").checked ? sites.filter((site) => site.weight) : sites);
  const labelled = (site) => (site.codeLabel === null ? [] : [{ isLabel: true, text: site.codeLabel }]).concat(shown([site]));
  const headed = ({ label, object, inferred, sites }) => [{ label, object, inferred, sites }].concat(sites.flatMap(labelled));
  codeList.show($("#hottest-first").checked ? shown(view.sites).toSorted(byWeight) : view.listings.flatMap(headed));
}

function zoom(node) {
  drawFlameMarks = drawFlame($("#flame .graph"), node, {
    label: (node) => marked(node.label, node.inferred),
    describe: (node) => `${marked(node.name, node.inferred)}\n${grouped(node.weight)} ${data.unit}, ${percent(node.weight, root.weight)} of all`,
    isMarked: (node) => node === (selection?.node ?? selection?.site?.node),
    pick: selectNode,
    zoom,
  });
  drawFlameMarks();
}

// Selecting

function selectSite(site) {
  const calls = frames(site.call);
  // Stay in the file on show if the instruction came through it.
  const placed = calls.filter((call) => call.file !== null && call.line);
  const call = placed.find((call) => call.file === path) ?? placed.find((call) => sources.has(call.file)) ?? placed[0];
  const line = call && view.files.get(call.file).lines.get(call.line);
  const facts = site.facts.map((value, at) => value !== null && `${grouped(value)} ${data.facts[at]}`);
  select({ site, line, calls, grade: (other) => (other.call && other.call === site.call ? "related" : "") }, site);
  describe(site.text ?? "(not decoded)", site, facts, stackButtons(calls));
}

function selectLine(line) {
  const grades = new Map();
  const gradeOf = (call) => (call && isAt(call, line) ? "marked" : frames(call).some((outer) => isAt(outer, line)) ? "related" : "");
  const grade = ({ call }) => grades.get(call) ?? grades.set(call, gradeOf(call)).get(call);
  const sites = view.sites.filter(grade);
  select({ line, grade }, largest(sites, (site) => site.weight));
  describe(place(line.path, line.number), line, [plural(sites.length, "instruction")], el("", {}, line.path));
}

function selectNode(node) {
  if (node === root) return;
  if (node.kernel !== view.kernel) showKernel(node.kernel, null);
  const below = new Set([node]);
  for (const member of below) member.children.forEach((child) => below.add(child));
  const grade = (site) => (site.node === node ? "marked" : below.has(site.node) ? "related" : "");
  const sites = view.sites.filter(grade);
  const hottest = largest(sites, (site) => site.weight);
  const call = frames(hottest.call).find((call) => call.name === node.label && call.file !== null);
  const parts = [];
  sites.forEach((site) => addParts(parts, site.parts));
  select({ node, grade, line: call && view.files.get(call.file).lines.get(call.line) }, hottest);
  describe(marked(node.label, node.inferred), { weight: node.weight, parts }, [], el("", {}, node.name));
}

/** Marks a selection on both sides, and brings its line and `site` into view. */
function select(picked, site) {
  selection = picked;
  if (picked.line) showLine(picked.line.path, picked.line.number);
  codeList.reveal((other) => other === site);
  draw();
}

function showLine(file, number) {
  if (file !== path) showFile(file);
  sourceList.reveal((line) => line.number === number);
}

function draw() {
  [kernelList, hotLineList, sourceList, codeList].forEach((list) => list.draw());
  drawFlameMarks();
}

function stackButtons(calls) {
  return calls.toReversed().flatMap((call, at) => {
    const onclick = () => {
      selection.line = view.files.get(call.file).lines.get(call.line);
      select(selection);
    };
    const where = call.file !== null && el("", {}, `${call.name ? " " : ""}${place(call.file, call.line)}`);
    return [at > 0 && el("", {}, "›"), el("button", { onclick, disabled: !where, title: call.file ?? "" }, call.name, where)];
  });
}

function describe(title, { weight, parts }, facts, below) {
  const amount = el("strong", {}, `${grouped(weight)} ${data.unit}`, weight > 0 && ` (${share(weight)})`);
  const reasons = rankedParts(parts).map((part) => el("", {}, swatch(part.part), ` ${partName(part.part)} ${percent(part.weight, weight)}`));
  const first = el("div", {}, el("b", {}, title), amount, facts.map((fact) => fact && el("", {}, fact)), reasons.slice(0, 4));
  $("#detail").replaceChildren(first, el("div.stack", {}, below));
}

// Starting

const from = data.files.length === 1 ? baseName(data.files[0]) : plural(data.files.length, "file");
document.title = `${from} - wavesym`;
$("#summary").append(el("b", {}, `${grouped(root.weight)} ${data.unit}`), ` from ${from}`);
$("#about summary").append(data.notes.length ? plural(data.notes.length, "warning") : "Inputs");
$("#about").classList.toggle("warns", data.notes.length > 0);
for (const [title, items] of [["Warnings", data.notes], ["Profiles", data.files], ["Code objects", data.objects], ["Source files in this report", [...sources.keys()]]]) {
  if (items.length) $("#about dl").append(el("div", {}, el("dt", {}, title), items.map((item) => el("dd", {}, item))));
}
$("#breakdown h2 span").append(data.unit === "cycles" ? "Cycles" : "Stall reasons");
for (const heading of document.querySelectorAll(".columns .parts")) Object.assign(heading, { textContent: "stalls", hidden: !data.parts.length });
$("#kernels").style.setProperty("--count", Math.max(2, root.children.length));

kernelList.show(root.children, "There are no samples.");
if (root.weight) {
  $("#filter").oninput = ({ target }) => {
    const wanted = target.value.toLowerCase();
    kernelList.show(root.children.filter((kernel) => kernel.name.toLowerCase().includes(wanted)), "No kernel has this in its name.");
    draw();
  };
  $("#file").onchange = ({ target }) => selectLine(largest([...view.files.get(target.value).lines.values()], (line) => line.weight));
  $("#sampled-only").onchange = $("#hottest-first").onchange = () => {
    showCode();
    if (!$("#hottest-first").checked) codeList.reveal((site) => site === selection.site);
    draw();
  };
  showKernel(root.children[0]);
}
