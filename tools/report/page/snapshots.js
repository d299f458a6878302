// Each snapshot of the chosen process.
'use strict';
/* exported snapshotsSection, accountFigure */

/**
 * @param {string} caption
 * @param {Account} account
 */
function accountFigure(caption, account) {
  return fill(figure(caption, treemapLegend(account), treemap(account)), {class: 'across'}, []);
}

/**
 * @param {Snapshot} snapshot
 * @param {number} most
 */
function rssBar({rss_bytes: rss, savable_bytes: savable}, most) {
  return element('span', {class: 'rss', style: `width: ${100 * Number(rss) / most || 0}%`},
    element('span', {style: `width: ${Math.min(100, 100 * savable / Number(rss) || 0)}%`}));
}

/** @param {number} process */
function snapshotsTable(process) {
  const {snapshots, peak_snapshot: peak} = report.processes[process];
  const most = largest(snapshots.map(snapshot => snapshot.rss_bytes));
  /** @type {(snapshot: Snapshot) => string} */
  const labelOf = snapshot =>
    snapshot.label + (peak !== null && snapshot === snapshots[peak] ? ', the peak' : '');
  /** @type {TablePlan<Snapshot>} */
  const plan = {
    noun: 'snapshot', items: snapshots, firstNumber: 0, text: labelOf,
    detail: snapshot => {
      const index = snapshots.indexOf(snapshot), account = accountAt(process, index);
      if (account) return [accountFigure(momentText(account), account)];
      return [element('p', 'muted', peak === null ? 'The profile does not say what it was made of.'
        : `This page leaves out its sites: redspy report --snapshot ${index} shows them.`)];
    },
    columns: [
      {title: 'Time', kind: 'number', key: snapshot => snapshot.time_ms,
        cell: snapshot => timeText(snapshot.time_ms)},
      {title: 'Label', kind: 'label', key: labelOf, cell: labelOf},
      {title: 'RSS, and what could go', kind: 'wide', cell: snapshot => rssBar(snapshot, most)},
      {title: 'RSS', kind: 'number', key: snapshot => Number(snapshot.rss_bytes),
        cell: snapshot => element('b', {}, sizeText(snapshot.rss_bytes))},
      {title: 'Read', kind: 'number extra', key: snapshot => snapshot.inspected_bytes,
        cell: snapshot => sizeText(snapshot.inspected_bytes)},
      {title: 'Savable', kind: 'number', key: snapshot => snapshot.savable_bytes,
        cell: snapshot => sizeText(snapshot.savable_bytes)}]};
  return new DataTable(plan);
}

function snapshotsSection() {
  if (report.overview.inspected_share === null) return null;
  const holder = element('div');
  moment.follow('process', () => {
    const any = report.processes[moment.process].snapshots.length > 0;
    holder.replaceChildren(any ? snapshotsTable(moment.process).node : 'This process took none.');
  });
  return section('snapshots', 'Snapshots',
    element('span', {}, 'A row opens to a picture of that moment. ', processChooser()), holder);
}
