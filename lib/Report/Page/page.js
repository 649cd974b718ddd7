// Fills the page's sections from its data.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

const data = JSON.parse(document.getElementById("data").textContent);
const show = (id, ...children) =>
  document.querySelector(`#${id} .body`).replaceChildren(...children.flat());

function grid(items, step, draw) {
  const parent = html("div", {class: "grid"});
  return [parent, paged(parent, items, step, draw)];
}

function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = JSON.stringify(keyOf(item));
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return [...groups.values()];
}

function showSummary() {
  const card = (value, label, ...detail) =>
    html("li", {}, html("b", {}, value), label, html("small", {}, ...detail));
  // A mean never mixes devices, or measured times with scripted ones.
  const means = (rows, ratioOf, label, detail) =>
    groupBy(rows.filter(ratioOf), row => [row.device, row.origin]).map(group => card(
      times(Math.exp(group.reduce((sum, row) => sum + Math.log(ratioOf(row)), 0) / group.length)),
      label(), `geometric mean of ${group.length}${detail(group)}`, html("br", {}),
      group[0].device, " · ", originOf(group[0])));
  // With calls, the ratio is that of the summed times.
  const totals = (rows, ratioOf, label) =>
    groupBy(rows.filter(row => row.calls && ratioOf(row)), row => [row.device, row.origin]).map(group => {
      const sum = factorOf => group.reduce((all, row) => all + row.calls * row.us * factorOf(row), 0);
      return card(times(sum(ratioOf) / sum(() => 1)), label, `all calls of ${count(group.length, "GEMM")}`,
        html("br", {}), group[0].device, " · ", originOf(group[0]));
    });
  const against = group => {
    const tally = verdict => group.filter(row => row.baseline.verdict === verdict).length;
    return `: ${tally("faster")} faster, ${tally("slower")} slower`;
  };
  const compared = data.problems.filter(row => row.baseline);
  const isAlike = row => !row.baseline.flags.length;
  const devices = new Set(data.problems.map(row => row.device)).size;
  fill(document.getElementById("summary"), {}, [
    card(whole(data.problems.length), "GEMMs", "on " + count(devices, "target")),
    means(data.problems, row => row.speedup, () => "over the untuned choice", () => ""),
    means(compared.filter(isAlike), row => row.baseline.speedup,
      () => "over the baseline", against),
    means(compared.filter(row => !isAlike(row)), row => row.baseline.speedup,
      () => ["over the baseline ", html("span", {class: "tag"}, "unlike")], against),
    totals(data.problems, row => row.speedup, "over the untuned choice, by calls"),
    totals(compared.filter(isAlike), row => row.baseline.speedup, "over the baseline, by calls"),
    data.kernels.length && card(whole(data.kernels.length), "stored for your kernels",
      `${data.kernels.filter(k => k.waves_per_eu === "none" && !k.parameters).length} left alone`),
    data.lookups && card(`${whole(data.misses.length)} of ${whole(data.lookups)}`, "lookups missed")]);
}

const problemColumn = {title: "Problem", style: "prose", value: row => row.name,
  show: (name, row) => html("span", {title: [row.key, row.params].join("\n")}, name)};
const deviceColumn = {title: "Device", style: "wraps", value: row => row.device};
const verdictStyles = {faster: "good", slower: "bad"};
const problemColumns = [
  problemColumn,
  {title: "Over baseline", numeric: true, value: row => row.baseline?.speedup,
   show: (ratio, {baseline}) => html("span",
     {class: verdictStyles[baseline.verdict], title: baseline.verdict}, times(ratio))},
  deviceColumn,
  {title: "Origin", value: row => row.origin,
   show: (_, row) => [originOf(row), row.family !== "wavetune" && ` (${row.family})`]},
  {title: "Calls", numeric: true, value: row => row.calls, show: whole},
  {title: "Time (µs)", numeric: true, value: row => row.us},
  {title: "TFLOP/s", numeric: true, value: row => row.tflops},
  {title: "Of roof", numeric: true, value: row => row.roof?.percent,
   show: (percent, row) => html("span", {title: row.roof_note},
     percent.toFixed(0) + (row.roof_note ? "%*" : "%"))},
  {title: "Over untuned", numeric: true, value: row => row.speedup, show: times},
  {title: "Baseline (µs)", numeric: true, value: row => row.baseline?.us,
   show: (us, {baseline}) => html("span", {title: baseline.source}, number(us),
     html("small", {}, originOf(baseline), " · ", baseline.device))},
  {title: "Unlike", style: "prose", value: row => row.baseline?.flags.join("; ") || null,
   show: text => html("span", {class: "tag"}, text)},
];

function showFigures(rows) {
  const timed = groupBy(rows.filter(row => row.tflops),
    row => [row.device, row.origin, row.runtime, row.inputs]);
  show("rooflines", timed.length ? grid(timed, 4, rooflineFigure) : note("No GEMM has a time."));
  const searched = rows.filter(row => row.search);
  show("searches", searched.length
    ? [note("Dots are trials, the line is the best so far, and dashes mark the untuned choice."),
       ...grid(searched, 12, searchFigure)]
    : note("No search to show; “wavetune tune” makes one."));
}

function showProblems() {
  const filter = document.getElementById("filter");
  showFigures(data.problems);
  filter.hidden = !data.problems.length;
  if (filter.hidden)
    return show("problems", note("There is no GEMM yet; add some with “wavetune tune”."));
  const element = table(problemColumns, data.problems);
  const status = html("p", {class: "muted", role: "status"});
  const texts = data.problems.map(row =>
    [row.name, row.key, row.device, row.origin, row.family, row.baseline?.verdict]
      .join(" ").toLowerCase());
  filter.oninput = () => {
    const words = filter.value.toLowerCase().split(/\s+/);
    const rows = data.problems.filter((_, i) => words.every(word => texts[i].includes(word)));
    status.textContent = filter.value && `${rows.length} of ${texts.length} match.`;
    element.setRows(rows);
    showFigures(rows);
  };
  const excess = new Set(data.problems.map(row => row.roof && row.roof_note).filter(Boolean));
  show("problems", element, [...excess].map(text => html("small", {}, "* " + text)), status);
}

function showSweeps() {
  show("sweeps", data.kernels.length
    ? [note("A triangle marks spills, a ring the choice, and dashes the untuned kernel."),
       ...grid(data.kernels, 12, sweepFigure)]
    : note("No kernel has been swept; see “wavetune sweep”."));
}

function showMisses() {
  if (!data.misses.length)
    return show("misses", note(data.lookups ? `None of ${count(data.lookups, "lookup")} missed.`
      : "Nothing was looked up; name your GEMMs with -c FILE."));
  show("misses", table([problemColumn, deviceColumn, {title: "Match", value: row => row.match},
    {title: "Why", style: "prose", value: row => row.explanation}], data.misses));
}

document.getElementById("sources").textContent = data.sources;
document.getElementById("scripted").hidden =
  ![...data.problems, ...data.kernels].some(item => item.origin === "scripted");
showSummary();
showProblems();
showSweeps();
showMisses();
