// Small views that know nothing of the page. Text only ever enters the document as text nodes.

/** An element, from "tag.class.class", its properties and its children. */
function el(selector, { style = {}, ...properties } = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = Object.assign(document.createElement(tag || "span"), properties);
  element.classList.add(...classes.filter(Boolean));
  for (const [name, value] of Object.entries(style)) element.style.setProperty(name, value);
  element.append(...children.flat().filter((child) => child));
  return element;
}

const grouped = (number) => number.toLocaleString("en", { maximumFractionDigits: 1 });
const plural = (count, noun) => `${grouped(count)} ${noun}${count === 1 ? "" : "s"}`;
const baseName = (path) => path.split(/[\\/]/).at(-1);
const largest = (items, of) => items.reduce((best, item) => (best && of(best) >= of(item) ? best : item), undefined);

function percent(part, whole) {
  if (!part) return "";
  const share = (100 * part) / whole;
  return share < 0.05 ? "<0.1%" : `${share >= 99.95 ? 100 : share.toFixed(1)}%`;
}

const SYNTAX = new RegExp(
  [
    /(\/\/.*|\/\*.*?(?:\*\/|$)|^\s*# .*)/,
    /("(?:[^"\\]|\\.)*"?|\b\d[\w.]*)/,
    /(#\w+|\b(?:auto|bool|break|case|char|class|const|constexpr|continue|def|do|double|elif|else|enum|extern|float|for|if|import|inline|int|kernel|long|namespace|return|short|static|struct|switch|template|typename|unsigned|using|void|while|__[a-z]+__)\b)/,
  ].map((pattern) => pattern.source).join("|"),
);

/** A line of source, coloured without regard to the lines around it. */
function highlighted(line) {
  const kinds = [null, ".comment", ".literal", ".keyword"];
  return line.slice(0, 2000).split(SYNTAX).map((piece, at) => piece && (at % 4 ? el(kinds[at % 4], {}, piece) : piece));
}

/** A list of any length. Only the rows in view are in the document. */
class List {
  #items = [];

  /** `row` makes an item's element, given the item above too.
   * With `map`, a strip shows the weights, and the items that it passes. */
  constructor(host, { height, row, pick, map }) {
    Object.assign(this, { height, row, map });
    this.window = el("div.window");
    this.rows = el("div.rows", {}, this.window);
    this.scroller = el("div.scroller", { tabIndex: 0, onscroll: () => this.#drawRows() }, this.rows);
    this.canvas = map && el("canvas.map");
    host.append(...[this.scroller, this.canvas].filter(Boolean));
    new ResizeObserver(() => this.draw()).observe(this.scroller);

    const choose = (at) => {
      if (!this.#items[at]) return;
      this.cursor = at;
      pick(this.#items[at]);
    };
    this.rows.onclick = ({ clientY }) => {
      // Dragging over text to copy it is no click.
      if (getSelection().isCollapsed) choose(Math.floor((clientY - this.rows.getBoundingClientRect().top) / height));
    };
    this.scroller.onkeydown = (event) => {
      const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
      if (!step) return;
      event.preventDefault();
      // A listing's label cannot be selected, and never follows another.
      choose(this.cursor + (this.#items[this.cursor + step]?.isLabel ? 2 * step : step));
      this.rows.querySelector(`[data-at="${this.cursor}"]`)?.scrollIntoView({ block: "nearest" });
    };
    this.canvas?.addEventListener("click", ({ offsetY }) => this.#centre(offsetY / this.#mapScale()));
  }

  /** Shows these items, or with none says why. */
  show(items, whyEmpty = "") {
    Object.assign(this, { cursor: -1, whyEmpty });
    this.#items = items;
    this.rows.style.height = `${items.length * this.height}px`;
    this.scroller.scrollTo(0, 0);
  }

  /** Brings the first item that passes into view. */
  reveal(test) {
    const at = this.#items.findIndex(test);
    if (at < 0) return;
    this.cursor = at;
    const top = at * this.height - this.scroller.scrollTop;
    if (top < 0 || top + this.height > this.scroller.clientHeight) this.#centre(at);
  }

  draw() {
    this.#drawRows();
    if (this.map) this.#drawMap();
  }

  #centre(at) {
    this.scroller.scrollTop = Math.round(at - this.scroller.clientHeight / this.height / 2) * this.height;
  }

  #drawRows() {
    const first = Math.max(0, Math.floor(this.scroller.scrollTop / this.height) - 8);
    const items = this.#items.slice(first, first + Math.ceil(this.scroller.clientHeight / this.height) + 16);
    const rows = items.map((item, index) => this.row(item, this.#items[first + index - 1]));
    rows.forEach((row, index) => (row.dataset.at = first + index));
    this.window.style.top = `${first * this.height}px`;
    this.window.replaceChildren(...(this.#items.length ? rows : [el("p.empty", {}, this.whyEmpty)]));
  }

  #mapScale() {
    return Math.min(this.height, this.canvas.clientHeight / this.#items.length);
  }

  #drawMap() {
    const { canvas } = this;
    [canvas.width, canvas.height] = [canvas.clientWidth, canvas.clientHeight];
    const scale = this.#mapScale();
    const [heat, marks] = [new Float64Array(canvas.height), new Uint8Array(canvas.height)];
    this.#items.forEach((item, at) => {
      const y = Math.floor(at * scale);
      heat[y] += item.weight ?? 0;
      marks[y] ||= this.map(item) ? 1 : 0;
    });
    const [pen, style] = [canvas.getContext("2d"), getComputedStyle(canvas)];
    const [hottest, thickness] = [Math.max(...heat), Math.max(2, scale)];
    heat.forEach((weight, y) => {
      Object.assign(pen, { fillStyle: style.color, globalAlpha: weight && (weight / hottest) ** 0.6 });
      pen.fillRect(4, y, canvas.width, thickness);
      Object.assign(pen, { fillStyle: style.outlineColor, globalAlpha: marks[y] });
      pen.fillRect(0, y, 3, thickness);
    });
  }
}

/** Draws the tree below `focus`, under the nodes that lead to it. Gives what redraws its marks. */
function drawFlame(host, focus, { label, describe, isMarked, pick, zoom }) {
  const [ROW, NARROWEST] = [20, 0.002];
  const boxes = [];
  let depth = 0;
  const add = (node, level, left, width, kind, onclick) => {
    const hue = [...node.label].reduce((hash, letter) => (hash * 31 + letter.codePointAt(0)) % 997, 0);
    const style = { top: `${level * ROW}px`, left: `${100 * left}%`, width: `${100 * width}%`, "--hue": 12 + (hue % 36) };
    const box = el(`button.frame.${kind}`, { title: describe(node), style, onclick, ondblclick: () => zoom(node) }, width > 0.015 && label(node));
    boxes.push([box, node]);
    depth = Math.max(depth, level + 1);
  };

  const above = [];
  for (let node = focus.parent; node; node = node.parent) above.unshift(node);
  above.forEach((node, level) => add(node, level, 0, 1, "above", () => zoom(node)));
  for (const pending = [[focus, above.length, 0]]; pending.length; ) {
    let [node, level, left] = pending.pop();
    add(node, level, left, node.weight / focus.weight, "", () => pick(node));
    for (const child of node.children.filter((child) => child.weight / focus.weight >= NARROWEST)) {
      pending.push([child, level + 1, left]);
      left += child.weight / focus.weight;
    }
  }
  host.style.height = `${depth * ROW}px`;
  host.replaceChildren();
  for (const [box] of boxes) host.append(box);
  return () => boxes.forEach(([box, node]) => box.classList.toggle("marked", isMarked(node)));
}
