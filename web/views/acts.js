// Grants, transfers and refunds. Each is first tried as a dry run, and only what was previewed can be confirmed.
import {link, path} from '../lib/address.js';
import {get, getAll, send} from '../lib/api.js';
import {fill, h} from '../lib/dom.js';
import * as format from '../lib/format.js';
import {t, term} from '../lib/language.js';
import {dayInput, field, form, input, numberInput, select, suggesting} from '../parts/form.js';
import {card, english, notice} from '../parts/layout.js';
import {projectLink} from '../parts/pool.js';
import {empty, problemNotice, region} from '../parts/region.js';
import {table} from '../parts/table.js';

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
  return [field(t('column.cluster'), select('cluster', null, names.clusters)),
    field(t('runs.job'), input('job', '', required), t('act.job_note'))];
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
    summary: (reply) => t('act.refund_summary', {count: reply.runs,
      amounts: reply.totals.map(({amount, resource}) => `${format.exact(amount)} ${resource}`).join(', ') || '0'}),
  },
};

function outcome(act, reply) {
  return [
    h('p', act.summary(reply)),
    reply.notices?.map(({code, detail}) => notice('warn', term('notice', code), english(detail))),
    table(t('act.effects'), [
      {label: t('column.account'), kind: 'wide', cell: ({account, resource}) =>
        [reply.dry_run ? account : h('a', {href: projectLink(account, {resource})}, account), ' ', h('span.quiet', resource)]},
      {label: t('act.before'), kind: 'number', cell: ({before}) => format.fixed(before.remaining)},
      {label: t('act.after'), kind: 'number', cell: ({after}) => h('strong', format.fixed(after.remaining))},
    ], reply.effects),
  ];
}

// The key belongs to the preview, so that confirming again after a lost answer does nothing twice.
function confirmation(act, [route, body], onDone) {
  const headers = {'Idempotency-Key': crypto.getRandomValues(new Uint32Array(4)).join('-')};
  const trouble = h('div');
  async function confirm({target}) {
    target.disabled = true;
    try {
      const reply = await send('POST', route, body, {headers});
      onDone([notice('good', t('act.done'), h('a', {href: link('/centre/journal')}, t('act.see_entry', {id: String(reply.entry)}))),
        outcome(act, reply)]);
    } catch (error) {
      fill(trouble, problemNotice(error));
      target.disabled = false;
    }
  }
  return [trouble, h('p.spread', h('span.quiet', t('act.not_yet')), h('button.primary', {type: 'button', onclick: confirm}, t('act.confirm')))];
}

async function actForm(name, query) {
  const act = ACTS[name];
  const prompt = () => empty(t('act.preview_prompt'));
  const result = h('div.stack', {'aria-live': 'polite', tabindex: -1}, prompt());
  const element = form('fields', preview, await act.fields(await knownNames(), query),
    field(t('column.reason'), input('reason', '', required), t('act.reason_note')), h('button.primary', t('act.preview')));
  element.addEventListener('input', () => fill(result, prompt()));
  function finish(content) {
    element.reset();
    fill(result, content).focus();
  }
  function preview(values) {
    const request = act.request(values);
    fill(result, region(async () => [outcome(act, await send('POST', ...request, {query: {dry_run: true}})),
      confirmation(act, request, finish)])).focus();
  }
  return h('div.columns.top', card(t(`act.${name}_title`), {note: t(`act.${name}_note`)}, element), card(t('act.effects'), {}, result));
}

export function actTab(name, query) {
  return region(() => actForm(name, query));
}
