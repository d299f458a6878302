// The columns that several tables have.
'use strict';
/* exported shareColumn, countColumn, sizeColumn, siteColumn, originColumn */

/**
 * @template T
 * @param {string} title
 * @param {string} kind
 * @param {(item: T) => number} share
 * @returns {Column<T>}
 */
function shareColumn(title, kind, share) {
  return {title, kind: `number ${kind}`, key: share,
    cell: item => element('div', {}, element('b', {}, percentText(share(item))),
      meter(share(item)))};
}

/**
 * @template T
 * @param {string} title
 * @param {string} kind
 * @param {(item: T) => number} count
 * @returns {Column<T>}
 */
function countColumn(title, kind, count) {
  return {title, kind: `number ${kind}`, key: count, cell: item => countText(count(item))};
}

/**
 * @template {{context: Context}} T
 * @param {(item: T) => string | null} remark
 * @returns {Column<T>}
 */
function siteColumn(remark) {
  return {title: 'Site', kind: 'wide', key: item => siteName(framesOf(item.context)),
    cell: item => siteCell(framesOf(item.context), remark(item))};
}

/**
 * @template {{object: DataObject, name?: string | null}} T
 * @param {(item: T) => string | null} remark
 * @returns {Column<T>}
 */
function originColumn(remark) {
  return {title: 'Site', kind: 'wide', key: item => siteName(originOf(item.object)),
    cell: item => objectCell(item.object, item.name || null, remark(item))};
}

/**
 * @template T
 * @param {string} title
 * @param {(item: T) => number} bytes
 * @param {number} [whole] What fills a meter beneath each size.
 * @returns {Column<T>}
 */
function sizeColumn(title, bytes, whole) {
  return {title, kind: 'number', key: bytes,
    cell: item => element('div', 'size', element('b', {}, sizeText(bytes(item))),
      whole !== undefined && meter(bytes(item) / whole))};
}
