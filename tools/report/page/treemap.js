// A picture of one snapshot: a tile's area is its resident bytes, and its colour what could go.
'use strict';
/* exported treemap, treemapLegend */

/** @typedef {{left: number, top: number, width: number, height: number}} Box */

const TREEMAP_TILES = 200;
/** Tiles that are this much wider than high suit their labels. */
const TILE_SHAPE = 1.8;

/**
 * Fills a box with tiles that are as nearly square as their order allows: Bruls, Huizing and
 * van Wijk's squarified treemap.
 * @param {number[]} sizes Positive, largest first.
 * @param {number} width
 * @param {number} height
 * @returns {Box[]}
 */
function squarify(sizes, width, height) {
  const scale = width * height / sum(sizes), areas = sizes.map(size => size * scale);
  /** @type {Box[]} */
  const boxes = [];
  for (let left = 0, top = 0; boxes.length < areas.length;) {
    const first = boxes.length, upright = width >= height, side = upright ? height : width;
    /** @type {(total: number, least: number) => number} */
    const worstShape = (total, least) =>
      Math.max(side ** 2 * areas[first] / total ** 2, total ** 2 / (side ** 2 * least));
    let end = first + 1, total = areas[first];
    while (end < areas.length &&
      worstShape(total + areas[end], areas[end]) <= worstShape(total, areas[end - 1])) {
      total += areas[end++];
    }
    const depth = total / side;
    for (let index = first, along = 0; index < end; index++) {
      const length = areas[index] / depth;
      boxes.push(upright ? {left, top: top + along, width: depth, height: length}
        : {left: left + along, top, width: length, height: depth});
      along += length;
    }
    if (upright) [left, width] = [left + depth, width - depth];
    else [top, height] = [top + depth, height - depth];
  }
  return boxes;
}

/**
 * Largest first. Sites that would be too many to draw share a tile.
 * @param {Account} account
 * @returns {AccountRow[]}
 */
function tileRows({rows}) {
  const sites = rows.filter(row => row.site !== undefined), rest = sites.slice(TREEMAP_TILES);
  const joined = {label: plural(rest.length, 'more site'), finding: null, status: null,
    unread: false, bytes: sum(rest.map(row => row.bytes)),
    savable_bytes: sum(rest.map(row => row.savable_bytes)),
    unsure_bytes: sum(rest.map(row => row.unsure_bytes))};
  return [...sites.slice(0, TREEMAP_TILES), ...rows.filter(row => row.site === undefined), joined]
    .filter(row => row.bytes > 0).sort((a, b) => b.bytes - a.bytes);
}

/** @param {AccountRow} row */
function savingText(row) {
  const saving = [row.savable_bytes > 0 && `${sizeText(row.savable_bytes)} could go`,
    row.unsure_bytes > 0 && `${sizeText(row.unsure_bytes)} might go`,
    row.savable_bytes > 1.05 * row.bytes && 'some of it from other tiles']
    .filter(Boolean).join(', ');
  return [rowStatus(row), saving].filter(Boolean).join(': ');
}

/**
 * Where a site is, beyond what its name says.
 * @param {AccountRow} row
 */
function tilePlace(row) {
  const [frame] = rowOrigin(row);
  if (!frame) return '';
  return rowName(row) === briefName(frame.name) ? placeText(frame, false) : siteName([frame]);
}

/**
 * The nearest named caller that tells a site from the others of its name and place, or that names
 * a site which has only an address.
 * @param {AccountRow} row
 * @param {AccountRow[]} twins
 */
function tellingCaller(row, twins) {
  const [frame, ...callers] = rowOrigin(row);
  if (!frame || frame.function && !twins.length) return undefined;
  const paths = twins.slice(0, 8).map(rowOrigin);
  const named = callers.filter(caller => caller.function && !caller.fake);
  return named.find(caller => !paths.some(path => path.includes(caller))) ||
    named.find(caller => !paths.every(path => path.includes(caller))) || named[0];
}

/**
 * @param {AccountRow} row
 * @param {Account} account
 * @param {AccountRow[]} twins
 */
