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
 * @property {number} [firstRows] How many are drawn at first.
 * @property {number} [firstNumber] Of the rows, if that is not 1.
 * @property {boolean} [unnumbered] So that no row is taken for the finding of its number.
 */

const FIRST_ROWS = 15, MORE_ROWS = 100;
const collator = new Intl.Collator('en', {numeric: true});

/**
 * Makes one word of "rank 1" or "pid 1", which then does not match "rank 12".
 * @param {string} text
 */
function searchable(text) {
  return text.toLowerCase().replace(/\b(rank|pid) +(\d+)\b/g, '$1:$2;');
}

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
    /** @type {Map<number, HTMLElement>} The button of each row that is drawn. */
    this.toggles = new Map();
    /** @type {Map<number, HTMLElement>} What opened a row from elsewhere on the page. */
    this.openers = new Map();
    this.limit = plan.firstRows || FIRST_ROWS;

    this.search = element('input', {type: 'search', placeholder: 'Search',
      'aria-label': `Search each ${plan.noun}`});
    this.search.addEventListener('input', () => this.restart());
    this.search.addEventListener('keydown', ({key}) => key === 'Escape' && this.restrict(null, ''));
    this.status = element('span', {class: 'muted', role: 'status'});
    this.subsetButton = button('action', () => this.restrict(null, ''));
    this.more = button('action more', () => this.showMore(), 'Show more');
    this.head = element('tr', {}, this.headCell({title: plan.unnumbered ? '' : '#', kind: 'rank',
      cell: () => null, key: plan.unnumbered ? undefined : () => 0}),
    ...plan.columns.map(column => this.headCell(column)));
    if (!plan.unnumbered) this.head.cells[0].setAttribute('aria-sort', 'ascending');
    this.body = element('tbody');
    this.node = element('div', 'card',
      plan.items.length > 1 && element('div', 'tools', this.search, this.subsetButton, this.status),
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
    this.limit = this.plan.firstRows || FIRST_ROWS;
    this.draw();
  }

  showMore() {
    const next = this.matches()[this.limit];
    this.limit += MORE_ROWS;
    this.draw();
    this.toggles.get(next)?.focus();
  }

  /**
   * Opens a row, wherever it is in the list, and goes to it.
   * @param {number} index
   * @param {HTMLElement} opener Where Escape then leads back to.
   */
  reveal(index, opener) {
    this.subset = null;
    this.search.value = '';
    this.opened.add(index);
    this.openers.set(index, opener);
    const position = this.order.indexOf(index);
    if (position < this.limit + MORE_ROWS) {
      this.limit = Math.max(this.limit, position + 1);
      this.draw();
    } else {
      this.restrict([this.plan.items[index]], `Only this ${this.plan.noun}`);
    }
    const toggle = /** @type {HTMLElement} */ (this.toggles.get(index));
    toggle.focus({preventScroll: true});
    (this.subset ? this.node : toggle.closest('tr'))?.scrollIntoView();
  }

  /** The rows that have every word of the search. */
  matches() {
    const {items, text} = this.plan;
    const words = searchable(this.search.value).split(/\s+/).filter(Boolean);
    if (words.length && !this.texts.length) {
      this.texts = items.map(item => searchable(text(item)));
    }
    return this.order.filter(index => (!this.subset || this.subset.has(items[index])) &&
      words.every(word => this.texts[index].includes(word)));
  }

  draw() {
    const matches = this.matches(), all = plural(this.plan.items.length, this.plan.noun);
    this.body.replaceChildren();
    this.toggles.clear();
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
    const {items, noun, columns, firstNumber = 1, unnumbered} = this.plan, item = items[index];
    const number = String(index + firstNumber);
    const toggle = element('button', {type: 'button', 'aria-label': `Details of ${noun} ${number}`},
      !unnumbered && number);
    const row = element('tr', 'row', element('td', 'rank', toggle),
      ...columns.map(({kind, cell}) => element('td', kind, cell(item))));
    /** @type {HTMLElement | null} */
    let detail = null;
    /** @param {KeyboardEvent} event */
    const closeOnEscape = ({key}) => {
      if (key !== 'Escape' || !this.opened.delete(index)) return;
      const opener = this.openers.get(index);
      this.openers.delete(index);
      update();
      (opener?.isConnected ? opener : toggle).focus();
    };
    const update = () => {
      detail?.remove();
      // A click on the panels leaves the focus in them, where Escape is heard.
      detail = !this.opened.has(index) ? null : this.wholeRow('detail',
        element('div', {class: 'panels', tabindex: -1}, ...this.plan.detail(item)));
      detail?.addEventListener('keydown', closeOnEscape);
      if (detail) row.after(detail);
      row.classList.toggle('open', detail !== null);
      toggle.setAttribute('aria-expanded', String(detail !== null));
    };
    row.addEventListener('keydown', closeOnEscape);
    row.addEventListener('click', ({target}) => {
      if (target instanceof Element && target.closest('.link')) return;
      if (target !== toggle && String(getSelection())) return; // the end of a drag over text
      if (!this.opened.delete(index)) this.opened.add(index);
      this.openers.delete(index);
      update();
      toggle.focus({preventScroll: true});
    });
    this.toggles.set(index, toggle);
    this.body.append(row);
    update();
  }

  openFirst() {
    this.opened.add(0);
    this.draw();
    return this;
  }
}
