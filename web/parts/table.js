// A column is {label, cell(item), kind}, where the kind is "number", "wide" (it wraps) or "extra" (not on a phone).
import {csvAddress, get} from '../lib/api.js';
import {fill, h} from '../lib/dom.js';
import {t} from '../lib/language.js';
import {problemNotice} from './region.js';

function rows(columns, items) {
  return items.map((item) => h('tr', columns.map(({cell, kind}) => h('td', {class: kind}, cell(item)))));
}

export function table(label, columns, items) {
  // It can scroll sideways, so the keyboard must reach it.
  return h('div.table', {role: 'group', 'aria-label': label, tabindex: 0},
    h('table',
      h('thead', h('tr', columns.map((column) => h('th', {scope: 'col', class: column.kind}, column.label)))),
      h('tbody', rows(columns, items))));
}

/** A table that grows by a button. `nextPage` gives {items, hasMore} each time. */
async function growingTable(label, columns, nextPage, whenEmpty) {
  const first = await nextPage();
  if (!first.items.length && !first.hasMore) return whenEmpty;
  const element = table(label, columns, first.items);
  const trouble = h('div');
  const button = h('button', {type: 'button', onclick: grow}, t('table.more'));
  async function grow() {
    if (button.ariaBusy) return;
    button.ariaBusy = 'true';
    try {
      const page = await nextPage();
      element.querySelector('tbody').append(...rows(columns, page.items));
      fill(trouble);
      if (!page.hasMore) {
        element.focus({preventScroll: true});
        button.parentNode.remove();
      }
    } catch (error) {
      fill(trouble, problemNotice(error));
    }
    button.ariaBusy = null;
  }
  return [element, trouble, first.hasMore && h('div.more', button)];
}

/** One of the API's lists, a page at a time. */
export function listTable(label, columns, route, query, whenEmpty) {
  let cursor = null;
  return growingTable(label, columns, async () => {
    let page;
    do {
      page = await get(route, {limit: 25, ...query, cursor});
      cursor = page.next;
    } while (cursor && !page.items.length);
    return {items: page.items, hasMore: Boolean(cursor)};
  }, whenEmpty);
}

/** Items already at hand: the first `count`, and then 100 at a time. */
export function longTable(label, columns, items, count, whenEmpty) {
  let shown = 0;
  return growingTable(label, columns, () => {
    const page = items.slice(shown, shown += shown ? 100 : count);
    return {items: page, hasMore: shown < items.length};
  }, whenEmpty);
}

export function csvLink(label, route, query) {
  return h('a.button.small', {href: csvAddress(route, query), download: `${label}.csv`,
    'aria-label': t('table.csv', {table: label})}, 'CSV');
}
