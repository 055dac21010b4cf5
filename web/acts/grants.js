// Giving, changing and moving hours. parts/act.js says how an act is declared.
import {path} from '../lib/address.js';
import {get, getAll, Problem} from '../lib/api.js';
import {fill, h} from '../lib/dom.js';
import * as format from '../lib/format.js';
import {t, term} from '../lib/language.js';
import {thisDraft} from '../lib/memory.js';
import {amountsText, changesBetween, changesText, periodText} from '../parts/entry.js';
import {dayInput, field, input, numberInput, select} from '../parts/form.js';
import {longTable} from '../parts/table.js';
import {accountField, ifMatch, required, resourceField, shownField, withNames} from './fields.js';

const TERMS = ['amount', 'rate', 'starts', 'ends', 'slices', 'carry_debt', 'reference'];

function grantText(grant) {
  return `${amountsText([grant])}, ${periodText(grant)}`;
}

function grantWords(grant) {
  return {grant: String(grant.id), account: grant.account, terms: grantText(grant)};
}

function termsFields({starts, ends, slices, carry_debt: carriesDebt, reference}) {
  return [
    field(t('column.starts'), dayInput('starts', starts, required)),
    field(t('column.ends'), dayInput('ends', ends), t('act.ends_note')),
    field(t('column.slices'), select('slices', slices?.every,
      [['', t('act.all_at_once')], ...['month', 'quarter'].map((every) => [every, t(`grant.every_${every}`)])])),
    field(t('grant.split'), select('split', slices?.split, [['', t('grant.split_days')], ['equal', t('grant.split_equal')]])),
    field(t('column.carry_debt'), select('carry_debt', carriesDebt && 'yes', [['', t('story.no')], ['yes', t('story.yes')]])),
    field(t('column.reference'), input('reference', reference), t('act.reference_note')),
  ];
}

function termsOf({amount, rate, starts, ends = null, slices, split, carry_debt: carriesDebt, reference = null}, earlier) {
  return {amount, rate, starts, ends, reference, carry_debt: Boolean(carriesDebt), slices: slices ? {...earlier?.slices, every: slices, split} : null};
}

const loadGrant = ({grant}) => get(path`/v1/grants/${grant}`);
const shownGrant = (grant) => shownField(t('column.grant'), t('grant.number', {id: String(grant.id)}), grant.account, grant.resource);

/** The giver's live grants, which follow the fields that name the pool. */
function giverFields(subject) {
  const [from, resource] = [accountField(t('act.from'), 'from_account', subject.account, subject.names), resourceField(subject)];
  const choice = select('grant', '', [['', t('act.only_grant')]]);
  async function offer() {
    const pool = () => ({account: from[0].control.value.trim(), resource: resource[0].control.value.trim(), on: subject.today});
    const asked = pool();
    // The preview will say what is wrong with the names.
    const grants = asked.account && asked.resource ? await getAll('/v1/grants', asked).catch(() => []) : [];
    if (JSON.stringify(asked) !== JSON.stringify(pool())) return;
    choice.required = grants.length > 1;
    fill(choice, h('option', {value: ''}, t(choice.required ? 'act.choose' : 'act.only_grant')), grants.map((grant) =>
      h('option', {value: grant.id, selected: String(grant.id) === thisDraft().get('grant')?.value},
        t('grant.number', {id: String(grant.id)}), ' · ', grantText(grant))));
  }
  for (const [label] of [from, resource]) label.addEventListener('change', offer);
  // Once the form has restored what was typed.
  setTimeout(offer);
  return [from, resource, field(t('act.from_grant'), choice)];
}

/** The file as it is now, so that Confirm sends what was previewed. */
export async function sheetOf(file) {
  try {
    return new Blob([await file.arrayBuffer()]);
  } catch {
    thisDraft().delete('sheet');
    throw Object.assign(new Problem(412, {code: 'stale'}), {advice: t('act.sheet_changed')});
  }
}

export function sheetFields(...more) {
  return [field(t('act.file'), input('sheet', null, {type: 'file', accept: '.csv,.tsv,.txt', ...required})), more,
    field(t('act.encoding'), input('encoding', ''), t('act.encoding_note'))];
}

