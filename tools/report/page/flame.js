// The flame graph: savable bytes by the call path that allocated them, callers on top.
'use strict';
/* exported flameSection */

/**
 * @typedef {object} Branch
 * @property {string} name
 * @property {string} place
 * @property {string} kind The pattern of a leaf; else "frame".
 * @property {number} depth In boxes.
 * @property {number} frames Its depth in frames.
 * @property {number} bytes
 * @property {Finding[]} findings
 * @property {Branch | null} parent
 * @property {Branch[]} [children] Made when first drawn.
 */

const FLAME_CALLERS = 3, FLAME_ROWS = 40, FLAME_LEAST_SHARE = 0.004;
/** A run of this many frames without a fork is drawn as one box, but for its last few. */
const FLAME_LONG_RUN = 6, FLAME_RUN_END = 2;

/**
 * Each level of the graph asks again of every finding and frame.
 * @template Key, Value
 * @param {(key: Key) => Value} compute
 * @returns {(key: Key) => Value}
 */
function remembered(compute) {
  const values = new Map();
  return key => values.get(key) ?? values.set(key, compute(key)).get(key);
}

const frameKey = remembered((/** @type {Frame} */ frame) =>
  [frame.function || frame.name, frame.file, frame.line].join('\n'));
const pathOf = remembered((/** @type {Finding} */ finding) => originOf(finding.object).reverse());

/**
 * How many frames all of the paths start with.
 * @param {Frame[][]} paths
 */
function sharedLength(paths) {
  const fork = paths[0].findIndex((frame, index) =>
    paths.some(path => !path[index] || frameKey(path[index]) !== frameKey(frame)));
  return fork < 0 ? paths[0].length : fork;
}

/**
 * Largest first. Beneath the last frame of a call path stands its finding's pattern.
 * @param {Branch} parent
 * @returns {Branch[]}
 */
function growChildren(parent) {
  if (parent.kind !== 'frame') return [];
  const paths = parent.findings.map(finding => pathOf(finding).slice(parent.frames));
  const base = {place: '', kind: 'frame', depth: parent.depth + 1, parent};
  const run = sharedLength(paths), folded = run - FLAME_RUN_END;
  if (run >= FLAME_LONG_RUN) {
    return [{...base, name: paths[0][0].name, place: `and ${folded - 1} frames beneath it`,
      frames: parent.frames + folded, bytes: parent.bytes, findings: parent.findings}];
  }
  /** @type {Map<string, Branch>} */
  const children = new Map();
  for (const [index, finding] of parent.findings.entries()) {
    const frame = paths[index][0], key = frame ? frameKey(frame) : finding.pattern;
    const child = children.get(key) || {...base, frames: parent.frames + 1, bytes: 0, findings: [],
      ...frame ? {name: frame.name, place: placeText(frame, false)} : {name: key, kind: key}};
    children.set(key, child);
    child.bytes += finding.savable_bytes;
    child.findings.push(finding);
  }
  return [...children.values()].sort((a, b) => b.bytes - a.bytes);
}

/** @param {Branch} parent */
function childrenOf(parent) {
  parent.children = parent.children || growChildren(parent);
  return parent.children;
}

class FlameGraph {
  constructor() {
    /** @type {Branch} */
    this.root = {name: 'all findings', place: '', kind: 'frame', depth: 0, frames: 0,
      parent: null, findings: report.findings,
      bytes: sum(report.findings.map(finding => finding.savable_bytes))};
    this.zoomed = this.root;
    /** @type {Map<Branch, HTMLElement>} */
    this.boxes = new Map();
    this.rows = 0;
    this.canvas = element('div', {class: 'flame', role: 'group', 'aria-label': 'Flame graph'});
    this.readout = element('span', 'muted readout');
    this.reset = button('action', () => this.zoom(this.root), 'Zoom out');
    this.list = button('action', () => this.listFindings());
    this.node = element('div', 'card',
      element('div', 'tools', this.readout, this.list, this.reset), this.canvas);
    this.draw();
  }

  /** One finding is opened among the others; several are listed alone, until that is undone. */
  listFindings() {
    const {findings, name} = this.zoomed;
    if (findings.length === 1) {
      showFinding(report.findings.indexOf(findings[0]) + 1, this.list);
      return;
    }
    findingsTable.restrict(findings, `Under ${briefName(name)}`);
    findingsTable.node.scrollIntoView();
  }

