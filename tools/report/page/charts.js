// Pictures of figures. They stretch to their box, so their labels are HTML and not part of the SVG.
'use strict';
/* exported patternChip, barList, topValues, mapFigure, sparkline, timeChart */

/**
 * @typedef {object} Series
 * @property {string} name
 * @property {'whole' | 'part' | 'mark'} role The points of a mark are not joined.
 * @property {(number | null)[]} values
 *
 * @typedef {{name: string, role: 'whole' | 'goal', value: number}} Level A line across a chart.
 *
 * @typedef {object} Chart
 * @property {number[]} times Ascending.
 * @property {Series[]} series
 * @property {number} top
 * @property {(value: number) => string} valueText
 * @property {(time: number) => string} timeText
 * @property {string[]} [labels] For each time.
 * @property {Level[]} [levels]
 * @property {number} [start] The index to start at; else that of the highest part.
 * @property {(index: number) => void} [choose] What a click or an arrow key also does.
 */

/** Keeps a line's width when its picture is stretched. */
const THIN_STROKE = {'vector-effect': 'non-scaling-stroke'};

/** @param {string} pattern */
function patternChip(pattern) {
  return element('span', {class: 'chip', 'data-kind': pattern}, pattern);
}

/** @param {number} share */
function meter(share) {
  return element('span', 'meter',
    element('span', {style: `width: ${Math.min(100, 100 * share || 0)}%`}));
}

/** @param {[label: string, share: number, text: string][]} rows */
function barList(rows) {
  return element('div', 'bars', ...rows.flatMap(([label, share, text]) =>
    [element('span', {class: 'label', title: label}, label), meter(share),
      element('span', 'amount', text)]));
}

/** @param {TopValue[]} values */
function topValues(values) {
  return values.length > 0 && figure('Top values',
    barList(values.map(({value, share}) => [value, share, percentText(share)])));
}

/**
 * @param {string} className
 * @param {string} label
 * @param {Child[]} shapes In a square of 100 units.
 */
function picture(className, label, shapes) {
  return vector('svg', {class: className, viewBox: '0 0 100 100', preserveAspectRatio: 'none',
    role: 'img', 'aria-label': label}, ...shapes);
}

/**
 * @param {RedundancyMap} map
 * @param {boolean} small Equal neighbours are then one bar.
 */
function mapStrip(map, small = true) {
  const starts = [...map.keys()].filter(at => !small || !at || map[at] !== map[at - 1]);
  return map.length > 0 && picture('map', 'Redundancy from the start of the block to its end',
    starts.map((start, index) => {
      const percent = map[start], height = percent ?? 100, end = starts[index + 1] ?? map.length;
      return vector('rect', {class: percent === null ? 'unread' : 'part',
        x: 100 * start / map.length, width: 100 * (end - start) / map.length,
        y: 100 - height, height, ...THIN_STROKE},
      !small && vector('title', {}, percent === null ? 'not read' : `${percent}%`));
    }));
}

/**
 * @param {RedundancyMap} map
 * @param {string} meaning Of a bar's height.
 * @param {[string, string]} ends
 */
function mapFigure(map, meaning, ends) {
  return map.length > 0 && figure('Where the redundancy lies', mapStrip(map, false),
    element('div', 'axis', element('span', {}, ends[0]),
      element('span', 'meaning', meaning + (map.includes(null) ? '; grey was not read' : '')),
      element('span', {}, ends[1])));
}

/**
 * From 0 to 100. A single moment stands in the middle.
 * @param {number[]} times
 */
function positions(times) {
  const span = times[times.length - 1] - times[0];
  return times.map(time => span > 0 ? 100 * (time - times[0]) / span : 50);
}

/**
 * @param {Chart} chart
 * @param {number} value
 */
function heightOf(chart, value) {
  return Math.min(100, 100 * value / chart.top || 0);
}

/**
 * Those that a series has, with each one's place from 0 to 100.
 * @param {Chart} chart
 * @param {Series} series
 */
function pointsOf(chart, {values}) {
  const across = positions(chart.times);
  return values.flatMap((value, index) =>
    value === null ? [] : [{value, left: across[index], height: heightOf(chart, value)}]);
}

