// The processes, and the ledger of what profiling cost each.
'use strict';
/* exported processesSection */

/**
 * @param {Record<string, number>} accounts
 * @param {Record<string, string>} meanings
 * @param {(amount: number) => string} text
 */
function ledgerBars(accounts, meanings, text) {
  const most = largest(Object.values(accounts));
  return fill(barList(Object.entries(accounts).map(([name, amount]) =>
    [sentence(meanings[name]), amount / most, text(amount)])), {class: 'bars worded'}, []);
}

/** @param {Process} process */
function ledgerPanels({overhead: ledger, complete}) {
  if (!ledger) return [element('p', 'muted', 'The overhead was not recorded.')];
  if (!complete) {
    return [element('p', 'muted', 'The overhead is not known: the profile is incomplete.')];
  }
  const {end_to_end: whole, application} = ledger.time_ms;
  return [
    figure('Time', ledgerBars(ledger.time_ms, report.meanings.time, timeText), element('p', 'muted',
      application > 0 && `By these times, the run took ${(whole / application).toFixed(2)} ` +
        'times as long as it would have alone. ',
      'Too short to time, and so counted as the program’s: ' +
      `${plural(ledger.untimed_hooks, 'hook call')}.`)),
    figure('Memory', ledgerBars(ledger.memory_bytes, report.meanings.memory, sizeText),
      ledger.memory_ratio !== null && element('p', 'muted',
        `redspy’s memory is ${percentText(ledger.memory_ratio)} of the program’s.`))];
}

/** @param {Process} process */
function processDetail(process) {
  const [account] = accountsByProcess[report.processes.indexOf(process)];
  return [report.processes.length > 1 && account && accountFigure(momentText(account), account),
    ...ledgerPanels(process)];
}

/** @param {Process} process */
function processRemark(process) {
  return [`${processName(process)} on ${process.host}`,
    process.signal && `ended by ${process.signal}`, !process.complete && 'incomplete']
    .filter(Boolean).join(', ');
}

function processesSection() {
  const most = largest(report.processes.map(process => process.peak_rss_bytes));
  const several = report.processes.length > 1;
  const table = new DataTable({
    noun: 'process', items: report.processes, detail: processDetail, unnumbered: true,
    text: process => `${commandText(process)} ${processRemark(process)} pid ${process.pid}`,
    columns: [
      {title: 'Process', kind: 'wide', key: process => commandText(process) + processName(process),
        cell: process => element('div', 'site',
          element('div', 'line function', commandText(process)),
          element('div', 'remark', processRemark(process)))},
      {title: 'Peak RSS', kind: 'number', key: process => Number(process.peak_rss_bytes),
        cell: process => element('div', {}, element('b', {}, peakText(process)),
          several && meter(Number(process.peak_rss_bytes) / most))},
      {title: 'Savable', kind: 'number extra', key: process => process.savable_bytes,
        cell: process => process.snapshots.length > 0 && sizeText(process.savable_bytes)},
      {title: 'Run time', kind: 'number', key: process => Number(process.time_ms),
        cell: runTimeText}]});
  return section('processes', 'Processes', 'Each process, and what profiling cost it.',
    (several ? table : table.openFirst()).node);
}
