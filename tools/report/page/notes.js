// Everything that redspy could not see or do.
'use strict';
/* exported notesSection */

function notesSection() {
  const {caveats} = report.verdict, {unreadable_bytes: unreadable} = report.totals;
  const texts = caveats.map(caveat => caveat.text);
  if (unreadable) texts.push(`skipped as unreadable (guard pages, say): ${sizeText(unreadable)}`);
  const list = element('ul', 'card notes');
  for (const text of texts) list.append(element('li', {}, text));
  return texts.length > 0 &&
    section('notes', 'Notes', 'What redspy could not see or do, the weightiest first.', list);
}
