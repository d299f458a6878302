// The memory by declared type, with what each type's members hold.
'use strict';
/* exported typesSection, membersFigure */

/**
 * @param {Member[]} members
 * @param {number} size
 */
function layoutStrip(members, size) {
  return element('div', {class: 'layout', 'aria-hidden': 'true'}, ...members.map(member =>
    element('span', {class: member.pattern ? 'sure' : '', title: member.name,
      style: `left: ${100 * member.offset / size}%; width: ${100 * member.size / size}%`},
    member.name)));
}

/**
 * @param {Member[]} members
 * @param {number | null} size Of their type, if that is known.
 */
function membersFigure(members, size) {
  const titles = ['Offset', 'Member', 'Type', 'Holds', 'Change'];
  return members.length > 0 && fill(figure(size ? `Members, in ${sizeText(size)}` : 'Members',
    layoutStrip(members, size || largest(members.map(member => member.offset + member.size))),
    element('div', {class: 'members', role: 'table'},
      element('div', {role: 'row'},
        ...titles.map(title => element('span', {class: 'muted', role: 'columnheader'}, title))),
      ...members.map(member => element('div', {role: 'row'}, ...[
        String(member.offset), element('code', {}, member.name),
        element('code', 'muted', member.type), member.evidence,
        member.advice && element('b', {}, member.advice),
      ].map(content => element('span', {role: 'cell'}, content)))))), {class: 'across'}, []);
}

/** @param {TypeRow} type */
function typeDetail(type) {
  return [membersFigure(type.members, type.size), facts([
    ['Size', `${sizeText(type.resident_bytes)} resident of ${sizeText(type.bytes)}`],
    ['Each', type.size !== null && sizeText(type.size)],
    ['In', report.processes.length > 1 && groupName(type.processes)]])];
}

/** @param {TypeRow} type */
function typeCell({name, members}) {
  const remarks = members.filter(member => member.pattern)
    .map(member => `${member.name}: ${member.evidence}`);
  return element('div', 'site', element('div', 'line function', name),
    remarks.length > 0 && element('div', 'remark', remarks.join('; ')));
}

function typesLead() {
  const process = report.accounts.length ? report.processes[report.accounts[0].process] : null;
  const heap = process && process.account && process.account.heap_bytes;
  const share = heap && heap > Number(snapshotOf(report.accounts[0]).rss_bytes) / 200
    ? `; ${percentText(Number(process.typed_bytes) / heap)} of the heap has one` : '';
  return `The memory by the types that the source declares${share}.`;
}

function typesSection() {
  const most = largest(report.types.map(type => type.resident_bytes));
  /** @type {TablePlan<TypeRow>} */
  const plan = {
    noun: 'type', items: report.types, detail: typeDetail, unnumbered: true,
    text: type => [type.name, ...type.members.map(member => member.name)].join(' '),
    columns: [sizeColumn('Resident', type => type.resident_bytes, most),
      {title: 'Type', kind: 'wide', key: type => type.name, cell: typeCell},
      {title: 'Objects', kind: 'number', key: type => type.objects,
        cell: type => (type.estimated ? 'about ' : '') + countText(type.objects)}]};
  return most > 0 && section('types', 'Types', typesLead(), new DataTable(plan).node);
}
