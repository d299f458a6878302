// What the program asked for through the API: arrays and registers.
'use strict';
/* exported arraysHeadline, arraysSection, registersSection */

/**
 * @param {AnalysedArray} array
 * @returns {Chart}
 */
function arrayTrend({trend}) {
  return {times: trend.map(point => point[0]), top: 1, valueText: percentText,
    timeText: call => `call ${countText(call)}`,
    series: [{name: 'Redundant', role: 'part', values: trend.map(point => point[1])}]};
}

/**
 * @param {IndexRange[]} ranges
 * @param {boolean} truncated
 */
function rangesText(ranges, truncated) {
  const texts = ranges.slice(0, report.overview.all ? ranges.length : 6)
    .map(([first, last]) => first === last ? first : `${first}-${last}`);
  return texts.length === 0 ? ''
    : ` at ${texts.join(', ')}${truncated || texts.length < ranges.length ? ', …' : ''}`;
}

/** @param {AnalysedArray} array */
function arrayDetail(array) {
  const {elements, type_size: size, tolerance} = array;
  return [
    element('div', {}, codePanel('Analysed at', framesOf(array.context)), originPanel(array.object),
      facts([
        ['Elements', `${countText(elements)} of ${size} B (${sizeText(elements * size)})` +
          (array.stride > size ? `, stride ${array.stride}` : '')],
        ['Distinct', countText(array.distinct) +
          (tolerance ? `, within ${Number((100 * tolerance).toPrecision(6))}%` : '')],
        ...array.groups.map(({count, ranges}, index) => /** @type {[string, string]} */ (
          [`${tolerance ? 'About' : 'Value'} ${array.top[index].value}`,
            plural(count, 'element') + rangesText(ranges, array.ranges_truncated)])),
        ['Adjacent', `${plural(array.adjacent, 'element')} like the one before ` +
          `(${percentText(array.adjacent / elements || 0)})` +
          rangesText(array.adjacent_ranges, array.ranges_truncated)],
        ['In', objectText(array.object, null)],
        ['Calls', array.calls > 1 && `${countText(array.calls)} in ` +
          `${plural(array.process_count, 'process')}, from ${percentText(array.least)} to ` +
          `${percentText(array.most)} redundant`],
        ['Could save', array.pattern &&
          `${sizeText(array.savable_bytes)} (${array.pattern}): ${array.evidence}`]])),
    element('div', {},
      mapFigure(array.map, 'elements that are a top value or repeat the one before',
        ['[0]', `[${countText(elements - 1)}]`]),
      element('div', 'pair', topValues(array.top),
        array.calls > 1 && timeChart(
          array.process_count > 1 ? 'Trend, process by process' : 'Trend', arrayTrend(array))))];
}

/** @param {AnalysedArray} array */
function arrayCell({name, context, advice}) {
  return element('div', 'site',
    element('div', 'line', element('span', 'function', name || 'unnamed'),
      element('span', 'place', ` in ${siteName(framesOf(context))}`)),
    advice && element('div', 'remark', sentence(advice)));
}

function arraysHeadline() {
  const {arrays} = report, redundant = arrays.filter(array => array.reported).length;
  return arrays.length > 0 && `${countText(redundant)} of ` +
    `${plural(arrays.length, 'analysed array')} ${redundant === 1 ? 'is' : 'are'} redundant`;
}

function arraysSection() {
  /** @type {TablePlan<AnalysedArray>} */
  const plan = {
    noun: 'array', items: report.arrays, detail: arrayDetail,
    text: array => [array.name, array.pattern, array.advice,
      searchText([...framesOf(array.context), ...originOf(array.object)])].join(' '),
    columns: [
      shareColumn('Redundant', '', array => array.redundancy),
      {title: 'Array', kind: 'wide', key: array => array.name || '', cell: arrayCell},
      countColumn('Elements', 'extra', array => array.elements),
      countColumn('Calls', 'extra', array => array.calls),
      {title: 'Where', kind: 'thumb extra', cell: array => mapStrip(array.map)},
      {title: 'Trend', kind: 'thumb extra',
        cell: array => array.calls > 1 && sparkline(arrayTrend(array))}]};
  return report.arrays.length > 0 && section('arrays', 'Arrays',
    `${arraysHeadline()}. Of repeated calls, the last that stood out is shown.`,
    new DataTable(plan).openFirst().node);
}

function registersSection() {
  /** @type {TablePlan<RegisterSite>} */
  const plan = {
    noun: 'site', items: report.registers,
    text: site => [searchText(framesOf(site.context)), processWords([site.process]),
      ...site.equal.flat()].join(' '),
    detail: site => [codePanel('Analysed at', framesOf(site.context)),
      figure('Equal in every call', ...site.equal.length
        ? site.equal.map(names => element('p', {}, element('code', {}, names.join(' = '))))
        : [element('p', 'muted', 'None.')])],
    columns: [
      siteColumn(site => `${plural(site.calls, 'call')} in thread ${site.thread} of ` +
        processName(report.processes[site.process])),
      shareColumn('General', '', site => site.general), shareColumn('x87', '', site => site.x87),
      shareColumn('SIMD', '', site => site.simd)]};
  return report.registers.length > 0 && section('registers', 'Registers',
    'The share of each class of registers that repeats another’s value.', new DataTable(plan).node);
}
