// The centre's projects, and what an admin or a manager can change in one.
import {PARTICULARS} from '../acts/accounts.js';
import {link, path} from '../lib/address.js';
import {get, getAll} from '../lib/api.js';
import {h} from '../lib/dom.js';
import * as format from '../lib/format.js';
import {t} from '../lib/language.js';
import {actLink, actsColumn} from '../parts/act.js';
import {amountsText, memberText, periodText} from '../parts/entry.js';
import {field, input, queryForm, select} from '../parts/form.js';
import {badge, card, facts} from '../parts/layout.js';
import {capText, projectLink} from '../parts/pool.js';
import {empty, region} from '../parts/region.js';
import {csvLink, listTable, longTable} from '../parts/table.js';

const STATES = {open: 'good', suspended: 'warn', closed: 'plain'};

export function manageLink(account) {
  return link(path`/centre/projects/${account}`);
}

function stateBadge({state}) {
  return badge(STATES[state], t(`account_state.${state}`));
}

function accountList({me, query: {search, state}}) {
  const title = t('centre.projects');
  const columns = [
    {label: t('column.account'), kind: 'wide', cell: ({account}) => h('a', {href: manageLink(account)}, account)},
    {label: t('column.title'), kind: 'wide', cell: (account) => h('bdi', account.title)},
    {label: t('column.parent'), kind: 'wide extra', cell: (account) => account.parent},
    {label: t('column.state'), cell: stateBadge},
  ];
  return card(title, {tools: [me.isAdmin && actLink('new_account'), csvLink(title, '/v1/accounts', {search, state})]},
    queryForm('filters', t('runs.search'), field(t('manage.search'), input('search', search, {type: 'search'})),
      field(t('column.state'), select('state', state, [['', t('any')], ...Object.keys(STATES).map((code) => [code, t(`account_state.${code}`)])]))),
    region(() => listTable(title, columns, '/v1/accounts', {search, state}, empty(t('manage.no_match')))));
}

function particularsCard(me, about) {
  const {account, state, may} = about;
  const acts = [may.includes('edit') && 'edit', may.includes('add_sub_account') && state !== 'closed' && 'sub_account',
    may.includes('set_state') && {open: ['suspend', 'close'], suspended: ['reopen', 'close'], closed: ['reopen']}[state]].flat().filter(Boolean);
  return card([t('labelled', {label: t('column.account'), value: account}), ' ', stateBadge(about)], {tools: acts.map((name) => actLink(name, {account}))},
    facts('ledger', PARTICULARS.map((name) => [t(`column.${name}`), [about[name]].flat().join(', ')])),
    me.isStaff && h('p', h('a', {href: projectLink(account)}, t('manage.balances')), ' · ',
      h('a', {href: link('/centre/journal', {account})}, t('centre.journal'))));
}

function grantsCard(me, {account, may}) {
  const maySet = may.includes('set_budgets');
  const title = t('grant.title');
  const number = (grant) => t('grant.number', {id: String(grant.id)});
  const columns = [
    {label: t('column.grant'), cell: number},
    {label: t('column.terms'), kind: 'wide', cell: (grant) => [amountsText([grant]), ', ', periodText(grant), ' ', h('span.quiet', grant.reference)]},
    ...actsColumn(maySet, (grant) => ['amend', 'revoke'].map((name) => actLink(name, {account, grant: grant.id}, number(grant)))),
  ];
  return card(title, {tools: maySet && (me.isAdmin ? ['grant', 'transfer'] : ['budget']).map((name) => actLink(name, {account}))},
    region(() => listTable(title, columns, '/v1/grants', {account}, empty(t('grant.none')))));
}

function membersCard(account, maySet) {
  const title = t('manage.members');
  const columns = [
    {label: t('column.user'), kind: 'wide', cell: ({user, clusters}) =>
      [user, clusters.length > 0 && h('span.note', t('manage.through_slurm', {clusters: clusters.join(', ')}))]},
    {label: t('column.role'), cell: ({role}) => t(`role.${role}`)},
    ...actsColumn(maySet, ({user, role, admin_role: isAdded}) =>
      [actLink('member', {account, user, role}, user, t('act.edit')), isAdded && actLink('remove_member', {account, user}, user)]),
  ];
  return card(title, {tools: maySet && ['member', 'member_sheet'].map((name) => actLink(name, {account}))},
    region(() => listTable(title, columns, path`/v1/accounts/${account}/members`, {}, empty(t('manage.no_members')))));
}

function capsCard(account, maySet) {
  const title = t('cap.title');
  const columns = [
    {label: t('column.user'), kind: 'wide', cell: (cap) => [memberText(cap.user), ' ', h('span.quiet', cap.resource)]},
    {label: t('column.used'), kind: 'number extra', cell: (cap) => cap.user !== '*' && format.amount(cap.used)},
    {label: t('column.cap'), kind: 'number', cell: capText},
    ...actsColumn(maySet, ({user, resource, cap, per, is_default: isDefault}) =>
      [actLink('cap', {account, user, resource, amount: cap, per}, `${memberText(user)} ${resource}`, t('act.edit')),
        (!isDefault || user === '*') && actLink('lift_cap', {account, user, resource}, `${memberText(user)} ${resource}`)]),
  ];
  return card(title, {tools: maySet && actLink('cap', {account})},
    region(async () => longTable(title, columns, await getAll(path`/v1/accounts/${account}/caps`), 25, empty(t('manage.no_caps')))));
}

export function manageCards(me, about) {
  const maySet = about.may.includes('set_members');
  return [particularsCard(me, about), grantsCard(me, about),
    h('div.columns.top', membersCard(about.account, maySet), capsCard(about.account, maySet))];
}

export function accountsTab(context, name) {
  return name ? region(async () => manageCards(context.me, await get(path`/v1/accounts/${name}`))) : accountList(context);
}
