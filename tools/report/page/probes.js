// What the probes counted: divisions and fences.
'use strict';
/* exported divisionsSection, fencesSection */

/**
 * The totals of a probe, if it was on.
 * @param {string} probe
 * @param {boolean} exact
 * @param {string} totals
 */
function probeHeadline(probe, exact, totals) {
  return report.probe_sites.some(sites => sites.probe === probe) &&
    (exact ? totals : `At least ${totals}`);
}

function divisionsHeadline() {
  const {divisions, power_of_two: powers, divisions_exact: exact} = report.totals;
  return probeHeadline('div', exact,
    `${plural(divisions, 'division')}, ${countText(powers)} by a power of two`);
}

function fencesHeadline() {
  const {fences, flagged_fences: flagged, fences_exact: exact} = report.totals;
  return probeHeadline('fence', exact,
    `${plural(fences, 'fence')} ran, ${countText(flagged)} flagged`);
}

/** @param {string} probe */
function coverageText(probe) {
  const listed = report.probe_sites.filter(sites => sites.probe === probe && sites.found);
  return listed.map(({found, skipped}) =>
    `Found ${plural(found, 'instruction')}` +
    (skipped ? `, of which ${countText(skipped)} could not be probed.` : '.')).join('');
}

/** @type {Column<Probed>} */
const executionsColumn = {title: 'Executions', kind: 'number', key: site => site.executions,
  cell: site => (site.exact ? '' : '≥ ') + countText(site.executions)};

/** @param {Division} site */
function divisionDetail(site) {
  return [codePanel(`${site.bits}-bit ${site.signed ? 'idiv' : 'div'} at`, framesOf(site.context)),
    figure('Most frequent divisors', barList(site.divisors.map(({value, count}) =>
      [value, count / site.executions, (site.divisors_exact ? '' : '≥ ') + countText(count)])))];
}

function divisionsSection() {
  const headline = divisionsHeadline();
  /** @type {TablePlan<Division>} */
  const plan = {
    noun: 'division', items: report.divisions, detail: divisionDetail,
    text: site => [searchText(framesOf(site.context)), site.advice].join(' '),
    columns: [executionsColumn,
      shareColumn('Power of two', '', site => site.power_of_two / site.executions || 0),
      siteColumn(site => site.advice)]};
  return headline && section('divisions', 'Divisions', `${headline}. ${coverageText('div')}`,
    report.divisions.length > 0 && new DataTable(plan).node);
}

function fencesSection() {
  const headline = fencesHeadline();
  /** @type {TablePlan<Fence>} */
  const plan = {
    noun: 'fence', items: report.fences,
    text: site => [searchText(framesOf(site.context)), site.verdict, site.reason].join(' '),
    detail: site => [codePanel('Executed at', framesOf(site.context)), facts([
      ['Instruction', site.instruction], ['Reason', site.reason], ['Evidence', site.evidence]])],
    columns: [executionsColumn,
      {title: 'Verdict', kind: '', key: site => site.verdict,
        cell: site => patternChip(site.verdict)},
      siteColumn(site => [site.evidence, site.advice].filter(Boolean).join(' '))]};
  return headline && section('fences', 'Fences', `${headline}. ${coverageText('fence')}`,
    report.fences.length > 0 && new DataTable(plan).node);
}
