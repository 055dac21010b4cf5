// Prices, customers' terms, and closing a month. parts/act.js says how an act is declared.
import {path} from '../lib/address.js';
import {get, getAll} from '../lib/api.js';
import * as format from '../lib/format.js';
import {language, t} from '../lib/language.js';
import {changesText} from '../parts/entry.js';
import {dayInput, field, input, numberInput, select, suggesting} from '../parts/form.js';
import {invoiceColumns, unsettledNotice} from '../parts/invoice.js';
import {longTable} from '../parts/table.js';
import {accountField, required, resourceField, shownField, withNames} from './fields.js';

const TERMS = ['price_list', 'billing_code', 'monthly_limit', 'invoice_language'];

async function withPriceLists(query) {
  const [subject, prices] = await Promise.all([withNames(query), getAll('/v1/prices')]);
  return {...subject, lists: [...new Set(prices.map(({list}) => list))]};
}

/** Only what was changed is sent. With no account in the address the form began empty, so an empty field changes nothing. */
function changedTerms(before, values) {
  return Object.fromEntries(TERMS.map((name) => [name, values[name] ?? null]).filter(([name, value]) => value !== (before[name] ?? null)));
}

export const BILLING_ACTS = {
  price: {
    load: withPriceLists,
    fields: (subject) => [suggesting(field(t('column.price_list'), input('list', subject.lists[0], required)), subject.lists), resourceField(subject),
      field(t('column.price'), numberInput('price', '', required), t('act.price_unit_note')),
      field(t('column.starts'), dayInput('from', subject.today, required))],
    request: (body) => ({route: '/v1/prices', body}),
    summary: (price) => t('story.price', {...price, price: format.money(price.price, price.currency), day: format.day(price.from)}),
  },
  terms: {
    isRoutine: true,
    load: async (query) => ({...await withPriceLists({}), before: query.account ? await get(path`/v1/accounts/${query.account}`) : {}}),
    fields: ({before, names, lists}) => [
      before.account ? shownField(t('column.account'), before.account) : accountField(t('column.account'), 'account', '', names),
      field(t('column.price_list'), select('price_list', before.price_list,
        [['', t(before.account ? 'billing.not_billed' : 'story.no_change')], ...new Set([...lists, before.price_list].filter(Boolean))])),
      field(t('column.starts'), dayInput('billed_from', ''), t('act.terms_from_note')),
      field(t('column.billing_code'), input('billing_code', before.billing_code)),
      field(t('column.monthly_limit'), numberInput('monthly_limit', before.monthly_limit)),
      field(t('column.invoice_language'), select('invoice_language', before.invoice_language,
        [['', t('estimate.default')], ...Object.entries(language.names)]))],
    request: (values, {before}) => ({method: 'PATCH', route: path`/v1/accounts/${before.account ?? values.account}`,
      body: {...changedTerms(before, values), billed_from: values.billed_from, reason: values.reason}}),
    summary: ({account}, {today}, body) => t('story.terms', {account, day: format.day(body.billed_from ?? today),
      changes: changesText(TERMS.filter((name) => name in body).map((name) => ({field: name, to: body[name]})))}),
  },
  close_month: {
    fields: ({month}) => shownField(t('column.month'), month),
    request: (body, {month}) => ({route: '/v1/closings', body: {...body, month}}),
    summary: (closing) => t(closing.already_closed ? 'act.close_month_repeated' : 'act.close_month_summary',
      {month: format.month(closing.month), count: closing.invoice_count, total: format.money(closing.total, closing.currency)}),
    details: async (closing) => [unsettledNotice(closing),
      await longTable(t('billing.invoices'), invoiceColumns('account', 'billing_code', 'total'), closing.invoices, 10)],
  },
};
