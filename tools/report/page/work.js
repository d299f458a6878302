// Wasted work: silent and dead stores, redundant loads and repeated calls.
'use strict';
/* exported workSection, workHeadline */

function workHeadline() {
  return report.work_sampling !== null && `Wasted work: ${report.work_sampling.headline}`;
}

/** @param {Work} finding */
function workDetail(finding) {
  const {earlier_context: other, object} = finding;
  return [
    element('div', {}, codePanel('At', framesOf(finding.context)),
      facts([['Evidence', finding.evidence], ['CPU time', `up to ${timeText(finding.cpu_ms)}`],
        ['Data', object ? objectText(object, finding.name) : finding.name],
        ['ID', element('code', {}, finding.id)]])),
    element('div', {},
      other !== null && codePanel(sentence(finding.earlier_label), framesOf(other)),
      object !== null && originPanel(object))];
}

function workSection() {
  /** @type {TablePlan<Work>} */
  const plan = {
    noun: 'finding', items: report.work, detail: workDetail,
    text: finding => [searchText(framesOf(finding.context)), finding.kind, finding.name].join(' '),
    columns: [shareColumn('CPU time, at most', '', finding => finding.time_share),
      {title: 'Kind', kind: '', key: finding => finding.kind,
        cell: finding => patternChip(finding.kind)},
      siteColumn(finding => finding.advice),
      shareColumn('Wasted', 'extra', finding => finding.fraction)]};
  return report.work_sampling !== null &&
    section('work', 'Wasted work', `${sentence(report.work_sampling.headline)}.`,
      report.work.length > 0 && new DataTable(plan).openFirst().node);
}
