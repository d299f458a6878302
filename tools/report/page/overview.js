// The top of the page: what the probes saw, the verdict, what to beware of, and where the peak is.
'use strict';
/* exported overview */

const FIRST_NOTES = 4;

/**
 * The verdict word for word. Its first size is the figure, and what follows qualifies it.
 * @param {'h1' | 'h2'} tag
 */
function verdictHeadline(tag) {
  const {headline} = report.verdict;
  const [, words, size, share, mark, rest] =
    /^(\D+)([\d.,]+ \w*B)( \(.*?\))?([,;]?)(.*)/.exec(headline) || ['', headline];
  return element(tag, size ? 'verdict' : 'verdict plain', words, size && element('em', {}, size),
    (share || mark) && element('span', 'share', share, mark),
    rest && element('span', 'lead', rest));
}

/** @param {'h1' | 'h2'} tag */
function headlines(tag) {
  const {arrays, registers} = report;
  const asked = [arraysHeadline(),
    registers.length > 0 && `Registers were analysed at ${plural(registers.length, 'site')}`];
  const [first, ...rest] = asked.filter(Boolean);
  /** @type {(line: Child) => Child} */
  const lead = line => element('p', 'lead', line);
  if (report.overview.inspected_share === null && first) {
    return [element(tag, 'verdict plain', first), ...[...rest, report.verdict.headline].map(lead)];
  }
  const [shareable] = report.shareable;
  return [verdictHeadline(tag),
    shareable && lead(element('a', {href: '#shareable'},
      `Shareable between processes: ${sizeText(shareable.savable_bytes)} at ` +
      siteName(originOf(shareable.object)))),
    arrays.length > 0 && lead(element('a', {href: '#arrays'}, first))];
}

function runFacts() {
  const {process: index, process_count: count, images, inspected_share: inspected,
    largest_other_bytes: other} = report.overview;
  const process = report.processes[index], {subject, stopped_ms: stopped} = process;
  const notes = [count > 1 && `These figures are of ${processName(process)}`,
    other > Number(process.peak_rss_bytes) && `others took up to ${sizeText(other)}`,
    images > 1 && `one of the ${plural(images, 'program')} that it ran by exec`].filter(Boolean);
  return [facts([
    [subject ? 'RSS' : 'Peak RSS', process.peak_rss_bytes !== null && peakText(process)],
    ['Inspected', inspected !== null && `${Math.round(100 * inspected)}%`],
    ['Snapshots', inspected !== null && countText(process.snapshots.length)],
    ['Run time', process.time_ms !== null && runTimeText(process)],
    ['Ended by', process.signal],
    ['Read from', subject === 'core' && 'its core'],
    ['Stopped for', subject === 'process' && (stopped ? timeText(stopped) : 'no time')],
    ['Processes', count > 1 && countText(count)]]),
  notes.length > 0 && element('p', 'muted whose', `${sentence(notes.join('; '))}.`)];
}

/** The weightiest notes. All of them are at the end of the page. */
function warnings() {
  const {caveats, conclusive} = report.verdict;
  const shown = caveats.filter(caveat => !caveat.aside).slice(0, FIRST_NOTES);
  const texts = shown.map(caveat => caveat.text), more = caveats.length - shown.length;
  if (report.overview.mixes_runs) texts.unshift('These profiles are of more than one run, merged');
  return texts.length > 0 && element('div', conclusive ? 'warnings' : 'warnings doubtful',
    element('ul', {}, ...texts.map(text => element('li', {}, text))),
    more > 0 && element('a', {href: '#notes'}, plural(more, 'more note')));
}

/** @param {Account} account */
function isPeak({process, snapshot}) {
  const {peak_snapshot: peak, subject} = report.processes[process];
  return snapshot === peak && !subject;
}

/**
 * Shows the snapshot in which a finding saves most; or, if there is none, the finding.
 * @param {Finding} finding
 * @param {number} rank
 */
function elsewhereLink({pattern, savable_bytes: bytes}, rank) {
  const accounts = accountsByProcess[moment.process];
  const text = `#${rank} ${pattern}, ${sizeText(bytes)}`;
  const savings = accounts.map(({rows}) => sum(rows.filter(row => row.finding === rank)
    .map(row => row.savable_bytes + row.unsure_bytes)));
  const best = accounts[savings.indexOf(largest(savings))];
  return !largest(savings) ? findingLink(rank, text) : button('link', () => {
    moment.choose(moment.process, best);
    part('#peak .tile').focus();
  }, `${text}, in snapshot ${best.snapshot}`);
}

/**
 * The first findings that the picture cannot show.
 * @param {Account} account
 */
function absentFindings({process, rows}) {
  const drawn = new Set(rows.map(row => row.savable_bytes + row.unsure_bytes > 0 && row.finding));
  const least = Number(report.processes[process].peak_rss_bytes) / 100;
  const links = report.findings.slice(0, 5).flatMap((finding, index) =>
    !drawn.has(index + 1) && finding.savable_bytes >= least && finding.processes.includes(process)
      ? [' ', elsewhereLink(finding, index + 1)] : []);
  return links.length > 0 && element('p', 'muted absent', 'Not in this picture:', ...links);
}

/**
 * Why the picture has more colour than the verdict promises.
 * @param {Account} account
 */
function lesserFall(account) {
  const fall = report.verdict.peak_savable_bytes;
  return account === report.accounts[0] && isPeak(account) && fall !== null &&
    sum(account.rows.map(row => row.savable_bytes)) > 1.05 * fall + 2 ** 20 &&
    element('p', 'muted absent', 'The peak would fall by less than could go here, since another ' +
      `moment ${report.processes.length > 1 ? 'or process ' : ''}would then be the highest.`);
}

function peakCard() {
  const title = element('div', 'heading'), picture = element('div');
  moment.follow('snapshot', () => {
    const {account} = moment;
    title.replaceChildren(
      element('h2', {}, account && isPeak(account) ? 'Where the peak is' : 'Where the memory is'),
      element('p', 'muted', account ? momentText(account) : 'This process took no snapshot.'));
    picture.replaceChildren();
    if (account) {
      fill(picture, {}, [treemapLegend(account), treemap(account), lesserFall(account),
        absentFindings(account)]);
    }
  });
  return element('div', {class: 'card', id: 'peak'},
    element('div', 'top', title, processChooser()), picture);
}

/**
 * Where a long run's accounts were thinned, the nearest is shown.
 * @param {number} snapshot
 */
function chooseSnapshot(snapshot) {
  const [nearest] = [...accountsByProcess[moment.process]]
    .sort((a, b) => Math.abs(a.snapshot - snapshot) - Math.abs(b.snapshot - snapshot));
  moment.choose(moment.process, nearest);
}

function overview() {
  const probes = probesCard(), chart = element('div', 'timeline');
  const hasPast = report.processes.some(process => process.snapshots.length && !process.subject);
  // A chart that has the focus made the choice itself.
  moment.follow('snapshot', () => chart.contains(document.activeElement) || chart.replaceChildren(
    memoryChart(report.processes[moment.process], chooseSnapshot,
      moment.account ? moment.account.snapshot : null) || ''));
  return element('div', {id: 'overview'}, probes,
    element('div', 'card hero',
      element('div', 'headline', ...headlines(probes ? 'h2' : 'h1'), ...runFacts()),
      hasPast && chart),
    warnings(), report.accounts.length > 0 && peakCard());
}
