// The forms of admins and managers.
import {link, path} from '../lib/address.js';
import {get} from '../lib/api.js';
import {h} from '../lib/dom.js';
import {t} from '../lib/language.js';
import {ACCOUNT_ACTS} from '../acts/accounts.js';
import {BILLING_ACTS} from '../acts/billing.js';
import {BRANCH_ACTS} from '../acts/branch.js';
import {CHARGE_ACTS} from '../acts/charges.js';
import {shownField} from '../acts/fields.js';
import {GRANT_ACTS} from '../acts/grants.js';
import {RUN_ACTS} from '../acts/runs.js';
import {actForm} from '../parts/act.js';
import {entryText, jobsTable} from '../parts/entry.js';
import {heading, links} from '../parts/layout.js';
import {projectLink} from '../parts/pool.js';
import {manageLink} from './accounts.js';

// The others are reached from what they change.
const IN_MENU = ['grant', 'sheet', 'transfer', 'charge', 'charge_sheet', 'refund', 'outage', 'move', 'new_account'];

export const MANAGER_ACTS = ['sub_account', 'budget', 'amend', 'revoke', 'move', 'edit', 'suspend', 'close', 'reopen',
  'member', 'remove_member', 'member_sheet', 'cap', 'lift_cap'];

export const ACTS = {
  ...GRANT_ACTS,
  ...CHARGE_ACTS,
  ...BILLING_ACTS,
  ...RUN_ACTS,
  ...ACCOUNT_ACTS,
  ...BRANCH_ACTS,
  undo: {
    load: ({entry}) => get(path`/v1/entries/${entry}`),
    fields: (entry) => shownField(t('journal.entry'), entry.id, entryText(entry)),
    request: (body, entry) => ({route: path`/v1/entries/${entry.id}/undo`, body}),
    summary: (reply, entry) => t('act.undo_summary', {id: String(entry.id), story: entryText(entry)}),
    details: (reply, entry) => entry.jobs.length > 0 && jobsTable(entry),
  },
};

export function actTab({me, query}, name) {
  return [
    h('div.toolbar', links('segments', t('centre.change'), IN_MENU.map((act) => ({label: t(`act.${act}`), href: link(`/centre/${act}`)}))),
      query.account && h('a', {href: manageLink(query.account)}, '← ', query.account)),
    actForm(name, me, ACTS[name], query),
  ];
}

export function managerActView({me, query}, name) {
  const back = h('a', {href: projectLink(query.account, {resource: query.resource}, 'manage')}, '← ', t('project.manage'));
  return [heading(query.account, {above: back}), actForm(name, me, ACTS[name], query)];
}
