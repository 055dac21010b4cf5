// The centre's billing: a month's invoices or their preview, the closed months, and the prices.
import {link, path} from '../lib/address.js';
import {get} from '../lib/api.js';
import {monthStart} from '../lib/days.js';
import {h} from '../lib/dom.js';
import * as format from '../lib/format.js';
import {t, term} from '../lib/language.js';
import {actLink} from '../parts/act.js';
import {periodText} from '../parts/entry.js';
import {invoiceColumns, unsettledNotice} from '../parts/invoice.js';
import {badge, card, english, figure, links, notice} from '../parts/layout.js';
import {empty, region} from '../parts/region.js';
import {csvLink, listTable, longTable} from '../parts/table.js';

function monthAfter(month, count) {
  return monthStart(`${month}-01`, count).slice(0, 7);
}

function monthLink(month) {
  return link(path`/centre/billing/${month}`);
}

// The reader's spreadsheet most likely writes numbers as the reader's language does.
function sheetLink(month) {
  const query = {decimal: format.exact(0.5).includes(',') ? 'comma' : 'point'};
  return h('a.button.small', {href: `.${path`/v1/closings/${month}/sheet`}?${new URLSearchParams(query)}`}, t('closing.sheet'));
}

async function monthCard(month, me) {
  const closing = await get(path`/v1/closings/${month}`);
  const {closed: isClosed, obstacles} = closing;
  const tools = isClosed ? [sheetLink(month), csvLink(`${t('billing.invoices')} ${month}`, '/v1/invoices', {month})]
    : me.isAdmin && !obstacles.length && actLink('close_month', {month});
  return card([format.month(month), ' ', badge(isClosed ? 'good' : 'plain', t(isClosed ? 'closing.closed' : 'closing.open'))], {tools},
    closing.total !== null && h('div', figure(format.money(closing.total, closing.currency)),
      h('p.quiet', t(isClosed ? 'closing.issued' : 'closing.would_issue', {count: closing.invoice_count}))),
    obstacles.map(({code, message}) => (code === 'month_not_over' ? notice('plain', term('refusal', code))
      : notice('bad', term('refusal', code), english(message)))),
    unsettledNotice(closing),
    await longTable(t('billing.invoices'), invoiceColumns(...isClosed ? ['number'] : [], 'account', 'billing_code', 'total'), closing.invoices, 25));
}

function closingsCard() {
  const title = t('closing.list');
  const columns = [
    {label: t('column.month'), kind: 'wide', cell: ({month}) => h('a', {href: monthLink(month)}, format.month(month))},
    {label: t('billing.invoices'), kind: 'number', cell: (closing) => format.exact(closing.invoice_count)},
    ...invoiceColumns('total'),
  ];
  return card(title, {tools: csvLink(title, '/v1/closings')}, region(() => listTable(title, columns, '/v1/closings', {limit: 12}, empty(t('closing.none')))));
}

function pricesCard(me) {
  const title = t('billing.prices');
  const columns = [
    {label: t('column.price_list'), kind: 'wide', cell: (price) =>
      [price.list, ' ', h('span.quiet', price.resource), h('span.note', periodText({starts: price.from, ends: price.to}))]},
    {label: t('column.price'), kind: 'number', cell: (price) => format.money(price.price, price.currency)},
  ];
  return card(title, {tools: [me.isAdmin && ['price', 'terms'].map((name) => actLink(name)), csvLink(title, '/v1/prices')]},
    region(() => listTable(title, columns, '/v1/prices', {}, empty(t('billing.no_prices'), t('billing.no_prices_note')))));
}

/** With no month in the address, it shows the next one to close. */
export function closingsTab({me}, asked) {
  return region(async () => {
    const [{items: [last]}, {items: [price]}] = await Promise.all(['/v1/closings', '/v1/prices'].map((route) => get(route, {limit: 1})));
    if (!last && !price) return pricesCard(me);
    const next = last ? monthAfter(last.month, 1) : monthStart(me.today, -1).slice(0, 7);
    const month = /^\d{4}-(0[1-9]|1[0-2])$/.test(asked) ? asked : next;
    const near = [-1, 0, 1].map((count) => monthAfter(month, count)).filter((one) => one === month || one <= me.today);
    return [
      h('div.toolbar', links('segments', t('column.month'), near.map((one) => ({label: format.month(one), href: monthLink(one), isCurrent: one === month})))),
      region(() => monthCard(month, me)),
      h('div.columns.top', closingsCard(), pricesCard(me)),
    ];
  });
}
