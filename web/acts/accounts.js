// Projects, their members and caps. parts/act.js says how an act is declared.
import {path} from '../lib/address.js';
import {get} from '../lib/api.js';
import {t} from '../lib/language.js';
import {changesBetween, changesText, memberText} from '../parts/entry.js';
import {field, input, numberInput, select} from '../parts/form.js';
import {longTable} from '../parts/table.js';
import {accountField, ifMatch, required, resourceField, shownField, withNames} from './fields.js';
import {sheetFields, sheetOf} from './grants.js';

export const PARTICULARS = ['title', 'contact', 'parent', 'tags', 'outside_id'];
const EDITABLE = [...PARTICULARS, 'includes_children'];
const NONE = {title: null, contact: null, parent: null, tags: [], outside_id: null, includes_children: false};

function particularsFields({title, contact, parent, tags, outside_id: outsideId, includes_children: isTop}, {names, isAdmin}) {
  return [field(t('column.title'), input('title', title)),
    field(t('column.contact'), input('contact', contact), t('act.contact_note')),
    isAdmin && [accountField(t('column.parent'), 'parent', parent, names, {}),
      field(t('column.tags'), input('tags', tags.join(', ')), t('act.tags_note')),
      field(t('column.outside_id'), input('outside_id', outsideId)),
      field(t('column.includes_children'), select('includes_children', isTop && 'yes', [['', t('story.no')], ['yes', t('story.yes')]]))]];
}

/** Only what was changed is sent, so a parent that follows Slurm goes on doing so. */
function changedParticulars(before, values) {
  const tags = values.tags === before.tags.join(', ') ? before.tags : values.tags?.split(',').map((tag) => tag.trim()).filter(Boolean) ?? [];
  const changes = changesBetween(before, {...values, tags, includes_children: Boolean(values.includes_children)}, EDITABLE.filter((name) => name in values))
    .filter(({from, to}) => from !== (to ?? null));
  return {...Object.fromEntries(changes.map(({field: name, to}) => [name, to ?? null])), reason: values.reason};
}

const shownAccount = ({account}) => shownField(t('column.account'), account);
const userField = ({user}, note = 'act.user_note') => field(t('column.user'), input('user', user, required), t(note));
const memberRoute = ({account}, user) => path`/v1/accounts/${account}/members/${user}`;
const capRoute = ({account}, {user, resource}) => path`/v1/accounts/${account}/caps/${user}/${resource}`;
const capSummary = (cap) => t('act.cap_summary', {...cap, user: memberText(cap.user),
  changes: changesText(changesBetween({per: 'period', ...cap.before}, cap, cap.cap ? ['cap', 'per'] : ['cap']))});

function stateChange(name) {
  return {
    isRoutine: true,
    fields: shownAccount,
    request: (body, {account}) => ({route: path`/v1/accounts/${account}/${name}`, body}),
    summary: (account) => t(`act.${name}_summary`, account),
  };
}

export const ACCOUNT_ACTS = {
  new_account: {
    isRoutine: true,
    load: withNames,
    fields: (subject) => [field(t('column.account'), input('account', '', required), t('act.account_note')), particularsFields(NONE, subject)],
    request: (values) => ({route: '/v1/accounts', body: {account: values.account, ...changedParticulars(NONE, values)}}),
    summary: (made) => [t('act.new_account_summary', made),
      changesBetween(NONE, made, EDITABLE).map(({field: name, to}) => changesText([{field: name, to}])).join(' · ')].join(' '),
  },
  edit: {
    isRoutine: true,
    load: async (query) => ({...await withNames({}), ...await get(path`/v1/accounts/${query.account}`)}),
    fields: (account) => [shownAccount(account), particularsFields(account, account)],
    request: (values, account) => ({method: 'PATCH', route: path`/v1/accounts/${account.account}`, headers: ifMatch(account),
      body: changedParticulars(account, values)}),
    summary: (after, before) => t('act.edit_summary', {...after, changes: changesText(changesBetween(before, after, EDITABLE))}),
  },
  suspend: stateChange('suspend'),
  close: stateChange('close'),
  reopen: stateChange('reopen'),
  member: {
    isRoutine: true,
    fields: (query) => [shownAccount(query), userField(query),
      field(t('column.role'), select('role', query.role, ['member', 'manager'].map((role) => [role, t(`role.${role}`)])))],
    request: ({user, ...body}, query) => ({method: 'PUT', route: memberRoute(query, user), body}),
    summary: (member) => t('act.member_summary', {...member, role: t(`role.${member.role}`)}),
  },
  remove_member: {
    isRoutine: true,
    fields: (query) => [shownAccount(query), shownField(t('column.user'), query.user)],
    request: (body, query) => ({method: 'DELETE', route: memberRoute(query, query.user), body}),
    summary: (member) => t('act.remove_member_summary', member),
  },
  member_sheet: {
    isRoutine: true,
    fields: (query) => [shownAccount(query), sheetFields()],
    request: async ({sheet, ...options}, {account}) => ({route: '/v1/members/import', query: {...options, account}, body: await sheetOf(sheet)}),
    summary: (reply) => [t('act.member_sheet_summary', reply), reply.caps.length > 0 && t('act.member_sheet_caps', {count: reply.caps.length})]
      .filter(Boolean).join(' '),
    details: ({rows}) => longTable(t('act.rows'), [{label: t('column.account'), kind: 'wide', cell: (row) => row.account},
      {label: t('column.user'), kind: 'wide', cell: (row) => row.user},
      {label: t('column.role'), cell: (row) => t(`role.${row.role}`)}], rows, 10),
  },
  cap: {
    isRoutine: true,
    load: withNames,
    fields: (subject) => [shownAccount(subject), userField(subject, 'act.cap_user_note'), resourceField(subject),
      field(t('column.cap'), numberInput('amount', subject.amount, required)),
      field(t('column.per'), select('per', subject.per, ['period', 'month'].map((per) => [per, t(`cap.per_${per}`)])))],
    request: ({user, resource, ...body}, subject) => ({method: 'PUT', route: capRoute(subject, {user, resource}), body}),
    summary: capSummary,
  },
  lift_cap: {
    isRoutine: true,
    fields: (query) => [shownAccount(query), shownField(t('column.user'), memberText(query.user), query.resource)],
    request: (body, query) => ({method: 'DELETE', route: capRoute(query, query), body}),
    summary: capSummary,
  },
};
