// The process and the snapshot that the reader has chosen, which several views follow.
'use strict';
/* exported accountAt, momentText, rowName, rowStatus, processChooser */

/** @type {Account[][]} By process; the first of each is what the text report would show. */
const accountsByProcess = report.processes.map(() => []);
for (const account of report.accounts) accountsByProcess[account.process].push(account);

/** @param {Account} account */
function snapshotOf(account) {
  return report.processes[account.process].snapshots[account.snapshot];
}

/**
 * @param {number} process
 * @param {number} snapshot
 */
function accountAt(process, snapshot) {
  return accountsByProcess[process].find(account => account.snapshot === snapshot);
}

/**
 * "28.8 MiB at 290 ms, snapshot 0"
 * @param {Account} account
 */
function momentText(account) {
  const {rss_bytes: rss, time_ms: time, label} = snapshotOf(account);
  const process = report.processes[account.process];
  return sizeText(rss) + (report.processes.length > 1 ? ` in ${processName(process)}` : '') +
    (process.subject ? '' : ` at ${timeText(time)}, snapshot ${account.snapshot} (${label})`);
}

/** @param {AccountRow} row */
function rowOrigin({site}) {
  return site === undefined ? [] : originOf(report.sites[site].object);
}

/** @param {AccountRow} row */
function rowName(row) {
  if (row.site === undefined) return sentence(String(row.label));
  const [frame] = rowOrigin(row);
  return report.sites[row.site].name || (frame ? briefName(frame.name) : 'unknown place');
}

/** @param {AccountRow} row */
function rowStatus({finding, status}) {
  return finding ? `#${finding} ${report.findings[finding - 1].pattern}` : status;
}

class Moment {
  constructor() {
    this.process = report.accounts.length ? report.accounts[0].process : report.overview.process;
    /** @type {Account | undefined} */
    this.account = report.accounts[0];
    /** @type {{show: () => void, ofProcess: boolean}[]} */
    this.views = [];
  }

  /**
   * Shows a view now, and again whenever the choice changes.
   * @param {'process' | 'snapshot'} subject What the view depends on.
   * @param {() => void} show
   */
  follow(subject, show) {
    this.views.push({show, ofProcess: subject === 'process'});
    show();
  }

  /**
   * @param {number} process
   * @param {Account | undefined} account
   */
  choose(process, account = accountsByProcess[process][0]) {
    const sameProcess = process === this.process;
    if (sameProcess && account === this.account) return;
    this.process = process;
    this.account = account;
    for (const {show, ofProcess} of this.views) if (!ofProcess || !sameProcess) show();
  }
}

const moment = new Moment();

function processChooser() {
  if (report.processes.length < 2) return null;
  const options = report.processes.map((process, index) => element('option', {value: index},
    `${processName(process)}: ${commandText(process).slice(0, 40)}, ${peakText(process)}`));
  const chooser = element('select', {'aria-label': 'Process'}, ...options);
  chooser.addEventListener('change', () => moment.choose(Number(chooser.value)));
  moment.follow('process', () => chooser.value = String(moment.process));
  return chooser;
}
