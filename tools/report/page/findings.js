// What the scan of memory found.
'use strict';
/* exported originPanel, findingsTable, findingsSection, shareableSection, untouchedSection */

/**
 * @param {Finding} finding
 * @returns {Chart}
 */
function findingTrend({trend}) {
  const resident = trend.map(point => point[1]), savable = trend.map(point => point[2]);
  return {times: trend.map(point => point[0]), valueText: sizeText, timeText,
    top: largest([...resident, ...savable]),
    series: [{name: 'Resident', role: 'whole', values: resident},
      {name: 'Savable', role: 'part', values: savable}]};
}

/**
 * A copy repeats its original from end to end, whatever repeats within it.
 * @param {Finding} finding
 * @returns {RedundancyMap}
 */
function findingMap({pattern, map}) {
  return pattern === 'duplicate' ? [100] : map;
}

/** @param {DataObject} object */
function originPanel(object) {
  return codePanel(object.kind === 'static' ? 'Declared at' : 'Allocated at', originOf(object));
}

/** @param {Finding} finding */
function spreadFigure(finding) {
  const savings = finding.processes.map((process, index) => ({
    name: processName(report.processes[process]),
    bytes: finding.savable_bytes_by_process[index]}))
    .sort((a, b) => b.bytes - a.bytes);
  const many = savings.length > 8;
  const shown = many ? [0, savings.length >> 1, savings.length - 1].map(i => savings[i]) : savings;
  return report.processes.length > 1 && figure(
    `In ${countText(savings.length)} of ${plural(report.processes.length, 'process')}` +
      (many ? ': the most, the median and the least' : ''),
    barList(shown.map(({name, bytes}) => [name, bytes / savings[0].bytes, sizeText(bytes)])));
}

/** @param {Finding} finding */
function findingDetail(finding) {
  const held = finding.snapshots_held
    ? `in ${finding.snapshots_held} of ${plural(finding.snapshots_live, 'snapshot')}`
    : 'when it was freed';
  return [
    element('div', {}, originPanel(finding.object), facts([
      ['Name', finding.name],
      ['Contents', `${finding.shape}, ${finding.evidence}`],
      ['Size', `${sizeText(finding.resident_bytes)} resident of ${sizeText(finding.bytes)}, in ` +
        plural(finding.blocks, 'block') + (finding.estimated ? ' (estimated from a sample)' : '')],
      ['Held', held + (finding.fading ? ', but not in the end' : '')],
      ['Once filled', finding.changes !== null && (finding.changes ? 'written' : 'unchanged')],
      ['Site', !!finding.object.merged && 'many call paths, of which these frames are shared'],
      ['A copy of', finding.duplicate_of && siteCell(originOf(finding.duplicate_of), null)],
      ['Also', finding.patterns.length > 1 &&
        element('span', 'chips', ...finding.patterns.slice(1).map(patternChip))],
      ['ID', element('code', {}, finding.id)]])),
    element('div', {},
      mapFigure(findingMap(finding),
        'bytes that repeat ' +
          (finding.pattern === 'duplicate' ? 'another block' : 'the element before'),
        ['0', sizeText(finding.object.bytes)]) || finding.estimated &&
        element('p', 'muted', 'Small blocks are sampled and judged together, so there is no map.'),
      element('div', 'pair', topValues(finding.top, 'None was recorded as frequent.'),
        timeChart('Trend', findingTrend(finding))),
      spreadFigure(finding))];
}

function findingsTable() {
  const most = largest(report.findings.map(finding => finding.savable_bytes));
  return new DataTable({
    noun: 'finding', items: report.findings, detail: findingDetail,
    text: finding => [searchText(originOf(finding.object)), ...finding.patterns, finding.shape,
      finding.name,
      finding.evidence, finding.advice, finding.id].join(' '),
    columns: [
      {title: 'Savable', kind: 'number', key: finding => finding.savable_bytes,
        cell: finding => element('div', {}, element('b', {}, sizeText(finding.savable_bytes)),
          meter(finding.savable_bytes / most),
          finding.estimated && element('div', 'remark', 'estimated'),
          finding.fading && element('div', 'remark', 'fades'))},
      {title: 'Pattern', kind: '', key: finding => finding.pattern,
        cell: finding => patternChip(finding.pattern)},
      originColumn((/** @type {Finding} */ finding) => finding.advice),
      {title: 'Contents', kind: 'contents', key: finding => finding.shape,
        cell: finding => element('div', 'remark', element('div', 'line',
          (finding.name ? `${finding.name}: ` : '') + finding.shape),
          element('div', 'line', finding.evidence))},
      {title: 'Where', kind: 'thumb extra', cell: finding => mapStrip(findingMap(finding))},
      {title: 'Trend', kind: 'thumb extra', cell: finding => sparkline(findingTrend(finding))}],
  }).openFirst();
}

/** @param {DataTable<Finding>} table */
function findingsSection(table) {
  const hidden = report.totals.hidden_findings;
  return section('findings', 'Findings',
    'Ranked by the resident memory that the change would save.' +
    (hidden ? ` --all would add ${plural(hidden, 'minor one')}.` : ''), table.node);
}

/** @param {Shareable} site */
function shareableDetail(site) {
  const names = site.processes.slice(0, 16).map(index => processName(report.processes[index]));
  const others = site.hosts > 1 ? `, the most of ${plural(site.hosts, 'host')}` : '';
  return [originPanel(site.object), facts([
    ['Held by', names.join(', ') + (site.processes.length > names.length ? ', …' : '')],
    ['Host', site.host + others],
    ['Spare copies', `${sizeText(site.resident_bytes)} resident`],
    ['A copy of', site.duplicate_of && siteCell(originOf(site.duplicate_of), null)],
    ['ID', element('code', {}, site.id)]])];
}

function shareableSection() {
  /** @type {TablePlan<Shareable>} */
  const plan = {
    noun: 'site', items: report.shareable, detail: shareableDetail,
    text: site => [searchText(originOf(site.object)), site.host, site.id].join(' '),
    columns: [sizeColumn('Savable', site => site.savable_bytes), originColumn(site => site.advice),
      countColumn('Processes', 'extra', site => site.processes.length)]};
  return report.shareable.length > 0 && section('shareable', 'Shareable',
    'Blocks that are identical across the processes of a host. The saving is for that host, ' +
    'on top of the findings.', new DataTable(plan).node);
}

function untouchedSection() {
  /** @type {TablePlan<Untouched>} */
  const plan = {
    noun: 'site', items: report.untouched, detail: site => [originPanel(site.object)],
    text: site => searchText(originOf(site.object)),
    columns: [sizeColumn('Size', site => site.bytes), originColumn(() => null)]};
  return report.untouched.length > 0 && section('untouched', 'Untouched',
    'Reserved but never touched, so it costs no RAM.', new DataTable(plan).node);
}
