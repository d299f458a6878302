// Builds the document. A string only ever becomes a text node or an attribute's value, so nothing
// from a profile is parsed as markup.
'use strict';
/* exported element, part, vector, button, section, figure, facts */

/** @typedef {Node | string | null | undefined | false} Child All but the first two are left out. */

/**
 * @template {Element} T
 * @param {T} node
 * @param {Record<string, string | number>} attributes
 * @param {Child[]} children
 * @returns {T}
 */
function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, String(value));
  for (const child of children) if (child) node.append(child);
  return node;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string | Record<string, string | number>} attributes A string is the class.
 * @param {...Child} children
 */
function element(tag, attributes = {}, ...children) {
  return fill(document.createElement(tag),
    typeof attributes === 'string' ? {class: attributes} : attributes, children);
}

/** @param {string} selector Of something that is in the document. */
function part(selector) {
  return /** @type {HTMLElement} */ (document.querySelector(selector));
}

/**
 * @param {keyof SVGElementTagNameMap} tag
 * @param {Record<string, string | number>} attributes
 * @param {...Child} children
 */
function vector(tag, attributes, ...children) {
  return fill(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);
}

/**
 * @param {string} className
 * @param {() => void} action
 * @param {...Child} children
 */
function button(className, action, ...children) {
  const node = element('button', {class: className, type: 'button'}, ...children);
  node.addEventListener('click', action);
  return node;
}

/**
 * A part of the page, which the header links to.
 * @param {string} id
 * @param {string} title
 * @param {Child} lead What the part shows.
 * @param {...Child} children
 */
function section(id, title, lead, ...children) {
  return element('section', {id},
    element('div', 'heading', element('h2', {}, title), element('p', 'muted', lead)), ...children);
}

/**
 * @param {string} caption
 * @param {...Child} children
 */
function figure(caption, ...children) {
  return element('figure', {}, element('figcaption', {}, caption), ...children);
}

/** @param {[string, Child][]} pairs Those without a value are left out. */
function facts(pairs) {
  return element('dl', 'facts', ...pairs.filter(([, value]) => value).map(([name, value]) =>
    element('div', {}, element('dt', {}, name), element('dd', {}, value))));
}