export function formatFields() {
  return [field(t('act.date_order'), select('date_order', '', [['', t('act.detect')], ['dmy', '31/12/2027'], ['mdy', '12/31/2027']])),
    field(t('act.decimal'), select('decimal', '', [['', t('act.detect')], ['point', '1,500.5'], ['comma', '1.500,5']]))];
}

export function ignoredColumns({ignored_columns: names}) {
  return names.length > 0 && h('p.quiet', t('labelled', {label: t('act.ignored_columns'), value: names.join(', ')}));
}

function sheetRows({rows}) {
  return longTable(t('act.rows'), [
    {label: t('act.row'), cell: ({row}) => String(row)},
    {label: t('column.account'), kind: 'wide', cell: ({grant, outcome}) => [grant.account, h('span.note', term('outcome', outcome))]},
    {label: t('column.terms'), kind: 'wide', cell: ({grant, before}) =>
      (before ? changesText(changesBetween(before, grant, ['account', 'resource', ...TERMS])) : grantText(grant))},
  ], rows, 10);
}

export const GRANT_ACTS = {
  grant: {
    load: withNames,
    fields: (subject) => [accountField(t('column.account'), 'account', subject.account, subject.names), resourceField(subject),
      field(t('column.amount'), numberInput('amount', '', required)), termsFields({starts: subject.today})],
    request: (values) => ({route: path`/v1/accounts/${values.account}/pools/${values.resource}/grants`,
      body: {...termsOf(values), reason: values.reason}}),
    summary: (grant) => t('act.grant_gives', grantWords(grant)),
  },
  amend: {
    load: loadGrant,
    fields: (grant) => [shownGrant(grant),
      grant.rate ? field(t('column.rate'), numberInput('rate', grant.rate, required))
        : field(t('column.amount'), numberInput('amount', grant.amount, required)),
      termsFields(grant)],
    request(values, grant) {
      const changes = changesBetween(grant, termsOf(values, grant), TERMS).map(({field: name, to}) => [name, to]);
      return {method: 'PATCH', route: path`/v1/grants/${grant.id}`, headers: ifMatch(grant),
        body: {...Object.fromEntries(changes), reason: values.reason}};
    },
    summary: (grant) => t('act.amend_summary', {...grantWords(grant), changes: changesText(changesBetween(grant.before, grant, TERMS))}),
  },
  revoke: {
    load: loadGrant,
    fields: (grant) => [shownGrant(grant), shownField(t('column.terms'), grantText(grant))],
    request: (body, grant) => ({route: path`/v1/grants/${grant.id}/revoke`, body, headers: ifMatch(grant)}),
    summary: (grant) => t('act.revoke_summary', grantWords(grant)),
  },
  sheet: {
    fields: () => sheetFields(
      field(t('column.resource'), input('resource', ''), t('act.sheet_default')),
      field(t('column.starts'), dayInput('starts', ''), t('act.sheet_default')),
      field(t('column.ends'), dayInput('ends', ''), t('act.sheet_default')),
      formatFields()),
    request: async ({sheet, ...query}) => ({route: '/v1/grants/import', query, body: await sheetOf(sheet)}),
    summary: ({created, amended, unchanged, left_revoked: revoked, totals}) =>
      t('act.sheet_summary', {created, amended, unchanged: unchanged + revoked, amounts: amountsText(totals)}),
    details: async (reply) => [await sheetRows(reply), ignoredColumns(reply)],
  },
  transfer: {
    load: withNames,
    fields: (subject) => [giverFields(subject), accountField(t('act.to'), 'to_account', '', subject.names),
      field(t('column.amount'), numberInput('amount', '', required))],
    request: ({grant, ...body}) => ({route: '/v1/transfers', body: {...body, grant: grant && Number(grant)}}),
    summary: ({amount, source, received}) => t('act.transfer_moves', {amount: format.exact(amount), resource: source.resource,
      from: source.account, grant: String(source.id), to: received.account, period: periodText(received)}),
  },
};
