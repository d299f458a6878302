// What the probes counted: divisions and fences, and the top of each for the head of the page.
'use strict';
/* exported probesCard, divisionsSection, fencesSection */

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
  return probeHeadline('div', exact, `${plural(divisions, 'division')}, ${countText(powers)} ` +
    `by a power of two (${percentText(Math.min(1, powers / divisions || 0))})`);
}

function fencesHeadline() {
  const {fences, flagged_fences: flagged, fences_exact: exact} = report.totals;
  return probeHeadline('fence', exact,
    `${plural(fences, 'fence')} ran, ${countText(flagged)} flagged`);
}

/**
 * @param {string} probe
 * @param {number} ran
 */
function coverageText(probe, ran) {
  const sites = report.probe_sites.find(listed => listed.probe === probe);
  if (!sites || ran && !sites.found) return ''; // the process died before it had listed them
  return `${plural(sites.found, 'site')} found: ${countText(sites.jump)} patched by jump, ` +
    `${countText(sites.trapped)} trapped, ${countText(sites.skipped)} skipped` +
    sites.reasons.map(([count, reason]) => ` (${countText(count)} ${reason})`).join('') +
    `; ${countText(ran)} ran.`;
}

/** @param {Probed} site */
function executionsText({exact, executions}) {
  return (exact ? '' : '≥ ') + countText(executions);
}

/** @type {Column<Probed>} */
const executionsColumn = {title: 'Executions', kind: 'number', key: site => site.executions,
  cell: site => element('b', {}, executionsText(site))};

/** @param {Division} site */
function instructionText({bits, signed}) {
  return `${bits}-bit ${signed ? 'idiv' : 'div'}`;
}

/** @param {Division} site */
function divisionDetail(site) {
  const listed = sum(site.divisors.map(divisor => divisor.count));
  return [codePanel(`${instructionText(site)} at`, framesOf(site.context)),
    figure('Most frequent divisors', barList(site.divisors.map(({value, count}) =>
      [value, count / site.executions, `${site.divisors_exact ? '' : '≥ '}${countText(count)} ` +
        `(${percentText(Math.min(1, count / site.executions))})`])),
    listed < site.executions / 2 && element('p', 'muted', 'Most are not among these.'))];
}

function divisionsSection() {
  const headline = divisionsHeadline(), {divisions} = report;
  /** @type {TablePlan<Division>} */
  const plan = {
    noun: 'division', items: divisions, detail: divisionDetail, firstRows: 5,
    text: site => [searchText(framesOf(site.context)), site.advice].join(' '),
    columns: [executionsColumn,
      shareColumn('Power of two', '', site => site.power_of_two / site.executions || 0),
      siteColumn(site => site.advice),
      {title: 'Instruction', kind: 'muted extra', key: instructionText, cell: instructionText}]};
  return headline && section('divisions', 'Divisions',
    `${headline}. ${coverageText('div', divisions.length)}`,
    divisions.length > 0 && new DataTable(plan).openFirst().node);
}

function fencesSection() {
  const headline = fencesHeadline(), {fences} = report;
  /** @type {TablePlan<Fence>} */
  const plan = {
    noun: 'fence', items: fences, firstRows: 5,
    text: site => [searchText(framesOf(site.context)), site.verdict, site.reason].join(' '),
    detail: site => [codePanel('Executed at', framesOf(site.context)), facts([
      ['Instruction', site.instruction], ['Reason', site.reason], ['Evidence', site.evidence]])],
    columns: [executionsColumn,
      {title: 'Verdict', kind: '', key: site => site.verdict,
        cell: site => patternChip(site.verdict)},
      siteColumn(site => [site.evidence, site.advice].filter(Boolean).join(' '))]};
  return headline && section('fences', 'Fences',
    `${headline}. ${coverageText('fence', fences.length)}`,
    fences.length > 0 && new DataTable(plan).node);
}

/** Each probe that was on, with its first finding. Those that have advice come first. */
function probesCard() {
  const [division] = report.divisions, [fence] = report.fences, [work] = report.work;
  const probes = [
    {id: 'divisions', headline: divisionsHeadline(), top: division,
      figure: division && `${executionsText(division)} of them at`},
    {id: 'work', headline: workHeadline(), top: work,
      figure: work && `Up to ${percentText(work.time_share)} of CPU time goes on ` +
        `${work.kind.replace('-', ' ')}s at`},
    {id: 'fences', headline: fencesHeadline(), top: fence,
      figure: fence && `${executionsText(fence)} of them (${fence.verdict}) at`},
  ].filter(probe => probe.headline);
  /** @type {(probe: typeof probes[0]) => number} */
  const advised = ({top}) => top && top.advice ? 1 : 0;
  probes.sort((a, b) => advised(b) - advised(a));
  return probes.length > 0 && element('div', {class: 'card', id: 'probes'},
    ...probes.map(({id, headline, top, figure}, index) => element('div', {},
      element(index ? 'h2' : 'h1', {}, element('a', {href: `#${id}`}, headline)),
      top && element('p', 'muted', figure),
      top && siteCell(framesOf(top.context), top.advice))));
}
