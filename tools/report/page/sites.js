// The memory of the chosen snapshot by site, finding or not, and then the rest.
'use strict';
/* exported sitesSection, showSite */

/** @type {DataTable<AccountRow>} */
let sitesTable;

/** @param {AccountRow} row */
function blocksText({blocks, estimated}) {
  return blocks ? (estimated ? 'about ' : '') + countText(blocks) : null;
}

/** @param {AccountRow} row */
function typeText(row) {
  const site = row.site === undefined ? null : report.sites[row.site];
  return site && site.type ? site.type + (site.declared ? '' : ' (guessed)') : '';
}

/** @param {AccountRow} row */
function siteDetail(row) {
  const site = row.site === undefined ? null : report.sites[row.site];
  return [site && originPanel(site.object), facts([
    ['Size', `${sizeText(row.bytes)} resident` +
      (row.reserved_bytes ? ` of ${sizeText(row.reserved_bytes)}` : '')],
    ['Blocks', blocksText(row)], ['Type', typeText(row)],
    ['Site', site && site.object.merged ? MERGED_SITE : null],
    ['Redundancy', row.finding ? findingLink(row.finding, savingText(row)) : savingText(row)],
    ['ID', site && element('code', {}, site.id)]])];
}

/** @param {Account} account */
function makeSitesTable(account) {
  const whole = Number(snapshotOf(account).rss_bytes);
  /** @type {TablePlan<AccountRow>} */
  const plan = {
    noun: 'row', items: [...account.rows].sort((a, b) => b.bytes - a.bytes),
    detail: siteDetail, unnumbered: true,
    text: row => [rowName(row), searchText(rowOrigin(row)), typeText(row), rowStatus(row)]
      .join(' '),
    columns: [
      sizeColumn('Resident', row => row.bytes, whole),
      {title: 'Site', kind: 'wide', key: rowName,
        cell: row => row.site === undefined ? rowName(row)
          : objectCell(report.sites[row.site].object, report.sites[row.site].name, null)},
      {title: 'Type', kind: 'contents', key: typeText,
        cell: row => element('div', 'remark line', typeText(row))},
      {title: 'Blocks', kind: 'number extra', key: row => row.blocks || 0, cell: blocksText},
      {title: 'Redundancy', kind: 'muted', key: row => rowStatus(row) || '',
        cell: row => row.finding ? findingLink(row.finding, rowStatus(row)) : row.status}]};
  return new DataTable(plan);
}

/**
 * @param {Account} account
 * @param {AccountRow} row
 * @param {HTMLElement} opener
 */
function showSite(account, row, opener) {
  moment.choose(account.process, account);
  // The tile of the sites that were too many to draw leads to the first of them.
  const listed = account.rows.includes(row) ? row : account.rows[TREEMAP_TILES];
  sitesTable.reveal(sitesTable.plan.items.indexOf(listed), opener);
}

function sitesSection() {
  if (!report.accounts.length) return null;
  const lead = element('span'), holder = element('div');
  moment.follow('snapshot', () => {
    const {account} = moment;
    lead.textContent = account ? `What made up the ${momentText(account)}.`
      : 'The chosen process took no snapshot.';
    if (account) sitesTable = makeSitesTable(account);
    holder.replaceChildren(account ? sitesTable.node : '');
  });
  return section('sites', 'Sites', element('span', {}, lead, ' ', processChooser()), holder);
}
