// What enforcement holds back on each cluster, the stops that wait for an admin, and the associations that are due to change.
import {getAll} from '../lib/api.js';
import {h} from '../lib/dom.js';
import {t} from '../lib/language.js';
import {actLink} from '../parts/act.js';
import {badge, card, english, notice} from '../parts/layout.js';
import {empty, region} from '../parts/region.js';
import {csvLink, listTable, longTable} from '../parts/table.js';
import {manageLink} from './accounts.js';

/** Those that need an admin come first. */
const STATUSES = {unconfirmed: 'warn', blocked: 'bad', overridden: 'bad', no_effect: 'bad', unmatched: 'warn', to_set: 'plain',
  to_restore: 'plain', in_force: 'good', set_by_hand: 'plain', to_forget: 'plain'};

// One stop may take several limits in Slurm.
function stopsOf(steps) {
  const order = Object.keys(STATUSES);
  const stops = new Map(steps.map((step) => [JSON.stringify([step.account, step.resource, step.user, step.wanted, step.status, step.shares]), step]));
  return [...stops.values()].sort((a, b) => order.indexOf(a.status) - order.indexOf(b.status) || !!a.shares - !!b.shares);
}

function clusterCard(me, {cluster, mode, paused, unconfirmed, limits, last_error: error}) {
  const title = t('stops.on_cluster', {cluster});
  const columns = [
    {label: t('column.account'), kind: 'wide', cell: ({account, user, resource, status, reason, note}) =>
      [h('a', {href: manageLink(account)}, account), ' ', h('span.quiet', [user, resource].filter(Boolean).join(' · ')),
        [reason, status !== 'unconfirmed' && note].map((text) => text && h('span.note', {lang: 'en'}, text))]},
    {label: t('column.state'), kind: 'wide', cell: ({status, wanted, shares}) =>
      [badge(STATUSES[status], t(`stop_status.${status}`)), h('span.note', shares ? t('wanted.shares', {count: shares}) : t(`wanted.${wanted}`))]},
  ];
  const acts = me.isAdmin && [(unconfirmed > 0 || paused) && actLink('confirm_stops', {cluster}), limits > 0 && actLink('release', {cluster})];
  return card(title, {note: t(`stops.mode_${mode}`), tools: [acts, csvLink(title, '/v1/enforcement/steps', {cluster})]},
    unconfirmed > 0 && notice('warn', t('stops.unconfirmed', {count: unconfirmed}), t('stops.unconfirmed_note')),
    paused && notice('warn', t('stops.paused')),
    // While stops wait, the error says only that.
    error && !unconfirmed && notice('bad', t('stops.failing'), english(error)),
    region(async () => longTable(title, columns, stopsOf(await getAll('/v1/enforcement/steps', {cluster})), 25, empty(t('stops.none')))));
}

const PROVISION_STATUSES = {failed: 'bad', blocked: 'warn', removed_by_hand: 'warn'};

function provisionCard({cluster, mode, associations, last_error: error}) {
  const title = t('provision.on_cluster', {cluster});
  const columns = [
    {label: t('column.account'), kind: 'wide', cell: ({account, user, slurm_account: name, note}) =>
      [h('a', {href: manageLink(account)}, account), ' ', h('span.quiet', [user, name !== account && name].filter(Boolean).join(' · ')),
        note && h('span.note', {lang: 'en'}, note)]},
    {label: t('column.state'), cell: ({status}) => badge(PROVISION_STATUSES[status] ?? 'plain', t(`provision_status.${status}`))},
  ];
  const route = '/v1/provisioning/steps';
  return card(title, {note: mode === 'on' ? t('provision.made', {count: associations}) : t('stops.mode_dry-run'), tools: csvLink(title, route, {cluster})},
    error && notice('bad', t('stops.failing'), english(error)),
    region(() => listTable(title, columns, route, {cluster, limit: 25}, empty(t('provision.none')))));
}

export function stopsTab({me}) {
  return region(async () => {
    const clusters = (await getAll('/v1/enforcement')).filter(({mode, limits}) => mode !== 'off' || limits > 0);
    const provisioned = (await getAll('/v1/provisioning')).filter(({mode}) => mode !== 'off');
    return [clusters.length ? clusters.map((cluster) => clusterCard(me, cluster)) : h('div.card', empty(t('stops.off'), t('stops.off_note'))),
      provisioned.map(provisionCard)];
  });
}
