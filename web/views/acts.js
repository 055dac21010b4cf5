// The forms for grants, transfers and refunds.
import {path} from '../lib/address.js';
import {get, getAll} from '../lib/api.js';
import * as format from '../lib/format.js';
import {t} from '../lib/language.js';
import {actForm} from '../parts/act.js';
import {dayInput, field, input, numberInput, select, suggesting} from '../parts/form.js';
import {region} from '../parts/region.js';

const required = {required: true};

async function knownNames() {
  const [accounts, clusters] = await Promise.all([getAll('/v1/accounts'), getAll('/v1/clusters')]);
  return {accounts: accounts.map(({account}) => account), clusters: clusters.map(({cluster}) => cluster),
    resources: [...new Set(clusters.flatMap(({resources}) => resources))]};
}

function resourceAndAmount(names, query) {
  return [suggesting(field(t('column.resource'), input('resource', query.resource ?? names.resources[0], required)), names.resources),
    field(t('column.amount'), numberInput('amount', '', required))];
}

async function refundTarget(names, query) {
  if (query.run) {
    const run = await get(path`/v1/runs/${query.run}`);
    return [input('run', run.id, {type: 'hidden'}),
      field(t('column.job'), input('', [run.job, run.cluster, run.account].join(' · '), {readonly: true}))];
  }
  return [field(t('column.cluster'), select('cluster', null, names.clusters, required)),
    field(t('runs.job'), input('job', '', required), t('act.job_note'))];
}

function refundSummary({runs, held, totals, share}) {
  const amounts = totals.map(({amount, resource}) => `${format.exact(amount)} ${resource}`).join(', ') || '0';
  return [runs > held && t('act.refund_summary', {count: runs - held, amounts}),
    held && t('act.refund_held', {count: held, share: format.percent(share)})].filter(Boolean).join(' ');
}

export const ACTS = {
  grant: {
    fields: (names, query) => [
      suggesting(field(t('column.account'), input('account', query.account, required)), names.accounts),
      resourceAndAmount(names, query),
      field(t('column.starts'), dayInput('starts', '', required)),
      field(t('column.ends'), dayInput('ends', ''), t('act.ends_note')),
    ],
    request: ({account, resource, ends, ...body}) => [path`/v1/accounts/${account}/pools/${resource}/grants`, {...body, ends: ends ?? null}],
    summary: (reply) => t(reply.ends ? 'act.grant_summary' : 'act.grant_summary_for_ever', {amount: format.exact(reply.amount),
      resource: reply.resource, account: reply.account, starts: format.day(reply.starts), ends: reply.ends && format.day(reply.ends)}),
  },
  transfer: {
    fields: (names, query) => [
      suggesting(field(t('act.from'), input('from_account', query.account, required)), names.accounts),
      suggesting(field(t('act.to'), input('to_account', '', required)), names.accounts),
      resourceAndAmount(names, query),
      field(t('act.grant_number'), input('grant', '', {inputmode: 'numeric', pattern: '[0-9]{1,15}'}), t('act.grant_number_note')),
    ],
    request: ({grant, ...body}) => ['/v1/transfers', {...body, grant: grant && Number(grant)}],
    summary: ({amount, source, received}) => t('act.transfer_summary',
      {amount: format.exact(amount), resource: source.resource, from: source.account, to: received.account}),
  },
  refund: {
    fields: async (names, query) => [await refundTarget(names, query),
      field(t('act.percent'), input('percent', '100', {type: 'number', min: 1, max: 100, ...required}))],
    request: ({run, cluster, job, percent, reason}) =>
      ['/v1/refunds', {...run ? {run} : {filter: {cluster, job}}, share: (percent / 100).toFixed(2), reason}],
    summary: refundSummary,
  },
};

export function actTab(name, query) {
  return region(async () => {
    const [me, names] = await Promise.all([get('/v1/me'), knownNames()]);
    return actForm(name, me, ACTS[name], await ACTS[name].fields(names, query));
  });
}
