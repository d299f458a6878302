// Puts the page together. The scripts share one scope, in the order that index.html gives.
'use strict';

/** @param {string} selector Of something in index.html. */
function part(selector) {
  return /** @type {HTMLElement} */ (document.querySelector(selector));
}

function showReport() {
  const command = commandText(report.processes[report.totals.leader || 0]);
  document.title = `${command} – redspy`;
  part('#command').append(command);

  const table = report.findings.length > 0 && findingsTable();
  fill(part('main'), {}, [overview(), accountSection(), typesSection(),
    table && findingsSection(table),
    table && flameSection(table), shareableSection(), untouchedSection(), arraysSection(),
    registersSection(), divisionsSection(), fencesSection(), workSection(),
    processesSection()]);
  for (const {id} of document.querySelectorAll('section')) {
    part('nav').append(element('a', {href: `#${id}`}, part(`#${id} h2`).textContent));
  }
  part('footer').append(`redspy ${report.version}. It sees values at rest, in this run: ` +
    'a range or a pattern may not hold for other input.');
}

showReport();
document.addEventListener('keydown', event => {
  const search = document.querySelector('input');
  if (event.key !== '/' || !search || event.target instanceof HTMLInputElement) return;
  event.preventDefault();
  search.focus();
});
