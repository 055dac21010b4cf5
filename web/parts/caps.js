// The most that one member may use of a pool. A member sees their own cap, and a manager all.
import {path} from '../lib/address.js';
import {getAll} from '../lib/api.js';
import {h} from '../lib/dom.js';
import * as format from '../lib/format.js';
import {t} from '../lib/language.js';
import {memberText} from './entry.js';
import {bar, card} from './layout.js';
import {capText} from './pool.js';
import {longTable} from './table.js';

export function capsOf(account) {
  return getAll(path`/v1/accounts/${account}/caps`);
}

/** Nothing where only this person has one, since the pool's card says that. */
export async function capsCard(caps, pool, user) {
  const title = t('cap.title');
  const shown = caps.filter((cap) => cap.resource === pool.resource);
  return shown.some((cap) => cap.user !== user) && card(title, {}, await longTable(title, [
    {label: t('column.user'), kind: 'wide', cell: (cap) => [memberText(cap.user), cap.user !== '*' && bar(cap.used / cap.cap)]},
    {label: t('column.used'), kind: 'number', cell: (cap) => cap.user !== '*'
      && h('span', {class: cap.used - cap.cap >= 0 && 'bad-text'}, format.amount(cap.used))},
    {label: t('cap.cap'), kind: 'number', cell: capText},
  ], shown, 8));
}
