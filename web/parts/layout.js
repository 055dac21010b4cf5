import {here} from '../lib/address.js';
import {h} from '../lib/dom.js';

export function heading(title, {above, below, beside} = {}) {
  return h('div.heading',
    h('div', above && h('p.above', above), h('h1', {tabindex: -1}, title), below && h('p.quiet', below)),
    beside);
}

export function card(title, {note, tools}, ...content) {
  return h('section.card',
    h('div.card-head', h('div', h('h2', title), note && h('p.quiet', note)), tools && h('div.tools', tools)),
    content);
}

/** Links of which one is current: [{label, href, isCurrent}]. By default that is the one to this view. */
export function links(kind, label, items) {
  return h(`nav.${kind}`, {'aria-label': label}, items.filter(Boolean).map(({label: text, href, isCurrent}) =>
    h('a', {href, 'data-focus': `${label} ${text}`,
      'aria-current': (isCurrent ?? href.split('?')[0] === `#${here().path}`) && 'page'}, text)));
}

/** Labelled values: [label, value, note]. One with no value is left out. */
export function facts(kind, items) {
  return h(`dl.${kind}`, items.filter((item) => item && (item[1] ?? '') !== '').map(([label, value, note]) =>
    h('div', h('dt', label), h('dd', value, note && h('span.note', note)))));
}

/** A number in large type, with its unit or what it is a part of. */
export function figure(value, after, kind) {
  return h('p.figure', {class: kind}, value, after && [' ', h('span.quiet', after)]);
}

/** The API's own words, which are not translated. */
export function english(text) {
  return h('span', {lang: 'en'}, text);
}

/** `tone` is good, warn, bad or plain. */
export function badge(tone, text) {
  return h(`span.badge.${tone}`, text);
}

export function notice(tone, title, ...lines) {
  return h(`div.notice.${tone}`, h('div', h('p.notice-title', title), lines.filter(Boolean).map((line) => h('p', line))));
}

export function width(share) {
  return `${Math.min(Math.max(share || 0, 0), 1) * 100}%`;
}

/** Only a picture: its number stands beside it. */
export function bar(share) {
  return h('span.bar', h('span', {style: {width: width(share)}}));
}
