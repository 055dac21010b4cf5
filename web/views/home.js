// My projects: how much is left, when it runs out, who used it, and what my last jobs cost.
import {link, path} from '../lib/address.js';
import {getAll} from '../lib/api.js';
import {h} from '../lib/dom.js';
import {t} from '../lib/language.js';
import {activityPage, mySavings} from '../parts/activity.js';
import {card, heading} from '../parts/layout.js';
import {liveRegion} from '../parts/live.js';
import {openJobsCard} from '../parts/open_jobs.js';
import {poolCard, projectLink, unitOf} from '../parts/pool.js';
import {empty} from '../parts/region.js';
import {runColumns} from '../parts/runs.js';
import {csvLink, listTable} from '../parts/table.js';
import {topUsers} from '../parts/usage.js';

function summary(pool) {
  const title = [h('a', {href: projectLink(pool.account, {resource: pool.resource})}, pool.account), ' ',
    h('span.quiet', unitOf(pool))];
  return poolCard(pool, title, topUsers(pool));
}

async function myPools(user) {
  const pools = await getAll(path`/v1/users/${user}/pools`);
  if (!pools.length) return h('div.card', empty(t('home.none'), t('home.none_note', {user})));
  return pools.sort((a, b) => (a.state === 'unfunded') - (b.state === 'unfunded')).map(summary);
}

function myRuns(user) {
  const title = t('home.runs');
  const columns = runColumns('job', 'name', 'account', 'state', 'ended', 'elapsed', 'cost');
  return card(title, {note: t('runs.note'), tools: csvLink(title, '/v1/runs', {user})},
    liveRegion(() => listTable(title, columns, '/v1/runs', {user, limit: 6}, empty(t('home.no_runs'), t('home.no_runs_note')))));
}

export function homeView({me}) {
  return [heading(t('home.title')), liveRegion(() => myPools(me.user)), openJobsCard({user: me.user}), myRuns(me.user), mySavings(me.user)];
}

export function myActivityView(context) {
  return [heading(t('activity.mine'), {above: h('a', {href: link('/')}, '← ', t('home.title'))}), activityPage(context, {user: context.me.user})];
}
