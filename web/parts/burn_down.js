// What was left day by day, against an even pace, and what the recent rate would leave.
import {get, getAll} from '../lib/api.js';
import {addDays, dayNumber, dayOf, monthStart} from '../lib/days.js';
import * as format from '../lib/format.js';
import {t} from '../lib/language.js';
import {chart, legend} from './chart.js';
import {card} from './layout.js';
import {poolRoute} from './pool.js';
import {region} from './region.js';
import {csvLink} from './table.js';

const DAYS_BACK_MAX = 730;

function points(items, key) {
  return items.map((item) => ({x: dayNumber(item.day), y: Number(item[key])}));
}

// What happens to an empty pool depends on the centre's policy, so the line stops there.
function untilEmpty(line) {
  return line.map(({x, y}, index) => ({x, y: y > 0 ? y : line[index - 1]?.y > 0 ? 0 : null}));
}

function ticksBetween(first, last) {
  const hasMonths = last - first > 70;
  const values = [];
  for (let step = 0, value = first; value <= last; step++) {
    value = hasMonths ? dayNumber(monthStart(dayOf(first), step)) : first + 7 * step;
    if (value >= first && value <= last) values.push({value});
  }
  const label = (value) => format.day(dayOf(value), hasMonths ? {month: 'short', year: 'numeric'} : {month: 'short', day: 'numeric'});
  return {values, label};
}

/** Upright lines at [{day, label}]. One whose label would cover another's is left out. */
function markers(marks, colour) {
  return {
    id: 'markers',
    beforeDatasetsDraw({ctx, chartArea, scales}) {
      const taken = [];
      ctx.save();
      Object.assign(ctx, {strokeStyle: colour('edge'), fillStyle: colour('quiet'), lineWidth: 0.5,
        font: `12px ${globalThis.Chart.defaults.font.family}`});
      for (const {day, label} of marks) {
        const x = scales.x.getPixelForValue(dayNumber(day));
        const {width} = ctx.measureText(label);
        const left = Math.min(x - width / 2, chartArea.right - width);
        if (taken.some(([from, to]) => left < to + 8 && left + width > from - 8)) continue;
        taken.push([left, left + width]);
        ctx.stroke(new Path2D(`M${x} ${chartArea.top - 4}V${chartArea.bottom}`));
        ctx.fillText(label, left, chartArea.top - 9);
      }
      ctx.restore();
    },
  };
}

function configuration({past, future, even, marks}, colour) {
  const [first, last] = [past[0].x, future.at(-1).x];
  const ticks = ticksBetween(first, last);
  const line = (label, data, style) => ({label, data, pointRadius: 0, borderWidth: 2, backgroundColor: colour('accent-wash'), ...style});
  return {
    type: 'line',
    data: {datasets: [
      line(t('pool.left'), past, {borderColor: colour('accent-fill'), borderWidth: 2.5, fill: 'origin',
        pointBackgroundColor: colour('accent-fill'), pointRadius: past.map((_, index) => (index === past.length - 1 ? 3.5 : 0))}),
      line(t('burn.forecast'), future, {borderColor: colour('accent-fill'), borderDash: [6, 5]}),
      line(t('burn.even'), even, {borderColor: colour('edge'), borderWidth: 1.5, borderDash: [2, 3]}),
    ]},
    plugins: [markers(marks, colour)],
    options: {
      parsing: false,
      layout: {padding: {top: 24}},
      scales: {x: {type: 'linear', min: first, max: last, ticks: {callback: ticks.label},
        afterBuildTicks: (axis) => Object.assign(axis, {ticks: ticks.values.map((tick) => ({...tick}))})}},
      plugins: {tooltip: {callbacks: {
        title: ([item]) => format.day(dayOf(item.raw.x)),
        label: (item) => t('labelled', {label: item.dataset.label, value: format.amount(item.raw.y)}),
      }}},
    },
  };
}

async function picture(pool, from) {
  const [history, forecast, grants] = await Promise.all([
    getAll(`${poolRoute(pool)}/history`, {from, to: pool.on}),
    get(`${poolRoute(pool)}/forecast`),
    getAll('/v1/grants', {account: pool.account, resource: pool.resource}),
  ]);
  const last = forecast.days.at(-1).day;
  const ends = [...new Set(grants.map((grant) => grant.ends))].filter((day) => day >= from && day <= last);
  const runsOut = pool.runs_out_on > pool.on && pool.runs_out_on <= last ? [[pool.runs_out_on, 'pool.runs_out']] : [];
  const series = {
    past: points(history, 'remaining'),
    future: untilEmpty(points(forecast.days, 'remaining')),
    even: pool.even_share > 0 ? points([...history, ...forecast.days.slice(1)], 'even_remaining') : [],
    marks: [[pool.on, 'burn.today'], ...runsOut, ...ends.sort().reverse().map((day) => [day, 'burn.grant_ends'])]
      .map(([day, key]) => ({day, label: t(key)})),
  };
  const summary = t('burn.summary', {from: format.day(from), start: format.amount(history[0].remaining),
    now: format.amount(pool.remaining)});
  return [
    await chart(summary, (colour) => configuration(series, colour)),
    legend([
      ['line', t('pool.left')],
      series.future.some(({y}) => y) && ['dashed', t('burn.forecast_at', {rate: format.amount(forecast.daily_rate)})],
      pool.even_share > 0 && ['dotted', t('burn.even')],
    ]),
  ];
}

export function burnDown(pool) {
  const title = t('burn.title');
  const from = [pool.period_starts, addDays(pool.on, -DAYS_BACK_MAX)].sort().at(-1);
  return card(title, {note: pool.even_share > 0 && t('burn.note'), tools: csvLink(title, `${poolRoute(pool)}/history`, {from})},
    region(() => picture(pool, from)));
}
