// Sub-projects and their budgets. parts/act.js says how an act is declared.
import {path} from '../lib/address.js';
import {get, getAll} from '../lib/api.js';
import {t} from '../lib/language.js';
import {amountsText, changesBetween, changesText, listText, periodText} from '../parts/entry.js';
import {dayInput, field, input, numberInput, select} from '../parts/form.js';
import {ifMatch, required, shownField} from './fields.js';

const TERMS = ['amount', 'starts', 'ends'];

const endsField = (ends) => field(t('column.ends'), dayInput('ends', ends), t('act.ends_note'));
const termsText = (grant) => `${amountsText([grant])}, ${periodText(grant)}`;

/** The pools in which hours can reach this account: its own and those above it. */
async function resourceChoice(account, chosen) {
  const pools = await getAll(path`/v1/accounts/${account}/pools`);
  const resources = pools.filter(({state}) => state !== 'unfunded').map(({resource}) => resource);
  return {resources, resource: chosen ?? resources[0]};
}

function resourceSelect({resource, resources}) {
  return field(t('column.resource'), select('resource', resource, [...new Set([resource ?? [], resources].flat())]));
}

// A realm stays at the end of the name.
function namePattern(parent) {
  return parent.replace(/(@[^@]*)?$/, '-$1');
}

/** With the one budget that is live today, if there is just one. Otherwise the form adds a budget. */
async function loadBudget(query) {
  const {today} = await get('/v1/me');
  const choice = await resourceChoice(query.account, query.resource);
  const live = query.resource ? await getAll('/v1/grants', {account: query.account, resource: query.resource, on: today}) : [];
  return {...query, ...choice, today, live, grant: live.length === 1 ? live[0] : null};
}

export const BRANCH_ACTS = {
  sub_account: {
    isRoutine: true,
    load: async (query) => ({...query, ...await resourceChoice(query.account, query.resource)}),
    fields: (subject) => [shownField(t('column.parent'), subject.account),
      field(t('column.account'), input('account', namePattern(subject.account), required), t('act.sub_account_name_note')),
      field(t('column.title'), input('title', '')),
      field(t('manage.members'), input('members', ''), t('act.members_note')),
      field(t('branch.budget'), numberInput('amount', ''), t('act.no_budget_note')), resourceSelect(subject), endsField()],
    request: ({amount, resource, ends, members, ...body}, {account}) => ({route: '/v1/accounts',
      body: {...body, parent: account, members: members?.split(/[\s,;]+/).filter(Boolean), budget: amount && {amount, resource, ends}}}),
    summary: ({account, parent, budget, members}) => [t('act.sub_account_summary', {account, parent}),
      budget && t('act.budget_summary', {account, terms: termsText(budget)}),
      members?.length > 0 && t('labelled', {label: t('manage.members'), value: listText(members)})].filter(Boolean).join(' '),
  },
  budget: {
    load: loadBudget,
    fields: (subject) => [shownField(t('column.account'), subject.account, subject.grant?.resource), !subject.grant && resourceSelect(subject),
      field(t('branch.budget'), numberInput('amount', subject.grant?.amount, required), subject.live.length > 1 && t('act.more_budgets_note')),
      field(t('column.starts'), dayInput('starts', subject.grant?.starts ?? subject.today, required)), endsField(subject.grant?.ends)],
    request({resource, reason, ends = null, ...values}, {account, grant}) {
      if (!grant) return {route: path`/v1/accounts/${account}/pools/${resource}/grants`, body: {...values, ends, reason}};
      const changes = changesBetween(grant, {...values, ends}, TERMS).map(({field: name, to}) => [name, to]);
      return {method: 'PATCH', route: path`/v1/grants/${grant.id}`, headers: ifMatch(grant), body: {...Object.fromEntries(changes), reason}};
    },
    summary: (grant) => (grant.before ? t('act.edit_summary', {...grant, changes: changesText(changesBetween(grant.before, grant, TERMS))})
      : t('act.budget_summary', {...grant, terms: termsText(grant)})),
  },
};
