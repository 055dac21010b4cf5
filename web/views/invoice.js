// One invoice, to read or to print.
import {path} from '../lib/address.js';
import {get} from '../lib/api.js';
import {fill, h} from '../lib/dom.js';
import * as format from '../lib/format.js';
import {inLanguage, language, t} from '../lib/language.js';
import {invoiceTitle, linesTable} from '../parts/invoice.js';
import {facts, figure, heading} from '../parts/layout.js';
import {projectLink} from '../parts/pool.js';
import {region} from '../parts/region.js';

function sheet(invoice) {
  return h('article.card.invoice', {lang: language.code},
    h('h2', invoiceTitle(invoice)),
    facts('parties', [
      [t('invoice.sender'), invoice.sender],
      [t('invoice.customer'), h('bdi', invoice.title ?? invoice.account), invoice.title && invoice.account],
      [t('column.billing_code'), invoice.billing_code && h('bdi', invoice.billing_code)],
      [t('column.month'), format.month(invoice.month)],
      [t('invoice.issued_on'), format.day(invoice.issued_on, {dateStyle: 'long'})],
    ]),
    linesTable(invoice),
    h('div.number', h('p.label', t('column.total')), figure(format.money(invoice.total, invoice.currency), null, 'minor')),
    h('p.note', t('invoice.note')));
}

export function invoiceView(context, number) {
  const back = h('span');
  const beside = h('button', {type: 'button', onclick: () => print()}, t('invoice.print'));
  return [
    h('div.screen-only', heading(`${t('project.billing')} · ${t('grant.number', {id: number})}`, {above: back, beside})),
    region(async () => {
      const invoice = await get(path`/v1/invoices/${number}`);
      fill(back, h('a', {href: projectLink(invoice.account, {}, 'billing')}, '← ', invoice.account));
      return inLanguage(invoice.language, () => sheet(invoice));
    }),
  ];
}
