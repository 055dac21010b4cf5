// The most that one member may use of a pool. A member sees their own cap, and a manager all.
import {path} from '../lib/address.js';
import {getAll} from '../lib/api.js';
import {h} from '../lib/dom.js';
import * as format from '../lib/format.js';
import {t} from '../lib/language.js';
import {bar, card, notice} from './layout.js';
import {longTable} from './table.js';

export function capsOf(account) {
  return getAll(path`/v1/accounts/${account}/caps`);
}

/** What the pool has left says nothing of what this person may still spend. */
export function ownCap(caps, pool, user) {
  const own = caps.find((cap) => cap.user === user && cap.resource === pool.resource);
  if (!own) return null;
  const left = Math.max(own.cap - own.used, 0);
  return notice(left ? 'plain' : 'bad', t(left ? 'cap.own' : 'cap.own_spent', {left: format.amount(left), cap: format.amount(own.cap)}));
}

/** Nothing where only this person has one, since ownCap says that. */
export async function capsCard(caps, pool, user) {
  const title = t('cap.title');
  const shown = caps.filter((cap) => cap.resource === pool.resource);
  return shown.some((cap) => cap.user !== user) && card(title, {}, await longTable(title, [
    {label: t('column.user'), kind: 'wide', cell: (cap) => [cap.user, bar(cap.used / cap.cap)]},
    {label: t('column.used'), kind: 'number', cell: (cap) => h('span', {class: cap.used - cap.cap >= 0 && 'bad-text'}, format.amount(cap.used))},
    {label: t('cap.cap'), kind: 'number', cell: (cap) => format.amount(cap.cap)},
  ], shown, 8));
}
