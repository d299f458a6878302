// The top of the page: the headline, memory over time, and what the reader should beware of.
'use strict';
/* exported overview */

/** @param {Process} process */
function memoryChart({snapshots}) {
  const known = snapshots.filter(snapshot => snapshot.rss_bytes !== null);
  const resident = known.map(snapshot => Number(snapshot.rss_bytes));
  const savable = known.map(snapshot => snapshot.savable_bytes);
  return timeChart('Memory at each snapshot', {
    times: known.map(snapshot => snapshot.time_ms), labels: known.map(snapshot => snapshot.label),
    series: [{name: 'RSS', role: 'whole', values: resident},
      {name: 'Savable', role: 'part', values: savable}],
    top: largest([...resident, ...savable]), valueText: sizeText, timeText});
}

/** All images of a process count as one. */
function processCount() {
  return new Set(report.processes.map(process => process.first_image)).size;
}

/** @param {Process} leader */
function savingHeadline(leader) {
  const {headline, peak_savable_bytes: fall} = report.verdict;
  const saving = fall === null ? report.totals.savable_bytes : fall;
  const peak = fall === null ? leader.peak_rss_bytes : report.totals.peak_rss_bytes;
  // The first size is the figure, and what follows it qualifies it.
  const [, words, size, rest] = /^(\D+)([\d.,]+ \w*B),? ?(.*)/.exec(headline) || ['', headline];
  return [element('h1', {}, words, size && element('em', {}, size)),
    rest ? element('p', 'lead', rest.replace(/^\((.*?)\)/,
      (_, share) => fall === null ? share : `${share} of ${sizeText(peak)}`)) : null,
    saving > 0 && peak !== null && peak >= saving && meter(saving / peak)];
}

/** Without a scan, the headline is whatever else was asked for. */
function otherHeadline() {
  const {arrays, registers} = report;
  const redundant = arrays.filter(array => array.reported).length;
  const lines = [
    arrays.length > 0 && `${countText(redundant)} of ${plural(arrays.length, 'analysed array')} ` +
      `${redundant === 1 ? 'is' : 'are'} redundant`,
    divisionsHeadline(), fencesHeadline(),
    registers.length > 0 && `Registers were analysed at ${plural(registers.length, 'site')}`,
    'Memory was not scanned'].filter(Boolean);
  return lines.map((line, index) => index ? element('p', 'lead', line) : element('h1', {}, line));
}

/** What makes the verdict inconclusive comes first, and stands open. */
function caveats() {
  const {conclusive, caveats: all} = report.verdict;
  const shown = all.filter(({code}) =>
    report.totals.leader !== null || !['scan-off', 'no-snapshot'].includes(code));
  const doubtful = !conclusive && shown[0] === all[0];
  return shown.length > 0 && element('details', {class: 'caveat', ...doubtful && {open: ''}},
    element('summary', {}, `${plural(shown.length, 'note')} on what redspy could not see or do`),
    element('ul', {}, ...shown.slice(0, 1000).map(({text}) => element('li', {}, text))));
}

function overview() {
  const {totals, processes} = report;
  const leader = totals.leader === null ? null : processes[totals.leader];
  const shown = leader || processes.find(process =>
    process.peak_rss_bytes === totals.peak_rss_bytes) || processes[0];
  const {overhead, peak_rss_bytes: peak} = shown, count = processCount();
  const figures = facts([
    ['Findings', leader && countText(report.findings.length)],
    ['Shareable', report.shareable.length > 0 && plural(report.shareable.length, 'site')],
    ['RSS inspected', leader && `${Math.round(100 * totals.inspected_share)}%`],
    ['Peak RSS', peak !== null && peak > 0 && sizeText(peak)],
    ['Run time', overhead && timeText(overhead.time_ms.end_to_end)],
    ['Processes', count > 1 && countText(count)]]);
  return element('div', {id: 'overview'}, element('div', 'card hero',
    element('div', 'headline', ...leader ? savingHeadline(leader) : otherHeadline(), figures),
    leader && memoryChart(leader)), caveats());
}