function makeTile(row, account, twins) {
  const name = rowName(row), place = tilePlace(row), caller = tellingCaller(row, twins);
  const under = caller && `under ${siteName([caller])}`;
  const size = `${sizeText(row.bytes)}, ` +
    percentText(row.bytes / Number(snapshotOf(account).rss_bytes));
  const advice = row.finding ? sentence(report.findings[row.finding - 1].advice) : '';
  const sure = Math.min(1, row.savable_bytes / row.bytes);
  const unsure = Math.min(1 - sure, row.unsure_bytes / row.bytes);
  const wrappable = name.split(/(?=[.[%]|->|::)/).flatMap(part => [element('wbr', {}), part]);
  const tile = button(`tile tiny ${row.label ? 'other' : ''} ${row.unread ? 'unread' : ''}`,
    () => row.finding ? showFinding(row.finding, tile) : showSite(account, row, tile),
    sure > 0 && element('i', {class: 'sure', style: `height: ${100 * sure}%`}),
    unsure > 0 && element('i',
      {class: 'unsure', style: `height: ${100 * unsure}%; bottom: ${100 * sure}%`}),
    element('span', 'labels', element('b', {}, ...wrappable), element('span', {}, size),
      savingText(row) && element('span', row.finding ? 'saving' : '', savingText(row)),
      place && element('code', {}, place), under && element('code', {}, under),
      advice && element('span', 'advice', advice)));
  const description = [name, size, savingText(row), place, under, advice].filter(Boolean)
    .join(' · ');
  return fill(tile, {'aria-label': description, tabindex: -1}, []);
}

/**
 * The tile beside one, in the direction of an arrow key, that shares most of its edge; else -1.
 * @param {Box[]} boxes
 * @param {Box} from
 * @param {string} key
 */
function neighbour(boxes, from, key) {
  /** @type {['left' | 'top', 'width' | 'height'][]} */
  const axes = [['left', 'width'], ['top', 'height']];
  const [[start, length], [side, breadth]] = /Left|Right/.test(key) ? axes : axes.reverse();
  const shared = boxes.map(box => {
    const [before, after] = /Right|Down/.test(key) ? [from, box] : [box, from];
    return Math.abs(before[start] + before[length] - after[start]) > 1e-6 ? 0
      : Math.min(box[side] + box[breadth], from[side] + from[breadth]) -
        Math.max(box[side], from[side]);
  });
  return largest(shared) > 1e-6 ? shared.indexOf(largest(shared)) : -1;
}

/**
 * It is one stop for the Tab key. A line beneath tells of the tile that is pointed at.
 * @param {Account} account
 */
function treemap(account) {
  const rows = tileRows(account), titles = rows.map(row => rowName(row) + tilePlace(row));
  const tiles = rows.map((row, index) =>
    makeTile(row, account, rows.filter((_, at) => at !== index && titles[at] === titles[index])));
  const canvas = element('div', {class: 'treemap', role: 'group',
    'aria-label': `${momentText(account)}. The arrow keys move between its parts.`}, ...tiles);
  const readout = element('p', {class: 'muted told', 'aria-hidden': 'true'},
    'Area is resident memory. Choose a tile for its source and call path.');
  /** @type {Box[]} */
  let boxes = [];
  new ResizeObserver(([{contentRect: {width, height}}]) => {
    if (!width) return;
    boxes = squarify(rows.map(row => row.bytes), width / TILE_SHAPE, height)
      .map(box => ({...box, left: box.left * TILE_SHAPE, width: box.width * TILE_SHAPE}));
    for (const [index, box] of boxes.entries()) {
      tiles[index].style.cssText = `left: ${100 * box.left / width}%; ` +
        `top: ${100 * box.top / height}%; width: ${100 * box.width / width}%; ` +
        `height: ${100 * box.height / height}%`;
      tiles[index].classList.toggle('tiny', box.width < 48 || box.height < 26);
      tiles[index].classList.toggle('low', box.height < 62);
    }
  }).observe(canvas);
  for (const [index, tile] of tiles.entries()) {
    const tell = () => readout.replaceChildren(String(tile.getAttribute('aria-label')));
    tile.tabIndex = index ? -1 : 0;
    tile.addEventListener('pointerenter', tell);
    tile.addEventListener('focus', () => {
      for (const other of tiles) other.tabIndex = other === tile ? 0 : -1;
      tell();
    });
    tile.addEventListener('keydown', event => {
      if (!event.key.startsWith('Arrow') || event.altKey) return;
      event.preventDefault();
      (tiles[neighbour(boxes, boxes[index], event.key)] || tile).focus();
    });
  }
  return element('div', {}, canvas, readout);
}

/** @param {Account} account */
function treemapLegend({rows}) {
  const sure = sum(rows.map(row => row.savable_bytes));
  const unsure = sum(rows.map(row => row.unsure_bytes));
  /** @type {(kind: string, ...words: Child[]) => Child} */
  const key = (kind, ...words) => element('span', {}, element('i', `swatch ${kind}`), ...words);
  return element('div', 'legend',
    sure > 0 && key('sure', 'Could go ', element('b', {}, sizeText(sure))),
    unsure > 0 && key('unsure', 'Lossy, fading or small ', element('b', {}, sizeText(unsure))),
    key('', 'Stays'), rows.some(row => row.unread) && key('unread', 'Not read'),
    key('other', 'In no listed site'));
}
