// Puts the page together. The scripts share one scope, in the order that index.html gives.
'use strict';

function showReport() {
  const command = commandText(report.processes[report.overview.process]);
  document.title = `${command} – redspy`;
  fill(part('#command'), {title: command}, [command]);

  fill(part('main'), {}, [overview(), divisionsSection(), workSection(), fencesSection(),
    findingsSection(), shareableSection(), arraysSection(), registersSection(), sitesSection(),
    typesSection(), snapshotsSection(), flameSection(), objectsSection(), untouchedSection(),
    processesSection(), notesSection()]);
  for (const {id} of document.querySelectorAll('section')) {
    part('nav').append(element('a', {href: `#${id}`}, part(`#${id} h2`).textContent));
  }
  part('footer').append(`redspy ${report.version}. It sees values at rest, in this run: ` +
    'a range or a pattern may not hold for other input.');
}

/** The search box of the first section that has one, and has not been scrolled past. */
function nearestSearch() {
  const boxes = [...document.querySelectorAll('input')].filter(box => box.offsetParent);
  const top = part('header').getBoundingClientRect().bottom;
  return boxes.find(box => Number(box.closest('section')?.getBoundingClientRect().bottom) > top) ||
    boxes[0];
}

showReport();
document.addEventListener('keydown', event => {
  const search = event.key === '/' && !(event.target instanceof HTMLInputElement) &&
    nearestSearch();
  if (!search) return;
  event.preventDefault();
  search.focus();
});
