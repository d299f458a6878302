// Where the memory is: every large site, finding or not, and then the rest.
'use strict';
/* exported accountSection */

/**
 * @param {AccountRow} row
 * @param {number} whole
 */
function accountRow({bytes, object, label, status}, whole) {
  return element('tr', {},
    element('td', 'number', element('b', {}, sizeText(bytes)), meter(bytes / whole)),
    element('td', 'wide', object ? siteCell(originOf(object), null) : sentence(label || '')),
    element('td', 'muted', status && status.replace('#', 'finding ')));
}

function accountSection() {
  const {account} = report;
  if (!account) return null;
  const process = report.processes[account.process], snapshot = process.snapshots[account.snapshot];
  const whole = Number(snapshot.rss_bytes);
  const heads = [['Resident', 'number'], ['What', 'wide'], ['Redundancy', '']];
  return section('account', account.at_peak ? 'Peak' : 'Snapshot',
    `Where the ${sizeText(whole)} of ${processName(process)} were at ` +
      `${timeText(snapshot.time_ms)}, in snapshot ${account.snapshot}.`,
    element('div', 'card', element('table', 'plain',
      element('thead', {}, element('tr', {},
        ...heads.map(([title, kind]) => element('th', {class: kind, scope: 'col'}, title)))),
      element('tbody', {}, ...account.rows.map(row => accountRow(row, whole))))));
}
