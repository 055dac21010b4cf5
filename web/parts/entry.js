// An entry of the journal, or a change that is about to become one, in plain words.
import {link, path} from '../lib/address.js';
import {h} from '../lib/dom.js';
import * as format from '../lib/format.js';
import {language, t, term} from '../lib/language.js';
import {badge} from './layout.js';
import {runColumns} from './runs.js';
import {table} from './table.js';

// The kinds with a sentence of their own. The others are described by their name and whom they concern.
const KINDS = ['grant', 'amend', 'revoke', 'transfer', 'transfer_in', 'charge', 'opening', 'refund', 'move', 'accept', 'dismiss',
  'member', 'member_removal', 'cap', 'account', 'rename', 'merge', 'price', 'terms', 'closing'];

export function entryLink(id, text = t('journal.entry_number', {id: String(id)})) {
  return h('a', {href: link(path`/centre/journal/${id}`)}, text);
}

export function listText(items) {
  return new Intl.ListFormat(language.locale).format(items);
}

export function amountsText(amounts) {
  return listText(amounts.map(({amount, resource}) => `${Math.abs(amount) < 1 ? format.amount(amount) : format.exact(Number(amount).toFixed(2))} ${resource}`)) || '0';
}

export function periodText({starts, ends}) {
  return t(ends ? 'story.period' : 'story.period_for_ever', {starts: format.day(starts), ends: ends && format.day(ends)});
}

export function memberText(user) {
  return user === '*' ? t('cap.everyone') : user;
}

function valueText(name, value) {
  if (value === null || value.length === 0) return t(name === 'ends' ? 'grant.never' : 'story.none');
  if (typeof value === 'boolean') return t(value ? 'story.yes' : 'story.no');
  if (['amount', 'rate', 'cap', 'monthly_limit'].includes(name)) return format.exact(value);
  if (['starts', 'ends'].includes(name)) return format.day(value);
  if (name === 'slices') return t(`grant.every_${value.every}`) + (value.split === 'equal' ? ` (${t('grant.split_equal')})` : '');
  if (name === 'per') return t(`cap.per_${value}`);
  return name === 'role' ? t(`role.${value}`) : [value].flat().join(', ');
}

/** Of [{field, from, to}], where `from` may be unknown. The journal keeps only that a contact was set. */
export function changesText(changes) {
  return changes.map(({field, from, to}) => t('labelled', {
    label: term('column', field),
    value: field === 'contact' && to === true ? t('story.changed')
      : [from, to].filter((value) => value !== undefined).map((value) => valueText(field, value)).join(' → '),
  })).join(' · ') || t('story.no_change');
}

export function changesBetween(before, after, fields) {
  return fields.filter((field) => JSON.stringify(before[field]) !== JSON.stringify(after[field]))
    .map((field) => ({field, from: before[field], to: after[field]}));
}

function jobsText({jobs, runs}) {
  const names = [...new Set(jobs.map(({job}) => job))];
  if (runs > jobs.length) return t('story.runs', {count: runs, jobs: names.slice(0, 3).join(', ')});
  return names.length ? t('story.jobs', {count: names.length, jobs: listText(names)}) : t('story.changed_runs');
}

function storyOf(kind, entry) {
  const {account, member, grant, detail} = entry;
  if (!KINDS.includes(kind)) {
    const about = [account, member, detail.cluster, detail.confirmed ?? []].flat().filter(Boolean).join(' · ');
    return about ? t('labelled', {label: term('entry', kind), value: about}) : term('entry', kind);
  }
  if (kind === 'price') {
    return t('story.price', {list: detail.list, resource: entry.resource ?? '', price: format.money(detail.price, detail.currency), day: format.day(detail.from)});
  }
  if (kind === 'terms') {
    return t('story.terms', {account, day: format.day(detail.from), changes: changesText(entry.changes.filter(({field}) => field !== 'from'))});
  }
  if (kind === 'closing') {
    return t('story.closing', {month: format.month(detail.month), count: detail.invoices, total: format.money(detail.total, detail.currency)});
  }
  if (kind === 'charge' && detail.to) {
    return t('story.charge_range', {account, amounts: amountsText(entry.amounts), period: periodText({starts: detail.on, ends: detail.to})});
  }
  return t(`story.${kind}`, {account, member: memberText(member), grant: String(grant), other: entry.other_account, amounts: amountsText(entry.amounts),
    changes: changesText(entry.changes), jobs: jobsText(entry), period: detail.starts && periodText(detail),
    resource: detail.resource ?? '', day: (detail.on ?? detail.through) && format.day(detail.on ?? detail.through)});
}

/** For admins and readers, who see an entry's whole detail. */
export function entryText(entry) {
  return entry.undoes ? t('story.undo', {id: String(entry.undoes), story: storyOf(entry.undone_kind, entry)}) : storyOf(entry.kind, entry);
}

/** The runs that a reply or an entry names. */
export function jobsTable({jobs, runs, dry_run: isDryRun}) {
  const job = (run) => [isDryRun ? run.job : h('a', {href: link(path`/runs/${run.id}`)}, run.job), ' ',
    run.held && badge('warn', t('run.held')), ' ', h('bdi.quiet', run.name)];
  return [
    table(t('act.jobs'), [{label: t('column.job'), kind: 'wide', cell: job},
      {label: t('column.account'), kind: 'wide', cell: ({account, user}) => [account, ' ', h('span.quiet', user)]},
      ...runColumns('ended')], jobs),
    runs > jobs.length && h('p.quiet', t('act.more_runs', {count: runs - jobs.length})),
  ];
}
