// A pool's grants, and its statement over a range of days.
import {link} from '../lib/address.js';
import {get} from '../lib/api.js';
import {h} from '../lib/dom.js';
import * as format from '../lib/format.js';
import {t, term} from '../lib/language.js';
import {badge, card, notice} from '../parts/layout.js';
import {poolRoute, unitOf} from '../parts/pool.js';
import {empty, region} from '../parts/region.js';
import {csvLink, listTable, table} from '../parts/table.js';
import {rangeOf, rangePicker} from '../parts/usage.js';

function grantBadge(grant, today) {
  if (grant.starts > today) return badge('plain', t('grant.future'));
  return grant.ends && grant.ends < today ? badge('plain', t('grant.ended')) : badge('good', t('grant.live'));
}

function terms(grant) {
  return [grant.reference, grant.slices && t(`grant.every_${grant.slices.every}`), grant.carry_debt && t('grant.carry_debt'),
    grant.source && t('grant.received'),
    grant.transferred > 0 && t('grant.transferred', {amount: format.amount(grant.transferred)})].filter(Boolean).join(' · ');
}

function grants(pool, me) {
  const title = t('grant.title');
  const query = {account: pool.account, resource: pool.resource};
  const columns = [
    {label: t('column.grant'), kind: 'extra', cell: (grant) => t('grant.number', {id: String(grant.id)})},
    {label: t('column.starts'), kind: 'wide', cell: (grant) => format.day(grant.starts)},
    {label: t('column.ends'), kind: 'wide', cell: (grant) => (grant.ends ? format.day(grant.ends) : t('grant.never'))},
    {label: t('column.state'), kind: 'extra', cell: (grant) => grantBadge(grant, pool.on)},
    {label: t('column.terms'), kind: 'wide extra', cell: terms},
    {label: t('column.amount'), kind: 'number', cell: (grant) => format.fixed(grant.amount)},
  ];
  const acts = me.role === 'admin' &&
    ['grant', 'transfer'].map((name) => h('a.button.small', {href: link(`/centre/${name}`, query)}, t(`act.${name}`)));
  return card(title, {note: unitOf(pool), tools: [acts, csvLink(title, '/v1/grants', query)]},
    region(() => listTable(title, columns, '/v1/grants', query, empty(t('grant.none')))));
}

function description(line) {
  const details = [line.grant && t('grant.number', {id: String(line.grant)}), line.account,
    line.user ?? (line.kind === 'usage' && t('usage.others')), line.runs && t('runs.count', {count: line.runs}), line.reason];
  return [h(['opening', 'closing'].includes(line.kind) ? 'strong' : 'span', term('line', line.kind)), ' ',
    h('span.quiet', details.filter(Boolean).join(' · ')), line.day && h('span.note.phone', format.day(line.day))];
}

async function lines(title, route, range) {
  const statement = await get(route, range);
  return [
    statement.provisional && notice('plain', t('statement.provisional'),
      statement.open_runs + statement.held_runs > 0 && t('statement.provisional_note'),
      statement.unread_clusters.length > 0 && t('statement.unread', {clusters: statement.unread_clusters.join(', ')})),
    table(title, [
      {label: t('column.day'), kind: 'extra', cell: (line) => line.day && format.day(line.day)},
      {label: t('column.what'), kind: 'wide', cell: description},
      {label: t('column.amount'), kind: 'number', cell: (line) => line.kind !== 'opening' && line.amount && format.fixed(line.amount)},
      {label: t('column.balance'), kind: 'number', cell: (line) => format.fixed(line.balance)},
    ], statement.lines),
    h('p.note', t('statement.rounded')),
  ];
}

export function statementTab(pool, {me, query}) {
  const title = t('statement.title');
  const route = `${poolRoute(pool)}/statement`;
  const range = rangeOf(query, pool.on, pool.period_starts);
  const note = t('usage.note', {unit: unitOf(pool), from: format.day(range.from), to: format.day(range.to)});
  return [
    grants(pool, me),
    rangePicker(range, pool.on, pool.period_starts),
    card(title, {note, tools: csvLink(title, route, range)}, region(() => lines(title, route, range))),
  ];
}
