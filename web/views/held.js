// The runs that wait for an admin: held ones, and those whose record has changed.
import {link} from '../lib/address.js';
import {getAll} from '../lib/api.js';
import {h} from '../lib/dom.js';
import * as format from '../lib/format.js';
import {t, term} from '../lib/language.js';
import {actLink, actsColumn} from '../parts/act.js';
import {changedTable} from '../parts/changed.js';
import {card} from '../parts/layout.js';
import {empty, region} from '../parts/region.js';
import {runColumns} from '../parts/runs.js';
import {csvLink, listTable, longTable} from '../parts/table.js';

function decisions(query, about) {
  return ['accept', 'dismiss'].map((name) => actLink(name, query, about));
}

export function heldTab({me}) {
  const [causes, runs, changed] = [t('held.causes'), t('held.runs'), t('held.changed')];
  const columns = [
    {label: t('column.cluster'), kind: 'extra', cell: (group) => group.cluster},
    {label: t('held.remedy'), kind: 'wide', cell: (group) =>
      [h('a', {href: link('/runs', {cluster: group.cluster, job: group.example_job})}, term('hold', group.hold)),
        group.hold !== 'changed' && h('div', {lang: 'en'}, group.hold_reason, h('span.note', group.remedy))]},
    {label: t('project.runs'), kind: 'number', cell: (group) => format.exact(group.runs)},
    ...actsColumn(me.isAdmin, ({cluster, hold}) => decisions({cluster, hold}, `${cluster}, ${term('hold', hold)}`)),
  ];
  const decideOne = actsColumn(me.isAdmin, (run) => decisions({run: run.id}, run.job));
  return region(async () => {
    const groups = await getAll('/v1/held');
    if (!groups.length) return h('div.card', empty(t('held.none'), t('held.none_note')));
    return [
      card(causes, {note: t('held.note'), tools: csvLink(causes, '/v1/held')}, await longTable(causes, columns, groups, 10)),
      groups.some(({hold}) => hold === 'changed') &&
        card(changed, {note: t('held.changed_note'), tools: csvLink(changed, '/v1/changed')}, region(() => changedTable({}, decideOne))),
      groups.some(({hold}) => hold !== 'changed') && card(runs, {tools: csvLink(runs, '/v1/runs', {held: true})}, region(() =>
        listTable(runs, [...runColumns('job', 'cluster', 'account', 'user', 'ended', 'reason'), ...decideOne], '/v1/runs', {held: true}))),
    ];
  });
}
