// A customer's month so far and its invoices, or one line down to its jobs.
import {path} from '../lib/address.js';
import {get, getAll} from '../lib/api.js';
import {isDay} from '../lib/days.js';
import {h} from '../lib/dom.js';
import * as format from '../lib/format.js';
import {t} from '../lib/language.js';
import {actLink} from '../parts/act.js';
import {invoiceColumns, linesTable, sumText} from '../parts/invoice.js';
import {bar, card, facts, figure} from '../parts/layout.js';
import {poolRoute, projectLink} from '../parts/pool.js';
import {empty, region} from '../parts/region.js';
import {runColumns} from '../parts/runs.js';
import {csvLink, listTable, longTable} from '../parts/table.js';
import {usageBy} from '../parts/usage.js';

function monthCard(bill, about, me) {
  const money = (sum) => format.money(sum, bill.currency);
  const limit = bill.monthly_limit;
  const headline = bill.billed ? h('div',
    figure(money(bill.so_far), limit ? t('billing.of_limit', {limit: money(limit)}) : t('billing.so_far')),
    limit && bar(bill.so_far / limit),
    bill.forecast && h('p.quiet', t('billing.forecast', {sum: money(bill.forecast)}))) : empty(t('billing.not_billed'));
  return card(format.month(bill.month), {tools: me.isAdmin && actLink('terms', {account: about.account})},
    h('div.columns.top', headline, facts('ledger', [
      ...bill.prices.map(({resource, unit, price}) => [t('billing.price_of', {resource: unit ? `${resource} (${unit})` : resource}), sumText(price, bill.currency)]),
      [t('column.billing_code'), about.billing_code]])));
}

async function billCards(about, me) {
  const bill = await get(path`/v1/accounts/${about.account}/bill`);
  return [monthCard(bill, about, me), bill.lines.length > 0 &&
    card(t('billing.uninvoiced'), {note: t('billing.uninvoiced_note', {sum: format.money(bill.uninvoiced, bill.currency)})}, linesTable(bill))];
}

function invoicesCard(account) {
  const title = t('billing.invoices');
  return card(title, {tools: csvLink(title, '/v1/invoices', {account})}, region(async () =>
    longTable(title, invoiceColumns('number', 'month', 'total'), (await getAll('/v1/invoices', {account})).reverse(), 12, empty(t('billing.no_invoices')))));
}

function daysCard({account, resource, ...range}) {
  const title = t('billing.by_day');
  const route = `${poolRoute({account, resource})}/history`;
  const columns = [
    {label: t('column.day'), kind: 'wide', cell: ({day}) => format.day(day)},
    {label: t('column.used'), kind: 'number', cell: ({usage}) => format.fixed(usage)},
    {label: t('line.billable'), kind: 'number', cell: ({billable}) => format.fixed(billable)},
  ];
  return card(title, {tools: csvLink(title, route, range)}, region(async () =>
    longTable(title, columns, (await getAll(route, range)).filter(({usage}) => usage !== '0'), 8, empty(t('usage.none')))));
}

function branchCard({account, ...filter}) {
  const title = t('billing.by_account');
  const query = {...filter, branch: account, group_by: 'account'};
  const columns = [
    {label: t('column.account'), kind: 'wide', cell: (item) =>
      h('a', {href: projectLink(item.account, {from: filter.from, to: filter.to}, 'runs')}, item.account)},
    {label: t('column.used'), kind: 'number', cell: (item) => format.fixed(item.amount)},
  ];
  return card(title, {tools: csvLink(title, '/v1/usage', query)}, region(() => listTable(title, columns, '/v1/usage', query, empty(t('usage.none')))));
}

function jobsCard(filter) {
  const {account, ...rest} = filter;
  const title = t('runs.finished');
  return card(title, {note: `${t('billing.jobs_note')} ${t('runs.whose')}`, tools: csvLink(title, '/v1/runs', filter)},
    region(() => listTable(title, runColumns('job', 'name', 'user', 'ended', 'elapsed', 'cost'), '/v1/runs', filter, empty(t('runs.none')))),
    h('p', h('a', {href: projectLink(account, rest, 'statement')}, t('billing.see_statement'))));
}

function lineCards(about, {resource, from, to}) {
  const filter = {account: about.account, resource, from, to};
  return [
    h('p', h('strong', t('usage.note', {unit: resource, from: format.day(from), to: format.day(to)})), ' ', h('span.quiet', t('billing.line_note'))),
    h('div.columns.top', daysCard(filter), usageBy(filter, 'user')),
    about.includes_children && branchCard(filter),
    jobsCard(filter),
  ];
}

/** `about` is the account. */
export function billTab(about, {me, query}) {
  if (query.resource && isDay(query.from) && isDay(query.to)) return lineCards(about, query);
  return [region(() => billCards(about, me)), invoicesCard(about.account)];
}
