// The centre's projects, and what an admin can change in one.
import {PARTICULARS} from '../acts/accounts.js';
import {link, path} from '../lib/address.js';
import {get, getAll} from '../lib/api.js';
import {h} from '../lib/dom.js';
import * as format from '../lib/format.js';
import {t} from '../lib/language.js';
import {actLink, actsColumn} from '../parts/act.js';
import {amountsText, periodText} from '../parts/entry.js';
import {field, input, queryForm, select} from '../parts/form.js';
import {badge, card, facts} from '../parts/layout.js';
import {projectLink} from '../parts/pool.js';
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
  const {account, state} = about;
  const acts = ['edit', ...{open: ['suspend', 'close'], suspended: ['reopen', 'close'], closed: ['reopen']}[state]];
  return card([t('labelled', {label: t('column.account'), value: account}), ' ', stateBadge(about)], {tools: me.isAdmin && acts.map((name) => actLink(name, {account}))},
    facts('ledger', PARTICULARS.map((name) => [t(`column.${name}`), [about[name]].flat().join(', ')])),
    h('p', h('a', {href: projectLink(account)}, t('manage.balances')), ' · ', h('a', {href: link('/centre/journal', {account})}, t('centre.journal'))));
}

function grantsCard(me, account) {
  const title = t('grant.title');
  const number = (grant) => t('grant.number', {id: String(grant.id)});
  const columns = [
    {label: t('column.grant'), cell: number},
    {label: t('column.terms'), kind: 'wide', cell: (grant) => [amountsText([grant]), ', ', periodText(grant), ' ', h('span.quiet', grant.reference)]},
    ...actsColumn(me, (grant) => ['amend', 'revoke'].map((name) => actLink(name, {account, grant: grant.id}, number(grant)))),
  ];
  return card(title, {tools: me.isAdmin && ['grant', 'transfer'].map((name) => actLink(name, {account}))},
    region(() => listTable(title, columns, '/v1/grants', {account}, empty(t('grant.none')))));
}

function membersCard(me, account) {
  const title = t('manage.members');
  const columns = [
    {label: t('column.user'), kind: 'wide', cell: ({user, clusters}) =>
      [user, clusters.length > 0 && h('span.note', t('manage.through_slurm', {clusters: clusters.join(', ')}))]},
    {label: t('column.role'), cell: ({role}) => t(`role.${role}`)},
    ...actsColumn(me, ({user, role, admin_role: isAdded}) =>
      [actLink('member', {account, user, role}, user, t('act.edit')), isAdded && actLink('remove_member', {account, user}, user)]),
  ];
  return card(title, {tools: me.isAdmin && ['member', 'member_sheet'].map((name) => actLink(name, {account}))},
    region(() => listTable(title, columns, path`/v1/accounts/${account}/members`, {}, empty(t('manage.no_members')))));
}

function capsCard(me, account) {
  const title = t('cap.title');
  const columns = [
    {label: t('column.user'), kind: 'wide', cell: (cap) => [cap.user, ' ', h('span.quiet', cap.resource)]},
    {label: t('column.used'), kind: 'number extra', cell: (cap) => format.amount(cap.used)},
    {label: t('column.cap'), kind: 'number', cell: (cap) => format.amount(cap.cap)},
    ...actsColumn(me, ({user, resource, cap}) =>
      [actLink('cap', {account, user, resource, amount: cap}, `${user} ${resource}`, t('act.edit')),
        actLink('lift_cap', {account, user, resource}, `${user} ${resource}`)]),
  ];
  return card(title, {tools: me.isAdmin && actLink('cap', {account})},
    region(async () => longTable(title, columns, await getAll(path`/v1/accounts/${account}/caps`), 25, empty(t('manage.no_caps')))));
}

export function accountsTab(context, name) {
  if (!name) return accountList(context);
  const {me} = context;
  return region(async () => {
    const about = await get(path`/v1/accounts/${name}`);
    return [particularsCard(me, about), grantsCard(me, about.account),
      h('div.columns.top', membersCard(me, about.account), capsCard(me, about.account))];
  });
}
