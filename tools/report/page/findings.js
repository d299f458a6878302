// What the scan of memory found.
'use strict';
/* exported findingLink, findingsSection, shareableSection, untouchedSection */

/** @type {DataTable<Finding>} */
let findingsTable;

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
 * A copy repeats its original from end to end, whatever repeats within it. Of other duplicates,
 * no map says where they are.
 * @param {Finding} finding
 * @returns {RedundancyMap}
 */
function findingMap({pattern, map, duplicate_of: original}) {
  if (pattern !== 'duplicate') return map;
  return original ? [100] : [];
}

/**
 * @param {number} rank
 * @param {HTMLElement} opener
 */
function showFinding(rank, opener) {
  findingsTable.reveal(rank - 1, opener);
}

/**
 * @param {number} rank
 * @param {Child} text
 */
function findingLink(rank, text) {
  const link = button('link', () => showFinding(rank, link), text);
  return link;
}

/** @param {number[]} processes */
function processWords(processes) {
  return processes.map(index => processName(report.processes[index])).join(' ');
}

/** @param {Finding} finding */
function spreadFigure(finding) {
  const savings = finding.processes.map((process, index) => ({
    name: processName(report.processes[process]),
    bytes: finding.savable_bytes_by_process[index]}))
    .sort((a, b) => b.bytes - a.bytes);
  return report.processes.length > 1 && figure(
    `In ${countText(savings.length)} of ${plural(report.processes.length, 'process')}` +
      (savings.length > 2 ? `; median ${sizeText(savings[savings.length >> 1].bytes)}` : ''),
    element('div', {class: 'spread', tabindex: 0, role: 'group', 'aria-label': 'Each process'},
      barList(savings.map(({name, bytes}) => [name, bytes / savings[0].bytes, sizeText(bytes)]))));
}

/** @param {Finding} finding */
function findingDetail(finding) {
  return [
    element('div', {}, originPanel(finding.object), facts([
      ['Contents', `${finding.shape}, ${finding.evidence}`],
      ['Size', `${sizeText(finding.resident_bytes)} resident of ${sizeText(finding.bytes)}` +
        (finding.blocks ? `, in ${plural(finding.blocks, 'block')}` : '') +
        (finding.estimated ? ' (estimated from a sample)' : '')],
      ['Held', !!finding.course && finding.course],
      ['Site', !!finding.object.merged && MERGED_SITE],
      ['In', report.processes.length > 1 && groupName(finding.processes)],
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
      element('div', 'pair', topValues(finding.top),
        finding.trend.length > 1 && timeChart('Trend', findingTrend(finding))),
      spreadFigure(finding)),
    membersFigure(finding.members, null)];
}

function makeFindingsTable() {
  const most = largest(report.findings.map(finding => finding.savable_bytes));
  return new DataTable({
    noun: 'finding', items: report.findings, detail: findingDetail,
    text: finding => [searchText(originOf(finding.object)), ...finding.patterns, finding.shape,
      finding.name, finding.evidence, finding.advice, finding.id,
      processWords(finding.processes)].join(' '),
    columns: [
      {title: 'Savable', kind: 'number', key: finding => finding.savable_bytes,
        cell: finding => element('div', {}, element('b', {}, sizeText(finding.savable_bytes)),
          meter(finding.savable_bytes / most),
          finding.estimated && element('div', 'remark', 'estimated'),
          finding.lossy && element('div', 'remark', 'loses precision'),
          finding.fading && element('div', 'remark', 'not in the end'))},
      {title: 'Pattern', kind: '', key: finding => finding.pattern,
        cell: finding => patternChip(finding.pattern)},
      originColumn((/** @type {Finding} */ finding) => finding.advice),
      {title: 'Contents', kind: 'contents', key: finding => finding.shape,
        cell: finding => element('div', 'remark', element('div', 'line', finding.shape),
          element('div', 'line', finding.evidence))},
      {title: 'Where', kind: 'thumb extra', cell: finding => mapStrip(findingMap(finding))},
      {title: 'Trend', kind: 'thumb extra', cell: finding => sparkline(findingTrend(finding))}],
  }).openFirst();
}

function findingsSection() {
  if (!report.findings.length) return null;
  const hidden = report.totals.hidden_findings;
  findingsTable = makeFindingsTable();
  return section('findings', 'Findings',
    'Ranked by the resident memory that the change would save.' +
    (hidden ? ` --all would add ${plural(hidden, 'minor one')}.` : ''), findingsTable.node);
}

/** @param {Shareable} site */
function shareableDetail(site) {
  const others = site.hosts > 1 ? `, the most of ${plural(site.hosts, 'host')}` : '';
  return [originPanel(site.object), facts([
    ['Held by', groupName(site.processes)],
    ['Host', site.host + others],
    ['Spare copies', `${sizeText(site.resident_bytes)} resident`],
    ['A copy of', site.duplicate_of && siteCell(originOf(site.duplicate_of), null)],
    ['ID', element('code', {}, site.id)]])];
}

function shareableSection() {
  /** @type {TablePlan<Shareable>} */
  const plan = {
    noun: 'site', items: report.shareable, detail: shareableDetail, unnumbered: true,
    text: site => [searchText(originOf(site.object)), site.host, site.id,
      processWords(site.processes)].join(' '),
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
    unnumbered: true, firstRows: 5,
    text: site => searchText(originOf(site.object)),
    columns: [sizeColumn('Size', site => site.bytes), originColumn(() => null)]};
  return report.untouched.length > 0 && section('untouched', 'Untouched',
    'Reserved but never touched, so it costs no RAM: ' +
    `up to ${sizeText(report.totals.untouched_bytes)} at a time.`, new DataTable(plan).node);
}
