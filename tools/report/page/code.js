// The report, and the places in the program that it names: frames, call paths and source lines.
'use strict';
/* exported objectCell, objectText, searchText, originPanel, MERGED_SITE */

/** @type {RedspyReport} */
const report = JSON.parse(String(
  /** @type {HTMLElement} */ (document.getElementById('report')).textContent));

const MERGED_SITE = 'many call paths, of which these frames are shared';

/**
 * @param {Context} context
 * @returns {Frame[]} Leaf first.
 */
function framesOf(context) {
  return context === null ? [] : report.contexts[context].map(index => report.frames[index]);
}

/**
 * Where an object comes from. A static variable stands as a frame of its own.
 * @param {DataObject} object
 * @returns {Frame[]}
 */
function originOf(object) {
  const {symbol, file, line} = object;
  const module = object.module && baseName(object.module);
  const frame = {function: null, file: null, line: null, module: null, inlined: false};
  if (object.kind !== 'static') {
    const name = object.name || object.merged && '<many call paths>';
    const frames = framesOf(object.context);
    return name && !frames.length ? [{...frame, name, fake: false}] : frames;
  }
  return [{...frame, name: symbol || 'unnamed variable', file, line, module, fake: false},
    {...frame, name: '<static variable>', fake: true}];
}

/**
 * @param {Frame} frame
 * @param {boolean} exact Without a line, the offset is given.
 */
function placeText(frame, exact = true) {
  if (exact && frame.address) return frame.address;
  if (frame.file) return baseName(frame.file) + (frame.line ? `:${frame.line}` : '');
  return frame.module && !frame.fake && !frame.name.startsWith(frame.module) ? frame.module : '';
}

/**
 * For where room is short: a long name without its outer scopes, since the method says most.
 * @param {string} name
 * @param {number} room In characters.
 */
function briefName(name, room = 36) {
  const parts = name.split('::');
  while (parts.length > 1 && parts.join('::').length > room) parts.shift();
  return (parts.join('::') === name ? '' : '…::') + parts.join('::');
}

/** @param {Frame[]} frames */
function siteName(frames) {
  return frames.length ? `${briefName(frames[0].name)} ${placeText(frames[0], false)}`.trim()
    : 'unknown place';
}

/**
 * @param {Frame} frame
 * @param {number} distance From the frame's own line.
 * @returns {string | undefined}
 */
function sourceLine({file, line}, distance = 0) {
  const lines = file && file.startsWith('/') && report.sources[file];
  return lines && line ? lines[line + distance] : undefined;
}

/**
 * @param {Frame} frame
 * @param {number} room For its name, which may then break after each scope.
 */
function frameLabel(frame, room = Infinity) {
  const pieces = briefName(frame.name, room).split('::')
    .flatMap((piece, index) => index ? ['::', element('wbr'), piece] : [piece]);
  return element('span', 'frame',
    element('span', {class: 'function', title: frame.function || frame.name}, ...pieces), ' ',
    element('span', {class: 'place', title: frame.file || ''}, placeText(frame)));
}

/**
 * A place and its nearest named caller on one line, and a remark beneath.
 * @param {Frame[]} frames
 * @param {string | null} remark
 * @param {string | null} name What the source calls the data, which then goes first.
 */
function siteCell(frames, remark, name = null) {
  const named = name !== null && (!frames.length || name !== frames[0].name);
  const caller = frames.slice(1).find(frame => frame.function && !frame.fake);
  return element('div', 'site',
    element('div', named ? 'where named' : 'where', named && element('b', 'name', `${name} `),
      frames.length ? frameLabel(frames[0], 72) : !named && 'unknown place',
      caller ? element('span', 'place caller',
        ` ${caller === frames[1] ? '←' : 'under'} ${siteName([caller])}`) : null),
    remark && element('div', 'remark', sentence(remark)));
}

/**
 * @param {DataObject} object
 * @param {string | null} name
 * @param {string | null} remark
 */
function objectCell(object, name, remark) {
  return siteCell(originOf(object), remark, name);
}

/**
 * "grid, a heap block of 4.0 MiB"
 * @param {DataObject} object
 * @param {string | null} name
 */
function objectText({kind, bytes}, name) {
  const kinds = {heap: 'a heap block', mapped: 'a mapping', static: 'a static variable',
    unknown: 'untracked memory'};
  return (name ? `${name}, ` : '') + kinds[kind] + (bytes === null ? '' : ` of ${sizeText(bytes)}`);
}

/** @param {Frame[]} frames */
function searchText(frames) {
  return frames.map(frame => [frame.function || frame.name, frame.file, placeText(frame)].join(' '))
    .join(' ');
}

/** @param {Frame} frame */
function sourceListing(frame) {
  if (sourceLine(frame) === undefined) {
    if (!frame.file) return null;
    const since = frame.file.startsWith('/') && report.changed_sources[frame.file];
    return since ? element('p', 'changed', `${baseName(frame.file)} changed after ${since}, ` +
        `so line ${frame.line} may have moved, and is not shown.`)
      : element('p', 'muted', `${placeText(frame)} is not shown: the file could not be read.`);
  }
  const lines = [-2, -1, 0, 1, 2].flatMap(distance => {
    const text = sourceLine(frame, distance);
    return text === undefined ? [] : [{distance, text}];
  });
  const margin = Math.min(...lines.map(({text}) => text.search(/\S/)).filter(at => at >= 0));
  return element('pre', 'source', ...lines.map(({distance, text}) =>
    element(distance ? 'span' : 'mark', {'data-line': Number(frame.line) + distance},
      `${text.slice(margin)}\n`)));
}

/**
 * The source around the innermost frame, and the calls that led there.
 * @param {string} caption
 * @param {Frame[]} frames
 */
function codePanel(caption, frames) {
  const steps = frames.filter((frame, index) => !index || !/^<(program|static) /.test(frame.name))
    .map((frame, index) => element('li', {}, frameLabel(frame),
      frame.inlined && element('span', 'place', 'inlined'),
      frame.kind === 'python' && element('span', 'place', 'Python'),
      index > 0 && element('code', {}, (sourceLine(frame) || '').trim())));
  return frames.length > 0 &&
    figure(caption, sourceListing(frames[0]), element('ol', 'path', ...steps));
}

/** @param {DataObject} object */
function originPanel(object) {
  if (object.kind === 'unknown') return null;
  return codePanel(object.kind === 'static' ? 'Declared at' : 'Allocated at', originOf(object));
}
