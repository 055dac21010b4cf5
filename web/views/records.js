// The centre's held runs and its journal.
import {link} from '../lib/address.js';
import {getAll} from '../lib/api.js';
import {h} from '../lib/dom.js';
import * as format from '../lib/format.js';
import {t, term} from '../lib/language.js';
import {dayInput, field, input, queryForm} from '../parts/form.js';
import {badge, card} from '../parts/layout.js';
import {projectLink} from '../parts/pool.js';
import {empty, region} from '../parts/region.js';
import {runColumns} from '../parts/runs.js';
import {csvLink, listTable, longTable} from '../parts/table.js';

export function heldTab() {
  const [causes, runs] = [t('held.causes'), t('held.runs')];
  const columns = [
    {label: t('column.cluster'), cell: (group) => group.cluster},
    {label: t('held.remedy'), kind: 'wide', cell: (group) =>
      [h('a', {href: link('/runs', {cluster: group.cluster, job: group.example_job})}, term('hold', group.hold)),
        h('div', {lang: 'en'}, group.hold_reason, h('span.note', group.remedy))]},
    {label: t('project.runs'), kind: 'number', cell: (group) => format.exact(group.runs)},
  ];
  return region(async () => {
    const groups = await getAll('/v1/held');
    if (!groups.length) return h('div.card', empty(t('held.none'), t('held.none_note')));
    return [
      card(causes, {note: t('held.note'), tools: csvLink(causes, '/v1/held')}, await longTable(causes, columns, groups, 10)),
      groups.some(({hold}) => hold !== 'changed') && card(runs, {tools: csvLink(runs, '/v1/runs', {held: true})}, region(() =>
        listTable(runs, runColumns('job', 'cluster', 'account', 'user', 'ended', 'reason'), '/v1/runs', {held: true}))),
    ];
  });
}

// An entry that changes a grant, as a transfer does, holds the grant's amount before and after.
function amounts(entry) {
  const {amount, before, totals: several = []} = entry.detail ?? {};
  const was = before?.amount && before.amount !== amount && `${format.exact(before.amount)} → `;
  return (amount ? [{amount, resource: entry.resource}] : several).map((part) =>
    h('div', was || null, format.exact(part.amount), ' ', h('span.quiet', part.resource)));
}

export function journalTab({account, from, to}) {
  const title = t('centre.journal');
  const filter = {account, from, to};
  const columns = [
    {label: t('journal.entry'), kind: 'extra', cell: (entry) => h('span.quiet', entry.id)},
    {label: t('journal.when'), cell: (entry) => format.instant(entry.at)},
    {label: t('column.what'), cell: (entry) => [term('entry', entry.kind), ' ', entry.undone_by && badge('plain', t('journal.undone'))]},
    {label: t('column.account'), cell: (entry) => entry.account && h('a', {href: projectLink(entry.account)}, entry.account)},
    {label: t('journal.who'), cell: (entry) => entry.user ?? entry.token ?? 'allotd'},
    {label: t('column.reason'), kind: 'wide', cell: (entry) => h('bdi', entry.reason)},
    {label: t('column.amount'), kind: 'number', cell: amounts},
  ];
  return card(title, {note: t('journal.note'), tools: csvLink(title, '/v1/entries', filter)},
    queryForm('filters', t('runs.search'), field(t('column.account'), input('account', account)),
      field(t('range.from'), dayInput('from', from)), field(t('range.to'), dayInput('to', to))),
    region(() => listTable(title, columns, '/v1/entries', filter, empty(t('journal.none')))));
}
