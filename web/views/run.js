// Finding a job, why it cost what it did, and what it asked for beside what it used.
import {path} from '../lib/address.js';
import {get} from '../lib/api.js';
import {fill, h} from '../lib/dom.js';
import * as format from '../lib/format.js';
import {t, term} from '../lib/language.js';
import {actLink} from '../parts/act.js';
import {savingSentence, usedShare} from '../parts/activity.js';
import {card, english, facts, figure, heading, notice} from '../parts/layout.js';
import {liveRegion} from '../parts/live.js';
import {openJobsCard} from '../parts/open_jobs.js';
import {projectLink} from '../parts/pool.js';
import {region} from '../parts/region.js';
import {cost, runColumns, runSearch, runState, runTotal} from '../parts/runs.js';
import {csvLink, listTable} from '../parts/table.js';
import {estimateLink} from './estimate.js';

function step(label, ...content) {
  return h('li', h('p.label', label), content);
}

/** The tariff's numbers are exact, and few can see that 343/720 is about half. */
function valueText(value) {
  const [, above, below] = value.match(/^(\d+)\/(\d+)$/) ?? [];
  return below ? `${value} ≈ ${format.amount(above / below)}` : value;
}

function explained(charge, run, isPart) {
  const {refunded = 0} = run.charges.find(({resource}) => resource === charge.resource) ?? {};
  const values = Object.entries(charge.values).map(([name, value]) => h('code', h('span', name), ` = ${valueText(value)}`));
  const sums = [...Object.entries(charge.steps).map(([name, sum]) => `${name} = ${sum}`), charge.arithmetic];
  return [
    h('div', figure(format.amount(charge.amount - refunded), charge.unit, isPart && 'minor'),
      refunded > 0 && h('p.quiet', t('run.refunded_of', {refunded: format.amount(refunded), amount: format.amount(charge.amount)}))),
    h('ol.steps',
      step(t('run.rule', {line: charge.line, cluster: run.cluster}), h('pre', charge.rule)),
      values.length > 0 && step(t('run.values'), h('p.values', values)),
      step(t('run.arithmetic'), h('pre', sums.join('\n')))),
  ];
}

/** For a run, or for the total of a whole job. */
function correctionLinks(me, {charges}, query, about) {
  const canRefund = charges.some(({amount, refunded}) => refunded !== amount);
  return me.isAdmin && [canRefund && actLink('refund', query, about), actLink('move', query, about)];
}

function costCard(run, me, isPart) {
  const title = isPart ? t('run.this_part', {job: run.job}) : t('run.cost');
  const {free, charges, omitted, paid_by_reservation: reservation} = run.explanation;
  if (run.hold) {
    return card(title, {}, notice('warn', t('run.held_title'), english(run.hold_reason),
      me.isStaff ? english(run.remedy) : t('run.held_note')));
  }
  const tools = correctionLinks(me, run, {run: run.id}, isPart ? title : null);
  if (omitted) return card(title, {tools}, cost(run), h('p.quiet', english(omitted)));
  if (run.charges.length) return card(title, {tools}, charges.map((charge) => explained(charge, run, isPart)));
  return card(title, {tools}, figure(t('run.free')),
    reservation !== undefined && h('p.quiet', t('run.prepaid', {reservation})),
    free && h('ol.steps', step(t('run.rule', {line: free.line, cluster: run.cluster}), h('pre', free.text))));
}

function wholeJobCard(total, filter, me) {
  const {job, cluster} = filter;
  const title = t('run.whole_cost', {job});
  return card(title, {tools: [correctionLinks(me, total, {job, cluster}, title), csvLink(title, '/v1/runs', filter)]}, runTotal(total),
    region(() => listTable(title, runColumns('job', 'state', 'ended', 'elapsed', 'cost'), '/v1/runs', {...filter, limit: 5})));
}

function corrections({history}) {
  return history.length > 0 && card(t('run.corrections'), {}, facts('ledger', history.map(({kind, at, reason}) =>
    [format.instant(at), term('entry', kind), reason && h('bdi', reason)])));
}

function askedAndUsed(run) {
  const hours = (seconds) => t('run.core_hours', {amount: format.amount(seconds / 3600)});
  const gib = (amount) => t('run.gib', {amount: format.amount(amount)});
  const {efficiency, explanation} = run;
  const share = (label, ratio, used, asked, text) => ratio !== null && usedShare(t(label), ratio, text && t('run.used_of', {used: text(used), asked: text(asked)}));
  const coreSeconds = run.cpus * explanation.billed_seconds;
  const known = [
    share('run.time', efficiency.time_efficiency, explanation.billed_seconds, run.limit_seconds, format.duration),
    share('run.cpu_time', efficiency.cpu_efficiency, efficiency.cpu_efficiency * coreSeconds, coreSeconds, hours),
    share('run.peak_memory', efficiency.memory_efficiency, run.mem_peak_gib, run.mem_gib, gib),
    share('activity.gpu', efficiency.gpu_efficiency),
  ].filter(Boolean);
  const unitOf = (resource) => explanation.charges.find((charge) => charge.resource === resource)?.unit ?? resource;
  const saved = efficiency.avoidable?.map(({resource, amount}) => `${format.amount(amount)} ${unitOf(resource)}`).join(' + ');
  return known.length > 0 && card(t('run.asked_used'), {}, known, efficiency.options && h('p.advice', savingSentence(efficiency.options, saved)));
}

function details(run) {
  const shown = (value, text) => (value === null ? null : text(value));
  const alike = h('a.button.small', {href: estimateLink(run)}, t('run.estimate'));
  return card(t('run.details'), {tools: run.cpus > 0 && alike}, facts('ledger', [
    [t('column.user'), run.user],
    [t('column.state'), shown(run.state, runState)],
    [t('column.cluster'), run.cluster],
    [t('column.partition'), run.partition],
    [t('column.qos'), run.qos],
    [t('job.nodes'), shown(run.nodes, format.exact)],
    [t('job.cpus'), shown(run.cpus, format.exact)],
    [t('job.mem_gib'), shown(run.mem_gib, format.exact)],
    [t('job.gpus'), shown(run.gpus || null, format.exact)],
    [t('run.submitted'), shown(run.submit, format.instant)],
    [t('run.started'), shown(run.start, format.instant)],
    [t('column.ended'), shown(run.end, format.instant)],
    [t('run.billed'), shown(run.explanation.billed_seconds, format.duration)],
  ]));
}

export function runsView({query}) {
  return [heading(t('project.runs')), runSearch(query)];
}

export function runView({me}, id) {
  const [above, title, below] = [h('span'), h('span', t('column.job')), h('bdi')];
  return [heading(title, {above, below}), region(async () => {
    const run = await get(path`/v1/runs/${id}`);
    fill(above, run.account && h('a', {href: projectLink(run.account, {}, 'runs')}, '← ', run.account));
    fill(title, t('run.title', {job: run.job}));
    fill(below, run.name);
    // Ids repeat across clusters, and after a scheduler is reset.
    const filter = {job: run.whole_job, cluster: run.cluster, user: run.user};
    return [
      liveRegion(async () => {
        const total = await get('/v1/runs/total', filter);
        const hasParts = total.runs > 1;
        return [hasParts && wholeJobCard(total, filter, me),
          h('div.split', h('div.stack', costCard(run, me, hasParts), corrections(run), askedAndUsed(run)), details(run))];
      }),
      openJobsCard(filter),
    ];
  })];
}
