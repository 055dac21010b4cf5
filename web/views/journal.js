// The journal, and one entry of it.
import {path} from '../lib/address.js';
import {get} from '../lib/api.js';
import {h} from '../lib/dom.js';
import * as format from '../lib/format.js';
import {t, term} from '../lib/language.js';
import {actLink} from '../parts/act.js';
import {entryLink, entryText, jobsTable} from '../parts/entry.js';
import {dayInput, field, input, queryForm, select} from '../parts/form.js';
import {badge, card, facts} from '../parts/layout.js';
import {empty, region} from '../parts/region.js';
import {csvLink, listTable} from '../parts/table.js';
import {manageLink} from './accounts.js';

const KINDS = ['grant', 'amend', 'revoke', 'grant_import', 'transfer', 'charge', 'charge_import', 'refund', 'move', 'accept', 'dismiss', 'member', 'cap', 'stop',
  'price', 'terms', 'closing', 'undo'];

// On the ledger's clock, like the days of the filter.
function when(entry) {
  return format.day(`${entry.local_time.replace(' ', 'T')}Z`, {dateStyle: 'medium', timeStyle: 'short'});
}

function who(entry) {
  return entry.user ?? entry.token ?? 'allotd';
}

function undoneBadge(entry) {
  return entry.undone_by && badge('plain', t('journal.undone'));
}

function entryList({me, query: {account, kind, from, to}}) {
  const title = t('centre.journal');
  const filter = {account, kind, from, to};
  const columns = [
    {label: t('journal.entry'), cell: (entry) => entryLink(entry.id, entry.id)},
    {label: t('column.what'), kind: 'wide whole', cell: (entry) =>
      [entryText(entry), ' ', undoneBadge(entry),
        h('span.note.as-is', entry.reason && [h('bdi', entry.reason), ' · '], h('bdi', who(entry)), ' · ', when(entry))]},
  ];
  return card(title, {note: `${t('journal.note')} ${t('journal.zone', {zone: me.timezone})}`, tools: csvLink(title, '/v1/entries', filter)},
    queryForm('filters', t('runs.search'), field(t('column.account'), input('account', account)),
      field(t('column.what'), select('kind', kind, [['', t('any')], ...KINDS.map((code) => [code, term('entry', code)])])),
      field(t('range.from'), dayInput('from', from)), field(t('range.to'), dayInput('to', to))),
    region(() => listTable(title, columns, '/v1/entries', filter, empty(t('journal.none')))));
}

function entryFacts(entry, zone) {
  const {detail} = entry;
  const related = (id) => id && entryLink(id);
  return facts('ledger', [
    [t('journal.when'), `${when(entry)} (${zone})`],
    [t('journal.who'), who(entry)],
    [t('column.reason'), entry.reason && h('bdi', entry.reason)],
    [t('column.account'), entry.account && h('a', {href: manageLink(entry.account)}, entry.account)],
    ...['cluster', 'partition'].map((name) => [t(`column.${name}`), detail[name]]),
    ...['running_from', 'running_to'].map((name) => [t(`column.${name}`), detail[name] && format.instant(detail[name])]),
    ...['created', 'amended'].map((name) => [t(`outcome.${name}`), detail[name] && format.exact(detail[name])]),
    [t('column.share'), detail.share && format.percent(detail.share)],
    [t('journal.part_of'), related(entry.part_of)],
    [t('journal.undoes'), related(entry.undoes)],
    [t('journal.undone_by'), related(entry.undone_by)],
  ]);
}

async function entryCard({me}, id) {
  const entry = await get(path`/v1/entries/${id}`);
  const isFinal = !entry.undoable && !entry.undone_by;
  return card([t('journal.entry_number', {id: String(entry.id)}), ' ', undoneBadge(entry)],
    {note: term('entry', entry.kind), tools: me.isAdmin && entry.undoable && actLink('undo', {entry: entry.id})},
    h('p', h('strong', entryText(entry))), entryFacts(entry, me.timezone), entry.jobs.length > 0 && jobsTable(entry),
    me.isAdmin && isFinal && h('p.quiet', t(entry.part_of && !entry.undoes ? 'journal.undo_whole' : 'journal.final')));
}

export function journalTab(context, id) {
  return id ? region(() => entryCard(context, id)) : entryList(context);
}
