// Figures and names in words, as the text report gives them.
'use strict';
/* exported plural, percentText, commandText, groupName, peakText, runTimeText, sentence, largest,
   sum */

const wholeNumbers = new Intl.NumberFormat('en-US');
/** Ties go to the even digit, as printf has them. */
const TENTHS = {minimumFractionDigits: 1, maximumFractionDigits: 1, roundingMode: 'halfEven'};
const tenths = new Intl.NumberFormat('en-US', TENTHS);

/** @param {number} count */
function countText(count) {
  return wholeNumbers.format(count);
}

/** @param {number | null} bytes */
function sizeText(bytes) {
  if (bytes === null) return 'unknown';
  if (bytes < 1024) return `${Math.round(bytes)} B`;
  if (bytes < 2 ** 20) return `${tenths.format(bytes / 1024)} KiB`;
  // Here ties go up, as in phrase_size.
  return `${tenths.format(Math.round((bytes / 2 ** 20) * 10) / 10)} MiB`;
}

/**
 * @param {number} count
 * @param {string} noun
 */
function plural(count, noun) {
  const ending = noun.endsWith('s') ? 'es' : 's';
  return `${countText(count)} ${noun}${count === 1 ? '' : ending}`;
}

/** @param {number} share Only 0 and 1 are shown as 0% and 100%. */
function percentText(share) {
  if (share === 0 || share === 1) return `${100 * share}%`;
  if (share < 0.001) return '<0.1%';
  if (share > 0.999 && share < 1) return '>99.9%';
  return `${tenths.format(100 * share)}%`;
}

/** @param {number} milliseconds */
function timeText(milliseconds) {
  if (milliseconds >= 1000) return `${(milliseconds / 1000).toFixed(2)} s`;
  return `${Number(milliseconds.toPrecision(3))} ms`;
}

/** @param {string} path */
function baseName(path) {
  return path.slice(path.lastIndexOf('/') + 1);
}

/** @param {Process} process */
function commandText(process) {
  return process.command.map((word, index) => index ? word : baseName(word)).join(' ');
}

/** @param {Process} process */
function processName(process) {
  return process.rank === null ? `pid ${process.pid}` : `rank ${process.rank}`;
}

/**
 * Every one of them, with ranks as ranges: "ranks 0-11, 14".
 * @param {number[]} indexes Of processes, ascending.
 */
function groupName(indexes) {
  const processes = indexes.map(index => report.processes[index]);
  if (processes.length < 2 || processes.some(process => process.rank === null)) {
    return [...new Set(processes.map(processName))].join(', ');
  }
  const ranks = new Set(processes.map(process => Number(process.rank)));
  const firsts = [...ranks].filter(rank => !ranks.has(rank - 1));
  const lasts = [...ranks].filter(rank => !ranks.has(rank + 1));
  return 'ranks ' +
    firsts.map((first, at) => first === lasts[at] ? first : `${first}-${lasts[at]}`).join(', ');
}

/** @param {Process} process */
function peakText({peak_rss_bytes: peak, knows_peak: exact}) {
  return (exact || peak === null ? '' : 'at least ') + sizeText(peak);
}

/** @param {Process} process */
function runTimeText({time_ms: time, knows_time: exact}) {
  return time === null ? 'unknown' : (exact ? '' : 'at least ') + timeText(time);
}

/** @param {string} text */
function sentence(text) {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/** @param {(number | null)[]} numbers Any count of them, which Math.max cannot take. */
function largest(numbers) {
  return numbers.map(Number).reduce((most, number) => Math.max(most, number), 0);
}

/** @param {number[]} numbers */
function sum(numbers) {
  return numbers.reduce((total, number) => total + number, 0);
}
