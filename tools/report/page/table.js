// A table that sorts, searches and opens its rows. Only the rows that are asked for are built, so
// a long list costs little.
'use strict';
/* exported DataTable */

/**
 * @template T
 * @typedef {object} Column
 * @property {string} title
 * @property {string} kind Its classes: "number" sorts largest first, "wide" takes the spare room,
 *     and "extra" gives way on a narrow screen.
 * @property {(item: T) => Child} cell
 * @property {(item: T) => number | string} [key] What it sorts by.
 */

/**
 * @template T
 * @typedef {object} TablePlan
 * @property {string} noun What a row is.
 * @property {T[]} items Ranked.
 * @property {Column<T>[]} columns
 * @property {(item: T) => string} text What a search looks through.
 * @property {(item: T) => Child[]} detail The panels of an opened row.
 */

const FIRST_ROWS = 15, MORE_ROWS = 100;
const collator = new Intl.Collator('en', {numeric: true});

/** @template T */
class DataTable {
  /** @param {TablePlan<T>} plan */
  constructor(plan) {
    this.plan = plan;
    /** Here and below, a row is known by its index in the plan's items. */
    this.order = plan.items.map((_, index) => index);
    /** @type {Set<number>} */
    this.opened = new Set();
    /** @type {string[]} */
    this.texts = [];
    /** @type {Set<T> | null} */
    this.subset = null;
    this.limit = FIRST_ROWS;

    this.search = element('input', {type: 'search', placeholder: 'Search',
      'aria-label': `Search each ${plan.noun}`});
    this.search.addEventListener('input', () => this.restart());
    this.status = element('span', {class: 'muted', role: 'status'});
    this.subsetButton = button('action', () => this.restrict(null, ''));
    this.more = button('action more', () => {
      this.limit += MORE_ROWS;
      this.draw();
    }, 'Show more');
    this.head = element('tr', {}, this.headCell({title: '#', kind: 'rank', cell: () => null,
      key: () => 0}), ...plan.columns.map(column => this.headCell(column)));
    this.head.cells[0].setAttribute('aria-sort', 'ascending');
    this.body = element('tbody');
    this.node = element('div', 'card',
      plan.items.length > 2 && element('div', 'tools', this.search, this.subsetButton, this.status),
      element('table', {}, element('thead', {}, this.head), this.body), this.more);
    this.draw();
  }

  /** @param {Column<T>} column */
  headCell({title, kind, key}) {
    const cell = element('th', {class: kind, scope: 'col'});
    cell.append(!key ? title : button('', () => {
      const sorted = cell.getAttribute('aria-sort');
      const descending = sorted ? sorted === 'ascending' : kind.includes('number');
      for (const other of this.head.cells) other.removeAttribute('aria-sort');
      cell.setAttribute('aria-sort', descending ? 'descending' : 'ascending');
      this.sort(this.plan.items.map(kind === 'rank' ? (_, index) => index : key), descending);
    }, title));
    return cell;
  }

  /**
   * @param {(number | string)[]} keys
   * @param {boolean} descending
   */
  sort(keys, descending) {
    this.order.sort((a, b) => {
      const [left, right] = descending ? [keys[b], keys[a]] : [keys[a], keys[b]];
      const order = typeof left === 'number' ? left - Number(right)
        : collator.compare(left, String(right));
      return order || a - b;
    });
    this.restart();
  }

  /**
   * Lists only some items, until the button that names them is pressed.
   * @param {T[] | null} items
   * @param {string} name
   */
  restrict(items, name) {
    this.subset = items && new Set(items);
    this.subsetButton.textContent = `${name} ✕`;
    this.search.value = '';
    this.restart();
    (items ? this.subsetButton : this.search).focus();
  }

  restart() {
    this.limit = FIRST_ROWS;
    this.draw();
  }

  /** The rows that have every word of the search. */
  matches() {
    const {items, text} = this.plan;
    const words = this.search.value.toLowerCase().split(/\s+/).filter(Boolean);
    if (words.length && !this.texts.length) {
      this.texts = items.map(item => text(item).toLowerCase());
    }
    return this.order.filter(index => (!this.subset || this.subset.has(items[index])) &&
      words.every(word => this.texts[index].includes(word)));
  }

  draw() {
    const matches = this.matches(), all = plural(this.plan.items.length, this.plan.noun);
    this.body.replaceChildren();
    for (const index of matches.slice(0, this.limit)) this.addRow(index);
    if (!matches.length) this.body.append(this.wholeRow('empty', 'Nothing matches.'));
    this.status.textContent =
      matches.length < this.plan.items.length ? `${countText(matches.length)} of ${all}` : all;
    this.subsetButton.hidden = !this.subset;
    this.more.hidden = matches.length <= this.limit;
  }

  /**
   * @param {string} className
   * @param {Child} content
   */
  wholeRow(className, content) {
    return element('tr', className, element('td', {colspan: this.head.cells.length}, content));
  }

  /** @param {number} index */
  addRow(index) {
    const item = this.plan.items[index];
    const toggle = element('button', {type: 'button',
      'aria-label': `Details of ${this.plan.noun} ${index + 1}`}, String(index + 1));
    const row = element('tr', 'row', element('td', 'rank', toggle),
      ...this.plan.columns.map(({kind, cell}) => element('td', kind, cell(item))));
    /** @type {HTMLElement | null} */
    let detail = null;
    const update = () => {
      if (detail) detail.remove();
      detail = this.opened.has(index)
        ? this.wholeRow('detail', element('div', 'panels', ...this.plan.detail(item))) : null;
      if (detail) row.after(detail);
      row.classList.toggle('open', detail !== null);
      toggle.setAttribute('aria-expanded', String(detail !== null));
    };
    row.addEventListener('click', ({target}) => {
      if (target !== toggle && String(getSelection())) return; // the end of a drag over text
      if (!this.opened.delete(index)) this.opened.add(index);
      update();
    });
    this.body.append(row);
    update();
  }

  openFirst() {
    this.opened.add(0);
    this.draw();
    return this;
  }
}