  /** @param {Branch} branch */
  describe(branch) {
    return `${branch.name} ${branch.place}`.trim() + `: ${sizeText(branch.bytes)}, ` +
      `${percentText(branch.bytes / this.root.bytes)}, in ` +
      plural(branch.findings.length, 'finding');
  }

  /** @param {Branch} branch */
  zoom(branch) {
    this.zoomed = branch;
    this.draw();
    this.focus(branch);
  }

  /**
   * The graph is one stop for the Tab key, at the box that was last chosen.
   * @param {Branch | null | undefined} branch
   */
  focus(branch) {
    const chosen = branch && this.boxes.get(branch);
    if (!chosen) return;
    for (const box of this.boxes.values()) box.tabIndex = box === chosen ? 0 : -1;
    chosen.focus();
  }

  /**
   * @param {Branch} branch
   * @param {KeyboardEvent} event
   */
  steer(branch, event) {
    const row = [...this.boxes.keys()].filter(other => other.depth === branch.depth);
    switch (event.key) {
      case 'ArrowUp': this.focus(branch.parent); break;
      case 'ArrowDown': this.focus(childrenOf(branch).find(child => this.boxes.has(child))); break;
      case 'ArrowLeft': this.focus(row[row.indexOf(branch) - 1]); break;
      case 'ArrowRight': this.focus(row[row.indexOf(branch) + 1]); break;
      case 'Escape': this.zoom(this.root); break;
      default: return;
    }
    event.preventDefault();
  }

  /**
   * @param {HTMLElement} box
   * @param {number} row
   * @param {number} left A share of the width, like the next.
   * @param {number} width
   */
  place(box, row, left, width) {
    box.style.cssText = `--row: ${row}; left: ${100 * left}%; width: ${100 * width}%`;
    this.rows = Math.max(this.rows, row + 1);
    this.canvas.append(box);
  }

  /** @param {Branch} branch */
  makeBox(branch) {
    const box = button(branch.depth < this.zoomed.depth ? 'box caller' : 'box',
      () => this.zoom(branch), element('b', {}, briefName(branch.name)),
      branch.kind === 'frame' ? ` ${branch.place}` : ` ${sizeText(branch.bytes)}`);
    const description = this.describe(branch);
    fill(box, {'data-kind': branch.kind, title: description, 'aria-label': description,
      tabindex: branch === this.zoomed ? 0 : -1}, []);
    for (const type of ['pointerenter', 'focus']) {
      box.addEventListener(type, () => this.readout.replaceChildren(description));
    }
    box.addEventListener('keydown', event => this.steer(branch, event));
    this.boxes.set(branch, box);
    return box;
  }

  /**
   * @param {Branch} branch
   * @param {number} row
   * @param {number} left
   */
  drawBranch(branch, row, left) {
    const right = left + branch.bytes / this.zoomed.bytes;
    this.place(this.makeBox(branch), row, left, right - left);
    const children = childrenOf(branch);
    for (const [index, child] of children.entries()) {
      const width = child.bytes / this.zoomed.bytes;
      if (width < FLAME_LEAST_SHARE || row === FLAME_ROWS) {
        const title = `${countText(children.length - index)} more, too small or too deep to draw`;
        this.place(element('div', {class: 'box rest', title}, title), row + 1, left, right - left);
        return;
      }
      this.drawBranch(child, row + 1, left);
      left += width;
    }
  }

  draw() {
    this.canvas.replaceChildren();
    this.boxes.clear();
    this.rows = 0;
    const row = Math.min(this.zoomed.depth, FLAME_CALLERS);
    for (let above = row - 1, caller = this.zoomed.parent; caller && above >= 0; above--) {
      this.place(this.makeBox(caller), above, 0, 1);
      caller = caller.parent;
    }
    this.drawBranch(this.zoomed, row, 0);
    this.canvas.style.setProperty('--rows', String(this.rows));
    this.readout.textContent = this.describe(this.zoomed);
    const count = this.zoomed.findings.length;
    this.list.textContent = count > 1 ? `List ${plural(count, 'finding')}` : 'Show its finding';
    this.list.hidden = this.reset.hidden = this.zoomed === this.root;
  }
}

function flameSection() {
  if (!report.findings.length) return null;
  return section('flame', 'Flame graph',
    'Savable bytes by allocation context, whether or not they are live together. ' +
    'Click to zoom, or use the arrow keys, Enter and Escape.', new FlameGraph().node);
}
