// Wasted work: silent and dead stores, redundant loads and repeated calls.
'use strict';
/* exported workSection */

/** @param {Work} finding */
function workDetail({context, earlier_context: other, object, name, evidence}) {
  return [codePanel('At', framesOf(context)),
    other !== null && codePanel('The other half of the pair', framesOf(other)),
    object !== null && originPanel(object), facts([['Data', name], ['Evidence', evidence]])];
}

function workSection() {
  /** @type {TablePlan<Work>} */
  const plan = {
    noun: 'finding', items: report.work, detail: workDetail,
    text: finding => [searchText(framesOf(finding.context)), finding.kind, finding.name].join(' '),
    columns: [shareColumn('CPU time, at most', '', finding => finding.time_share),
      {title: 'Kind', kind: '', key: finding => finding.kind,
        cell: finding => patternChip(finding.kind)},
      shareColumn('Wasted', '', finding => finding.fraction),
      siteColumn(finding => finding.advice)]};
  return report.work_sampling !== null &&
    section('work', 'Wasted work', sentence(report.work_sampling.headline),
      report.work.length > 0 && new DataTable(plan).node);
}
