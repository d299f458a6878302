// Pictures of figures. They stretch to their box, so their labels are HTML and not part of the SVG.
'use strict';
/* exported patternChip, barList, topValues, mapFigure, sparkline, timeChart */

/**
 * @typedef {object} Series
 * @property {string} name
 * @property {'whole' | 'part'} role
 * @property {number[]} values
 *
 * @typedef {object} Chart
 * @property {number[]} times Ascending.
 * @property {Series[]} series
 * @property {number} top
 * @property {(value: number) => string} valueText
 * @property {(time: number) => string} timeText
 * @property {string[]} [labels] For each time.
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

/**
 * @param {TopValue[]} values
 * @param {string} otherwise
 */
function topValues(values, otherwise) {
  return figure('Top values', values.length
    ? barList(values.map(({value, share}) => [value, share, percentText(share)]))
    : element('p', 'muted', otherwise));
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

/** @param {RedundancyMap} map */
function mapStrip(map) {
  const width = 100 / map.length;
  return map.length > 0 && picture('map', 'Redundancy from the start of the block to its end',
    map.map((percent, index) => {
      const height = percent === null ? 100 : percent;
      return vector('rect', {class: percent === null ? 'unread' : 'part', x: index * width, width,
        y: 100 - height, height, ...THIN_STROKE},
      vector('title', {}, percent === null ? 'not read' : `${percent}%`));
    }));
}

/**
 * @param {RedundancyMap} map
 * @param {string} meaning Of a bar's height.
 * @param {[string, string]} ends
 */
function mapFigure(map, meaning, ends) {
  return map.length > 0 && figure('Where the redundancy lies', mapStrip(map),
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

/** @param {Chart} chart */
function sparkline(chart) {
  const across = positions(chart.times);
  const shapes = chart.series.flatMap(({role, values}) => {
    const heights = values.map(value => 100 - heightOf(chart, value));
    const alone = across[0] === 50;
    const [left, right] = alone ? [44, 56] : [0, 100];
    const line = alone ? `${left},${heights[0]} ${right},${heights[0]}`
      : heights.map((height, index) => `${across[index]},${height}`).join(' ');
    return [vector('polygon', {class: role, points: `${left},100 ${line} ${right},100`}),
      vector('polyline', {class: role, points: line, ...THIN_STROKE})];
  });
  const summary = chart.series.map(({name, values}) => `${name}, from ` +
    `${chart.valueText(values[0])} to ${chart.valueText(values[values.length - 1])}`);
  return chart.times.length > 0 && picture('plot', summary.join('; '), shapes);
}

/**
 * Few points are marked, since nothing is known of the lines between them.
 * @param {Chart} chart
 */
function sampleDots(chart) {
  const across = positions(chart.times);
  return across.length > 30 ? [] : chart.series.flatMap(({role, values}) =>
    values.map((value, index) => element('i',
      {class: role, style: `left: ${across[index]}%; bottom: ${heightOf(chart, value)}%`})));
}

/**
 * A plot with axes, whose legend gives the values at the point that the pointer or the arrow keys
 * choose. It starts at the last series' highest.
 * @param {string} caption
 * @param {Chart} chart
 */
function timeChart(caption, chart) {
  const {times, series} = chart;
  if (!times.length) return null;
  const across = positions(times);
  const legend = element('div', {class: 'legend', 'aria-live': 'polite'});
  const cursor = element('div', 'cursor');
  let chosen = 0;

  /** @param {number} index */
  function choose(index) {
    chosen = Math.max(0, Math.min(times.length - 1, index));
    cursor.style.left = `${across[chosen]}%`;
    cursor.replaceChildren(...series.map(({role, values}) =>
      element('i', {class: role, style: `bottom: ${heightOf(chart, values[chosen])}%`})));
    legend.replaceChildren(...series.map(({name, role, values}) => element('span', {},
      element('i', role), `${name} `, element('b', {}, chart.valueText(values[chosen])))),
    element('span', {}, `at ${chart.timeText(times[chosen])}`,
      chart.labels ? ` (${chart.labels[chosen]})` : null));
  }

  const area = element('div', {class: 'area', tabindex: 0, role: 'group',
    'aria-label': `${caption}. The arrow keys step through it.`}, sparkline(chart),
  ...sampleDots(chart), cursor);
  area.addEventListener('pointermove', event => {
    const {left, width} = area.getBoundingClientRect();
    const distances = across.map(x => Math.abs(x - 100 * (event.clientX - left) / width));
    choose(distances.indexOf(distances.reduce((a, b) => Math.min(a, b))));
  });
  area.addEventListener('keydown', ({key}) => {
    if (key === 'ArrowLeft') choose(chosen - 1);
    if (key === 'ArrowRight') choose(chosen + 1);
  });
  const last = series[series.length - 1].values;
  choose(last.indexOf(largest(last)));
  const ends = across[0] === 50 ? [times[0]] : [times[0], times[times.length - 1]];
  return figure(caption, legend, element('div', 'chart',
    element('div', 'scale',
      element('span', {}, chart.valueText(chart.top)), element('span', {}, '0')),
    area, element('div', 'axis', ...ends.map(time => element('span', {}, chart.timeText(time))))));
}
