// The memory by declared type, with what each type's members hold.
'use strict';
/* exported typesSection */

/**
 * @param {TypeRow} type
 * @param {number} most
 */
function typeRow({name, objects, resident_bytes, estimated, members}, most) {
  const remarks = members.filter(member => member.pattern)
    .map(member => `${member.name}: ${member.evidence}`);
  return element('tr', {},
    element('td', 'number', element('b', {}, sizeText(resident_bytes)),
      meter(resident_bytes / most)),
    element('td', 'wide', element('div', 'site', element('div', 'line', element('code', {}, name)),
      remarks.length ? element('div', 'remark', remarks.join('; ')) : null)),
    element('td', 'number', (estimated ? 'about ' : '') + objects.toLocaleString('en-US')));
}

function typesSection() {
  const most = report.types.length ? report.types[0].resident_bytes : 0;
  if (!most) return null;
  const types = report.types.filter(type => type.resident_bytes >= most / 200).slice(0, 20);
  const heads = [['Resident', 'number'], ['Type', 'wide'], ['Objects', 'number']];
  return section('types', 'Types', 'The same memory, by the types that the source declares.',
    element('div', 'card', element('table', 'plain',
      element('thead', {}, element('tr', {},
        ...heads.map(([title, kind]) => element('th', {class: kind, scope: 'col'}, title)))),
      element('tbody', {}, ...types.map(type => typeRow(type, most))))));
}
