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
  const saving = report.totals.savable_bytes, peak = leader.peak_rss_bytes;
  if (!saving) return [element('h1', {}, 'The scan found nothing that would save 1% of peak RSS')];
  const share = peak !== null && peak >= saving ? saving / peak : null;
  const words = [share && `${Math.round(100 * share)}% of a peak RSS of ${sizeText(peak)}`,
    processCount() > 1 && `in ${processName(leader)}, the most of any process`];
  return [element('h1', {}, 'Could save ', element('em', {}, sizeText(saving))),
    element('p', 'lead', words.filter(Boolean).join(' ')), share !== null && meter(share)];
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

function caveats() {
  const incomplete = report.processes.filter(process => !process.complete);
  const notes = [...new Set(report.processes.flatMap(process => process.notices)),
    ...report.symbol_gaps.map(({module, message}) => `${baseName(module)} ${message}`)];
  const others = incomplete.length > 1 ? ` and ${countText(incomplete.length - 1)} more` : '';
  return [
    incomplete.length > 0 && element('p', 'caveat',
      `The profile of ${processName(incomplete[0])}${others} is incomplete: the process was ` +
      'killed, still runs, or could not record everything.'),
    notes.length > 0 && element('details', 'caveat',
      element('summary', {}, `${plural(notes.length, 'note')} on what redspy could not see or do`),
      element('ul', {}, ...notes.slice(0, 1000).map(note => element('li', {}, note))))];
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
    ['Peak RSS', !totals.savable_bytes && peak !== null && peak > 0 && sizeText(peak)],
    ['Run time', overhead && timeText(overhead.time_ms.end_to_end)],
    ['Processes', count > 1 && countText(count)]]);
  return element('div', {id: 'overview'}, element('div', 'card hero',
    element('div', 'headline', ...leader ? savingHeadline(leader) : otherHeadline(), figures),
    leader && memoryChart(leader)), ...caveats());
}
