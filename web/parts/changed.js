// Runs whose record has changed since they were charged.
import {h} from '../lib/dom.js';
import {t} from '../lib/language.js';
import {amountsText} from './entry.js';
import {runColumns} from './runs.js';
import {listTable} from './table.js';

function side(name) {
  return {label: t(`held.${name}`), kind: 'wide', cell({[name]: {held, charges, account}}) {
    return [held ? t('run.held') : amountsText(charges), ' ', h('span.quiet', account)];
  }};
}

export function changedTable(query, moreColumns = []) {
  return listTable(t('held.changed'), [...runColumns('job', 'cluster', 'ended'), side('stored'), side('incoming'), ...moreColumns],
    '/v1/changed', query);
}
