// Elements, tables and plots. Data reaches the page only as text nodes.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"use strict";

const isKnown = value => value !== undefined && value !== null;
const numberFormat = new Intl.NumberFormat("en", {maximumSignificantDigits: 3});
const number = value => numberFormat.format(value);
const times = ratio => ratio.toFixed(2) + "×";
const whole = n => n.toLocaleString("en");
const count = (n, noun) => `${whole(n)} ${noun}${n === 1 ? "" : "s"}`;

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes))
    if (value || value === 0) node.setAttribute(name, value);
  node.append(...children.flat().filter(Boolean));
  return node;
}
const html = (tag, attributes, ...children) =>
  fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const note = text => html("p", {class: "muted"}, text);

// Draws `step` items at a time, so that a large database opens at once.
// Returns the button that draws more.
function paged(parent, items, step, draw) {
  const more = html("button", {class: "more"});
  parent.replaceChildren();
  more.onclick = () => {
    const from = parent.children.length;
    parent.append(...items.slice(from, from + step).map(draw));
    more.textContent = `Show more (${parent.children.length} of ${items.length} shown)`;
    more.hidden = parent.children.length === items.length;
  };
  more.onclick();
  return more;
}

// Unknown values come last in both directions.
function sorted(rows, {column, direction}) {
  const collator = new Intl.Collator("en", {numeric: true});
  const compare = column.numeric ? (a, b) => a - b : collator.compare;
  return rows.map(row => [column.value(row), row])
    .sort(([a], [b]) =>
      isKnown(a) && isKnown(b) ? direction * compare(a, b) : isKnown(b) - isKnown(a))
    .map(([, row]) => row);
}

function cell(column, row) {
  const value = column.value(row);
  const show = column.show ?? (column.numeric ? number : String);
  return html("td", {class: column.numeric ? "number" : column.style},
    isKnown(value) ? show(value, row) : "–");
}

// A column is {title, value, show, numeric, style}; one with no value is left
// out. The element's `setRows` replaces the rows, and keeps their order.
function table(allColumns, rows) {
  const columns = allColumns.filter(c => rows.some(row => isKnown(c.value(row))));
  const body = html("tbody", {}), footer = html("div", {});
  let order = null;
  const draw = () => footer.replaceChildren(
    paged(body, order ? sorted(rows, order) : rows, 200,
      row => html("tr", {}, columns.map(column => cell(column, row)))));
  const heads = columns.map(column => {
    const button = html("button", {}, column.title);
    const head = html("th", {scope: "col", class: column.numeric && "number"}, button);
    button.onclick = () => {
      order = {column, direction: order?.column === column ? -order.direction : 1};
      heads.forEach(other => other.removeAttribute("aria-sort"));
      head.setAttribute("aria-sort", order.direction > 0 ? "ascending" : "descending");
      draw();
    };
    return head;
  });
  draw();
  const element = html("div", {}, html("div", {class: "scroll"},
    html("table", {}, html("thead", {}, html("tr", {}, heads)), body)), footer);
  element.setRows = next => { rows = next; draw(); };
  return element;
}

const extent = values => values.reduce(
  ([low, high], v) => [Math.min(low, v), Math.max(high, v)], [Infinity, -Infinity]);

// An axis is {title, ticks, place}; `place` maps a value to the range 0 to 1.
function linearAxis(title, values, smallestStep = 0) {
  const high = extent(values)[1] * 1.04 || 1;
  const power = 10 ** Math.floor(Math.log10(high / 5));
  const step = Math.max(smallestStep,
    [1, 2, 5, 10].map(f => f * power).find(s => s * 5 >= high) ?? 10 * power);
  const steps = Math.ceil(high / step);
  return {title, ticks: Array.from({length: steps + 1}, (_, i) => i * step),
          place: value => value / (steps * step)};
}

function logAxis(title, values) {
  const [least, most] = extent(values).map(Math.log10);
  const low = least - 0.25, high = most + 0.25, ticks = [];
  const stride = Math.ceil((high - low) / 8);
  for (let power = Math.floor(low); power <= high; power += stride)
    for (const factor of high - low > 3.5 ? [1] : [1, 2, 5]) ticks.push(factor * 10 ** power);
  const place = value => (Math.log10(value) - low) / (high - low);
  return {title, place, limits: [10 ** low, 10 ** high],
          ticks: ticks.filter(tick => place(tick) >= 0 && place(tick) <= 1)};
}

class Plot {
  constructor(label, width, height, xAxis, yAxis) {
    const left = 60, right = width - 14, top = 10, bottom = height - 38;
    this.x = value => left + xAxis.place(value) * (right - left);
    this.y = value => bottom - yAxis.place(value) * (bottom - top);
    this.edges = {x1: left, x2: right};
    this.element = svg("svg", {viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": label});
    for (const tick of xAxis.ticks) {
      this.add("line", {class: "rule", x1: this.x(tick), x2: this.x(tick), y1: top, y2: bottom});
      this.text(this.x(tick), bottom + 16, "middle", number(tick));
    }
    for (const tick of yAxis.ticks) {
      this.level("rule", tick);
      this.text(left - 6, this.y(tick) + 4, "end", number(tick));
    }
    this.text((left + right) / 2, height - 4, "middle", xAxis.title);
    this.text(-(top + bottom) / 2, 11, "middle", yAxis.title)
      .setAttribute("transform", "rotate(-90)");
  }
  add(tag, attributes, ...children) {
    return this.element.appendChild(svg(tag, attributes, ...children));
  }
  text(x, y, anchor, text) {
    return this.add("text", {x, y, "text-anchor": anchor}, text);
  }
  level(style, y) {
    this.add("line", {class: style, ...this.edges, y1: this.y(y), y2: this.y(y)});
  }
  line(style, points) {
    this.add("polyline",
      {class: style, points: points.map(([x, y]) => `${this.x(x)},${this.y(y)}`).join(" ")});
  }
  dot(style, x, y, r, tip) {
    this.add("circle", {class: style, cx: this.x(x), cy: this.y(y), r}, svg("title", {}, tip));
  }
  triangle(style, x, y, tip) {
    this.add("path", {class: style, d: `M${this.x(x)},${this.y(y) - 7}l6,11h-12z`},
      svg("title", {}, tip));
  }
}
