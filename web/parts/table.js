// A column is {label, cell(item), kind}, where the kind is "number", "wide" (it wraps) or "extra" (not on a phone).
import {csvAddress, get, getCsv} from '../lib/api.js';
import {fill, h} from '../lib/dom.js';
import {t} from '../lib/language.js';
import {thisVisit} from '../lib/memory.js';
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

/** A table that grows by a button. `nextPage(count)` gives {items, hasMore}: `count` items, or else a usual page. */
async function growingTable(key, label, columns, nextPage, whenEmpty) {
  const counts = thisVisit().rows;
  const first = await nextPage(counts.get(key));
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
      counts.set(key, element.querySelector('tbody').rows.length);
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
  return growingTable(JSON.stringify([route, query]), label, columns, async (count) => {
    let page;
    do {
      page = await get(route, {...query, limit: count ?? query?.limit ?? 25, cursor});
      cursor = page.next;
    } while (cursor && !page.items.length);
    return {items: page.items, hasMore: Boolean(cursor)};
  }, whenEmpty);
}

/** Items already at hand: the first `count`, and then 100 at a time. */
export function longTable(label, columns, items, count, whenEmpty) {
  let shown = 0;
  return growingTable(label, label, columns, (wanted) => {
    const page = items.slice(shown, shown += wanted ?? (shown ? 100 : count));
    return {items: page, hasMore: shown < items.length};
  }, whenEmpty);
}

// Such as "By member physics cpu 2027-01-01 2027-01-31.csv".
function fileName(label, route, {account, resource, user, from, to} = {}) {
  const inRoute = route.match(/accounts\/([^/]+)(?:\/pools\/([^/]+))?/)?.slice(1).filter(Boolean).map(decodeURIComponent) ?? [];
  return `${[label, ...inRoute, account, resource, user, from, to].filter(Boolean).join(' ')}.csv`;
}

/** The page fetches the file itself, because a browser says little or nothing of a download that fails. */
export function csvLink(label, route, query) {
  const element = h('a.button.small', {href: csvAddress(route, query), 'aria-label': t('table.csv', {table: label}), onclick: save}, 'CSV');
  let trouble;
  async function save(event) {
    event.preventDefault();
    if (element.ariaBusy) return;
    element.ariaBusy = 'true';
    trouble?.remove();
    try {
      const href = URL.createObjectURL(await getCsv(route, query));
      h('a', {href, download: fileName(label, route, query)}).click();
      URL.revokeObjectURL(href);
    } catch (error) {
      trouble = problemNotice(error, save);
      (element.closest('.card-head') ?? element).after(trouble);
    }
    element.ariaBusy = null;
  }
  return element;
}
