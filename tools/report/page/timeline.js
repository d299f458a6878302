// A process's memory over time.
'use strict';
/* exported memoryChart */

/**
 * The peak, and what the verdict would leave of it.
 * @param {Process} process
 * @returns {Level[]}
 */
function peakLevels({peak_rss_bytes: peak, knows_peak: known, subject}) {
  const fall = report.verdict.peak_savable_bytes;
  if (peak === null || !known || subject) return [];
  /** @type {Level[]} */
  const levels = [{name: 'Peak', role: 'whole', value: peak}];
  if (fall && fall < peak && peak === report.overview.peak_rss_bytes) {
    levels.push({name: 'Peak after the changes', role: 'goal', value: peak - fall});
  }
  return levels;
}

/** @param {Process} process */
function freedNote({freed}) {
  const [first] = freed;
  return first && element('p', 'muted freed', element('i', 'mark'),
    findingLink(first.finding, `Finding ${first.finding}`),
    ` saves ${sizeText(first.savable_bytes)} in a block that was read as it was freed, ` +
    'more than in any snapshot' +
    (freed.length > 1 ? `; likewise ${plural(freed.length - 1, 'other finding')}.` : '.'));
}

/**
 * @param {Process} process
 * @param {(snapshot: number) => void} [choose] What a click or an arrow key does.
 * @param {number | null} [start] The snapshot to start at.
 */
function memoryChart(process, choose, start = process.peak_snapshot) {
  const points = [
    ...process.snapshots.map((snapshot, index) => ({time: snapshot.time_ms, index,
      label: snapshot.label, values: [snapshot.rss_bytes, snapshot.savable_bytes, null]})),
    ...process.freed.slice(0, 30).map(look => ({time: look.time_ms, index: -1,
      label: `finding ${look.finding}`, values: [null, null, look.savable_bytes]})),
  ].sort((a, b) => a.time - b.time);
  /** @type {[string, Series['role']][]} */
  const names = [['RSS', 'whole'], ['Savable', 'part'], ['Savable as it was freed', 'mark']];
  const levels = peakLevels(process);
  const whose = report.processes.length > 1 ? ` of ${processName(process)}` : '';
  const chart = timeChart(`Memory${whose} at each snapshot`, {
    times: points.map(point => point.time), labels: points.map(point => point.label),
    series: names.map(([name, role], at) =>
      ({name, role, values: points.map(point => point.values[at])})),
    top: largest([...points.flatMap(point => point.values), ...levels.map(level => level.value)]),
    levels, valueText: sizeText, timeText,
    start: start === null ? undefined : points.findIndex(point => point.index === start),
    choose: choose && (at => points[at].index >= 0 && choose(points[at].index))});
  return chart && fill(chart, {}, [freedNote(process)]);
}
