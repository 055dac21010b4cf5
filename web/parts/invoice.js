// Invoices and their lines.
import {link, path} from '../lib/address.js';
import {h} from '../lib/dom.js';
import * as format from '../lib/format.js';
import {t} from '../lib/language.js';
import {badge, notice} from './layout.js';
import {projectLink} from './pool.js';
import {table} from './table.js';

/** `sum` is null where a price is missing. */
export function sumText(sum, currency) {
  return sum === null ? badge('warn', t('billing.no_price')) : format.money(sum, currency);
}

export function invoiceTitle({kind, number}) {
  return t(`invoice.${kind}`, {number: String(number)});
}

function description(line, account) {
  const {kind, month, resource, from, to} = line;
  const days = t('billing.days', {from: format.day(from), to: format.day(to)});
  const allowance = line.used !== null && line.used !== line.quantity && t('billing.of_used', {used: format.exact(line.used)});
  return [h('a', {href: projectLink(account, {resource, from, to}, 'billing'), 'aria-label': `${resource}, ${days}`}, resource), ' ',
    h('span.quiet', line.unit), kind === 'adjustment' && h('div', t('billing.adjustment', {month: format.month(month)})),
    h('span.note', [days, allowance].filter(Boolean).join(' · '))];
}

/** Of an invoice or a bill. Each line leads to its days and jobs. */
export function linesTable({account, currency, lines}) {
  return table(t('billing.lines'), [
    {label: t('column.what'), kind: 'wide whole', cell: (line) => [description(line, account),
      h('span.note.phone', format.exact(line.quantity), ' × ', sumText(line.price, currency))]},
    {label: t('billing.quantity'), kind: 'number extra', cell: (line) => format.exact(line.quantity)},
    {label: t('column.price'), kind: 'number extra', cell: (line) => sumText(line.price, currency)},
    {label: t('billing.sum'), kind: 'number', cell: (line) => sumText(line.amount, currency)},
  ], lines);
}

const COLUMNS = {
  number: {kind: 'wide', cell: (invoice) => h('a', {href: link(path`/invoices/${invoice.number}`)}, invoiceTitle(invoice))},
  month: {kind: 'wide', cell: (invoice) => format.month(invoice.month)},
  account: {kind: 'wide', cell: ({account}) => h('a', {href: projectLink(account, {}, 'billing')}, account)},
  billing_code: {kind: 'wide extra', cell: (invoice) => h('bdi', invoice.billing_code)},
  total: {kind: 'number', cell: (invoice) => sumText(invoice.total, invoice.currency)},
};

export function invoiceColumns(...names) {
  return names.map((name) => ({label: t(`column.${name}`), ...COLUMNS[name]}));
}

/** Of a closing or its preview. */
export function unsettledNotice({unsettled: {held_runs: held, open_runs: open}}) {
  return held + open > 0 && notice('warn', t('closing.unsettled'),
    held > 0 && h('a', {href: link('/centre/held')}, t('closing.held', {count: held})),
    open > 0 && t('closing.running', {count: open}), t('closing.unsettled_note'));
}
