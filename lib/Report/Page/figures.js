// The report's figures. Each names its device and the origin of its times.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

const originOf = item =>
  item.origin === "scripted" ? html("span", {class: "tag"}, "scripted, not measured") : item.origin;

function figure(title, item, plot, ...notes) {
  return html("figure", {},
    html("figcaption", {}, html("b", {}, title),
      html("small", {}, item.device, " · ", originOf(item), item.runtime && " · " + item.runtime)),
    plot?.element, notes.filter(Boolean).map(text => html("small", {}, text)));
}

// `rows` share a device, an origin, a runtime and their input types.
function rooflineFigure(rows) {
  const roof = rows.find(row => row.roof)?.roof;
  const ridge = roof && roof.tflops * 1e3 / roof.gbps;
  const xAxis = logAxis("FLOP per byte",
    rows.map(row => row.flops_per_byte).concat(roof ? [ridge] : []));
  const [first, last] = xAxis.limits;
  const outline = roof
    ? [[first, roof.tflops * first / ridge], [ridge, roof.tflops], [last, roof.tflops]] : [];
  const yAxis = logAxis("TFLOP/s", rows.map(row => row.tflops).concat(outline.map(p => p[1])));
  const width = Math.max(360, document.querySelector("main").clientWidth - 30);
  const plot = new Plot("TFLOP/s against FLOP per byte", width, 280, xAxis, yAxis);
  if (roof) {
    plot.line("roof", outline);
    plot.text(plot.x(last) - 4, plot.y(roof.tflops) - 7, "end",
      `${roof.peak}: ${number(roof.tflops)} TFLOP/s; memory: ${number(roof.gbps)} GB/s`);
  }
  for (const row of rows)
    plot.dot("dot", row.flops_per_byte, row.tflops, rows.length > 200 ? 2 : 5,
      `${row.name}: ${number(row.tflops)} TFLOP/s` +
      (row.roof ? `, ${row.roof.percent.toFixed(0)}% of the roof` : ""));
  const remarks = new Set(rows.map(row => row.roof_note).filter(Boolean));
  return figure(`${rows[0].inputs}, ${count(rows.length, "GEMM")}`, rows[0], plot,
    roof && `Roof: ${roof.source}.`,
    ...[...remarks].map(remark => `${roof ? "Note" : "No roof"}: ${remark}.`));
}

// `row.search` has a rate for each trial in order, and null for a failure.
function searchFigure(row) {
  const rates = row.search, steps = [];
  const plot = new Plot("TFLOP/s of each trial", 350, 180, linearAxis("trial", [rates.length], 1),
    linearAxis("TFLOP/s", [...rates, row.untuned_tflops ?? 0]));
  if (row.untuned_tflops) plot.level("untuned", row.untuned_tflops);
  let best = 0, bestAt = 0;
  rates.forEach((rate, index) => {
    const trial = index + 1;
    if (!isKnown(rate)) return plot.triangle("spill", trial, 0, `trial ${trial} failed`);
    plot.dot("trial", trial, rate, 2.5, `trial ${trial}: ${number(rate)} TFLOP/s`);
    if (rate <= best) return;
    if (best) steps.push([trial, best]);
    steps.push([trial, rate]);
    [best, bestAt] = [rate, trial];
  });
  plot.line("curve", [...steps, [rates.length, best]]);
  const failed = rates.filter(rate => !isKnown(rate)).length;
  return figure(row.name, row, plot,
    `Fastest at trial ${bestAt} of ${rates.length}` + (failed ? `; ${failed} failed (▲).` : "."));
}

function sweepPlot(kernel, points) {
  const absolute = points.every(point => point.us);
  const height = point => absolute ? point.us : 100 / point.speedup;
  if (!absolute) points = points.filter(point => point.speedup);
  const plot = new Plot("Time against waves per EU", 350, 200,
    linearAxis("waves per EU", points.map(point => point.waves), 1),
    linearAxis(absolute ? "time (µs)" : "time (% of untuned)", points.map(height)));
  for (const point of points) {
    const [x, y] = [point.waves, height(point)], untuned = point.pair === "none";
    const tip = `${untuned ? "untuned" : point.pair}: ${number(y)}${absolute ? " µs" : "%"}, ` +
      (isKnown(point.spills) ? count(point.spills, "spill") : "spills not known");
    if (untuned) plot.level("untuned", y);
    if (point.pair === kernel.waves_per_eu) plot.dot("chosen", x, y, 9, "chosen");
    if (point.spills) plot.triangle("spill", x, y, tip);
    else plot.dot(isKnown(point.spills) ? "dot" : "trial", x, y, 4, tip);
  }
  return plot;
}

function parameterFigure(kernel) {
  const columns = [{title: "Parameter", value: row => row.parameter},
    {title: "Best value", value: row => row.best},
    {title: "Worst over best", numeric: true, show: times, value: row => row.factor}];
  const waves = kernel.waves_per_eu === "none" ? "" : `, waves per EU ${kernel.waves_per_eu}`;
  const shown = kernel.influences.length > 0;
  return figure(kernel.kernel, kernel, shown ? {element: table(columns, kernel.influences)} : null,
    `Stored: ${kernel.parameters}${waves}` +
      (kernel.speedup ? `, ${times(kernel.speedup)} over the baseline.` : "."),
    shown && `How much each parameter mattered: its factor on the time, fitted to ${count(kernel.trials, "trial")}.`);
}

function sweepFigure(kernel) {
  if (kernel.parameters && !kernel.points.length) return parameterFigure(kernel);
  const points = kernel.points.filter(point => point.waves && (point.us || point.speedup));
  const choice = kernel.waves_per_eu === "none" ? "Left alone."
    : `Stored: ${kernel.waves_per_eu}` +
      (kernel.speedup ? `, ${times(kernel.speedup)} over untuned.` : ".");
  const left = kernel.points.length - points.length;
  return figure(kernel.kernel, kernel, points.length ? sweepPlot(kernel, points) : null, choice,
    !kernel.points.length && "No sweep is stored with it; “wavetune sweep” makes one.",
    left > 0 && `Not drawn: ${count(left, "candidate")} with no time or no known occupancy.`);
}
