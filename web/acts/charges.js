// Usage that is not a job, such as storage or licences.
import {path} from '../lib/address.js';
import {h} from '../lib/dom.js';
import * as format from '../lib/format.js';
import {t, term} from '../lib/language.js';
import {amountsText, periodText} from '../parts/entry.js';
import {dayInput, field, input, numberInput} from '../parts/form.js';
import {longTable} from '../parts/table.js';
import {accountField, required, resourceField, withNames} from './fields.js';
import {formatFields, ignoredColumns, sheetFields, sheetOf} from './grants.js';

function daysText(starts, ends) {
  return starts === ends ? format.day(starts) : periodText({starts, ends});
}

function sheetRows({rows}) {
  return longTable(t('act.rows'), [
    {label: t('act.row'), cell: ({row}) => String(row)},
    {label: t('column.account'), kind: 'wide', cell: ({account, user, outcome}) =>
      [account, ' ', h('span.quiet', user), h('span.note', term('outcome', outcome))]},
    {label: t('column.amount'), kind: 'wide', cell: (row) =>
      [row.amount_before && `${format.exact(row.amount_before)} → `, `${format.exact(row.amount)} ${row.resource}`,
        h('span.note', daysText(row.from, row.to))]},
  ], rows, 10);
}

export const CHARGE_ACTS = {
  charge: {
    load: withNames,
    fields: (subject) => [accountField(t('column.account'), 'account', subject.account, subject.names), resourceField(subject),
      field(t('column.amount'), numberInput('amount', '', required)),
      field(t('column.starts'), dayInput('from', subject.today, required)),
      field(t('column.ends'), dayInput('to', ''), t('act.charge_to_note')),
      field(t('column.user'), input('user', '')),
      field(t('column.reference'), input('reference', ''), t('act.charge_reference_note'))],
    request: ({account, resource, ...body}) => ({route: path`/v1/accounts/${account}/pools/${resource}/charges`,
      body: {...body, to: body.to ?? body.from}}),
    summary: (charge) => (charge.repeated ? t('act.charge_repeated', {id: String(charge.entry)})
      : t('act.charge_summary', {account: charge.account, amounts: amountsText([charge]), days: daysText(charge.on, charge.to)})),
  },
  charge_sheet: {
    fields: () => sheetFields(
      field(t('column.resource'), input('resource', ''), t('act.sheet_default')),
      field(t('column.starts'), dayInput('from', ''), t('act.sheet_default')),
      field(t('column.ends'), dayInput('to', ''), t('act.sheet_default')),
      formatFields()),
    request: async ({sheet, ...query}) => ({route: '/v1/charges/import', query, body: await sheetOf(sheet)}),
    summary: ({created, amended, unchanged, totals}) =>
      t('act.charge_sheet_summary', {created, amended, unchanged, amounts: amountsText(totals)}),
    details: async (reply) => [await sheetRows(reply), ignoredColumns(reply)],
  },
};
