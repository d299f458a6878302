// The processes, and the ledger of what profiling cost each.
'use strict';
/* exported processesSection */

/**
 * @param {Record<string, number>} accounts
 * @param {(amount: number) => string} text
 */
function ledgerBars(accounts, text) {
  const most = largest(Object.values(accounts));
  return barList(Object.entries(accounts).map(([name, amount]) =>
    [name.replace(/_/g, ' '), amount / most, text(amount)]));
}

/** @param {Process} process */
function processDetail(process) {
  const ledger = process.overhead;
  if (!ledger) return [element('p', 'muted', 'The overhead was not recorded.')];
  return [
    figure('Time', ledgerBars(ledger.time_ms, timeText), element('p', 'muted',
      'Too short to time, and so counted as application: ' +
      `${plural(ledger.untimed_hooks, 'hook call')}.`)),
    figure('Memory', ledgerBars(ledger.memory_bytes, sizeText), ledger.memory_ratio !== null &&
      element('p', 'muted',
        `redspy’s memory is ${percentText(ledger.memory_ratio)} of the application’s.`)),
    report.processes.length > 1 && memoryChart(process)];
}

/** @param {Process} process */
function runTime({overhead}) {
  return overhead ? overhead.time_ms.end_to_end : 0;
}

function processesSection() {
  const table = new DataTable({
    noun: 'process', items: report.processes, detail: processDetail,
    text: process => [commandText(process), processName(process), process.host].join(' '),
    columns: [
      {title: 'Process', kind: 'wide', key: commandText,
        cell: process => element('div', 'site',
          element('div', 'line function', commandText(process)),
          element('div', 'remark', `${processName(process)} on ${process.host}`,
            !process.complete && ', incomplete'))},
      {title: 'Peak RSS', kind: 'number', key: process => process.peak_rss_bytes || 0,
        cell: process => sizeText(process.peak_rss_bytes)},
      {title: 'Run time', kind: 'number', key: runTime,
        cell: process => process.overhead ? timeText(runTime(process)) : 'unknown'}]});
  return section('processes', 'Overhead', 'Each process, and what profiling cost it.',
    (report.processes.length > 1 ? table : table.openFirst()).node);
}
