// What a project's reservations have cost, and how much of each was idle.
import {link} from '../lib/address.js';
import {get} from '../lib/api.js';
import {h} from '../lib/dom.js';
import * as format from '../lib/format.js';
import {t} from '../lib/language.js';
import {badge, card} from './layout.js';
import {csvLink, listTable} from './table.js';

const ROUTE = '/v1/reservations';

function cost({held, charges}) {
  if (held) return badge('warn', t('run.held'));
  return charges.length ? charges.map(({amount, resource}) => h('div', format.amount(amount), ' ', h('span.quiet', resource)))
    : h('span.quiet', t('run.free'));
}

/** Shows nothing for a project that has paid for none. Only those who see others' jobs can open the days. */
export async function reservationsCard(account, seesAllJobs) {
  if (!(await get(ROUTE, {account, limit: 1})).items.length) return null;
  const title = t('reservations.title');
  const columns = [
    {label: t('column.name'), kind: 'wide', cell: ({reservation, job, cluster, start, end}) =>
      [seesAllJobs ? h('a', {href: link('/runs', {job, cluster})}, h('bdi', reservation ?? job)) : h('bdi', reservation ?? job),
        h('span.note', `${format.instant(start)} – ${format.instant(end)}`)]},
    {label: t('reservations.idle'), kind: 'number', cell: (item) =>
      [format.amount(item.idle_core_hours), h('span.note', t('reservations.of', {amount: format.amount(item.core_hours)}))]},
    {label: t('column.cost'), kind: 'number cost', cell: cost},
  ];
  return card(title, {note: t('reservations.note'), tools: csvLink(title, ROUTE, {account})},
    await listTable(title, columns, ROUTE, {account, limit: 10}));
}