/** @param {Chart} chart */
function sparkline(chart) {
  const lines = chart.series.map(series => ({...series, points: pointsOf(chart, series)}))
    .filter(({role, points}) => role !== 'mark' && points.length);
  const shapes = lines.flatMap(({role, points}) => {
    const [first] = points, alone = first.left === points[points.length - 1].left;
    const corners = !alone ? points : [Math.max(0, first.left - 6), Math.min(100, first.left + 6)]
      .map(left => ({...first, left}));
    const line = corners.map(({left, height}) => `${left},${100 - height}`).join(' ');
    return [vector('polygon', {class: role,
      points: `${corners[0].left},100 ${line} ${corners[corners.length - 1].left},100`}),
    vector('polyline', {class: role, points: line, ...THIN_STROKE})];
  });
  const summary = lines.map(({name, points}) => `${name}, from ` +
    `${chart.valueText(points[0].value)} to ${chart.valueText(points[points.length - 1].value)}`);
  return lines.length > 0 && picture('plot', summary.join('; '), shapes);
}

/**
 * Few points are marked, since nothing is known of the lines between them.
 * @param {Chart} chart
 */
function sampleDots(chart) {
  return chart.series.filter(({role}) => role === 'mark' || chart.times.length <= 30)
    .flatMap(series => pointsOf(chart, series).map(({left, height}) =>
      element('i', {class: series.role, style: `left: ${left}%; bottom: ${height}%`})));
}

/**
 * A plot with axes, whose legend gives the values at the point that the pointer or the arrow keys
 * choose.
 * @param {string} caption
 * @param {Chart} chart
 */
function timeChart(caption, chart) {
  const {times, series, levels = []} = chart;
  if (!times.length) return null;
  const across = positions(times);
  const legend = element('div', {class: 'legend', 'aria-live': 'polite'});
  const cursor = element('div', 'cursor');
  const parts = times.map((_, index) =>
    largest(series.map(({role, values}) => role === 'whole' ? 0 : values[index])));
  let chosen = chart.start ?? parts.indexOf(largest(parts));

  /** @param {number} index */
  function show(index) {
    const known = series.flatMap(({name, role, values}) =>
      values[index] === null ? [] : [{name, role, value: Number(values[index])}]);
    cursor.style.left = `${across[index]}%`;
    cursor.replaceChildren(...known.map(({role, value}) =>
      element('i', {class: role, style: `bottom: ${heightOf(chart, value)}%`})));
    legend.replaceChildren(...known.map(({name, role, value}) => element('span', {},
      element('i', role), `${name} `, element('b', {}, chart.valueText(value)))),
    element('span', {}, `at ${chart.timeText(times[index])}`,
      chart.labels && ` (${chart.labels[index]})`));
  }
  /** @param {number} index */
  function choose(index) {
    show(chosen = Math.max(0, Math.min(times.length - 1, index)));
    chart.choose?.(chosen);
  }
  /** @param {MouseEvent} event */
  function pointedAt(event) {
    const {left, width} = area.getBoundingClientRect();
    const distances = across.map(x => Math.abs(x - 100 * (event.clientX - left) / width));
    return distances.indexOf(distances.reduce((a, b) => Math.min(a, b)));
  }

  const area = element('div', {class: chart.choose ? 'area chooser' : 'area', tabindex: 0,
    role: 'group', 'aria-label': `${caption}. The arrow keys step through it.`}, sparkline(chart),
  ...levels.map(({role, value}) =>
    element('div', {class: `level ${role}`, style: `bottom: ${heightOf(chart, value)}%`})),
  ...sampleDots(chart), cursor);
  area.addEventListener('pointermove', event => show(pointedAt(event)));
  area.addEventListener('pointerleave', () => show(chosen));
  area.addEventListener('click', event => choose(pointedAt(event)));
  area.addEventListener('keydown', ({key}) =>
    /^Arrow(Left|Right)/.test(key) && choose(chosen + (key === 'ArrowLeft' ? -1 : 1)));
  show(chosen);
  return figure(caption, legend, element('div', 'chart', element('div', 'scale',
    element('span', {}, chart.valueText(chart.top)), element('span', {}, '0')),
  area, timeAxis(chart)));
}

/**
 * Between the first time and the last stand the names of the levels.
 * @param {Chart} chart
 */
function timeAxis({times, timeText, valueText, levels = []}) {
  const [first, last] = [times[0], times[times.length - 1]];
  return element('div', 'axis', element('span', {}, timeText(first)),
    levels.length > 0 && element('span', 'meaning', ...levels.map(({name, role, value}) =>
      element('span', 'key', element('i', `level ${role}`), `${name} ${valueText(value)}`))),
    last > first && element('span', {}, timeText(last)));
}
