// Redundant bytes by data object, whether the scan or the program's own calls found them.
'use strict';
/* exported objectsSection */

function objectsSection() {
  const kinds = report.data_objects.filter(kind => kind.bytes > 0);
  const items = kinds.flatMap(({name, sites}) => sites.map(site => ({...site, kind: name})))
    .sort((a, b) => b.bytes - a.bytes);
  /** @type {TablePlan<typeof items[0]>} */
  const plan = {
    noun: 'object', items, unnumbered: true, firstRows: 5,
    detail: site => [originPanel(site.object) || element('p', 'muted', 'Its origin is unknown.')],
    text: site => [site.name, site.kind, searchText(originOf(site.object))].join(' '),
    columns: [sizeColumn('Redundant', site => site.bytes),
      {title: 'Object', kind: 'wide', key: site => siteName(originOf(site.object)),
        cell: site => objectCell(site.object, site.name, null)},
      {title: 'Kind', kind: 'muted extra', key: site => site.kind, cell: site => site.kind}]};
  return items.length > 0 && section('objects', 'Objects',
    `${sizeText(sum(kinds.map(kind => kind.bytes)))} are redundant at one time or another: ` +
      `${kinds.map(kind => `${sizeText(kind.bytes)} in ${kind.name}`).join(', ')}.`,
    new DataTable(plan).node);
}
