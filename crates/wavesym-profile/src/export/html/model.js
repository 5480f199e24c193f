// The report's tables, with their indices resolved, and what is summed from them.

const data = JSON.parse(document.getElementById("data").textContent);
const string = (index) => (index === null ? null : data.strings[index]);
const texts = new Map([...new Set(data.sources.map(([, text]) => text))].map((text) => [text, string(text).split("\n")]));
const sources = new Map(data.sources.map(([file, text]) => [string(file), texts.get(text)]));
const changed = new Set(data.sources.filter(([, , differs]) => differs).map(([file]) => string(file)));
const marked = (name, inferred) => (inferred ? `${name} (inferred)` : name);
const byWeight = (a, b) => b.weight - a.weight;

/** Adds counts by part, such as by stall reason. */
function addParts(sums, parts) {
  parts.forEach((count, part) => (sums[part] = (sums[part] ?? 0) + count));
}

/** The frames of inline stacks. Each leads to its caller. */
const calls = [];
for (const [name, file, line, caller] of data.calls) {
  calls.push({ name: string(name), file: string(file), line, caller: calls[caller] });
}

/** A stack's frames, innermost first. */
function frames(call) {
  const all = [];
  for (; call; call = call.caller) all.push(call);
  return all;
}

/** The flame graph. The root's children are the kernels. */
const root = { label: "all kernels", name: "all kernels", weight: 0, children: [] };
const nodes = [];
for (const [label, name, parent] of data.nodes) {
  const node = { label: string(label), name: string(name), weight: 0, children: [] };
  node.parent = nodes[parent] ?? root;
  node.kernel = node.parent.kernel ?? Object.assign(node, { listings: new Map() });
  node.parent.children.push(node);
  nodes.push(node);
}

for (const [label, object, rows] of data.listings) {
  const listing = { label: string(label), object: string(object) };
  listing.sites = rows.map(([address, text, codeLabel, call, node, weight, pairs, facts, inferred]) => {
    const site = { address, text: string(text), codeLabel: string(codeLabel), call: calls[call], node: nodes[node], weight, parts: [], facts };
    for (let at = 0; at < pairs.length; at += 2) site.parts[pairs[at]] = pairs[at + 1];
    if (site.node) {
      const { kernel } = site.node;
      site.node.weight += weight;
      kernel.listings.set(listing, (kernel.listings.get(listing) ?? 0) + weight);
      site.node.inferred ||= inferred > 0;
      listing.inferred ||= inferred > 0;
      kernel.isKernelInferred ||= inferred > 1;
    }
    return site;
  });
}
for (const node of nodes.toReversed()) {
  node.parent.weight += node.weight;
  // A kernel can be known though the function that it was in is not.
  if (node.parent.kernel) node.parent.inferred ||= node.parent === node.kernel ? node.kernel.isKernelInferred : node.inferred;
}
for (const node of [root, ...nodes]) node.children.sort(byWeight);

/** A listing's instructions, each once, with only this kernel's samples. */
function sitesOf(listing, kernel) {
  const sites = [];
  for (const site of listing.sites) {
    const repeats = site.address !== null && sites.at(-1)?.address === site.address;
    if (site.node?.kernel === kernel) {
      if (repeats && !sites.at(-1).weight) sites.pop();
      sites.push(site);
    } else if (site.address !== null && !repeats) {
      sites.push({ ...site, node: undefined, weight: 0, parts: [], facts: [] });
    }
  }
  return sites;
}

/** One kernel's instructions, and its sums by source line and by part. */
function analyse(kernel) {
  const listings = [...kernel.listings].map(([listing, weight]) => ({ ...listing, weight, sites: sitesOf(listing, kernel) }));
  const sites = listings.sort(byWeight).flatMap((listing) => listing.sites);

  const parts = [];
  const stacks = new Map();
  for (const site of sites) {
    if (!stacks.has(site.call)) stacks.set(site.call, { weight: 0, parts: [] });
    stacks.get(site.call).weight += site.weight;
    addParts(stacks.get(site.call).parts, site.parts);
    addParts(parts, site.parts);
  }

  const files = new Map();
  for (const [innermost, sum] of stacks) {
    // A recursive stack passes through a line or file twice, and counts once.
    const counted = new Set();
    const isNew = (thing) => !counted.has(thing) && counted.add(thing);
    for (const { file: path, line: number } of frames(innermost).filter((call) => call.file !== null)) {
      if (!files.has(path)) files.set(path, { path, weight: 0, lines: new Map() });
      const file = files.get(path);
      if (!file.lines.has(number)) file.lines.set(number, { path, number, weight: 0, own: 0, parts: [] });
      const line = file.lines.get(number);
      if (isNew(file)) file.weight += sum.weight;
      if (!isNew(line)) continue;
      line.weight += sum.weight;
      if (path === innermost.file && number === innermost.line) line.own += sum.weight;
      addParts(line.parts, sum.parts);
    }
  }
  return { kernel, listings, sites, parts, files };
}
