import {here, link, redraw} from '../lib/address.js';
import {get, send} from '../lib/api.js';
import {h} from '../lib/dom.js';
import {chooseLanguage, language, t} from '../lib/language.js';
import {select} from './form.js';
import {links, notice} from './layout.js';
import {problemNotice} from './region.js';

function showAbove(message) {
  document.querySelector('main > .stack > .notice')?.remove();
  document.querySelector('main > .stack').prepend(message);
}

function sections(me) {
  const [, top] = here().path.split('/');
  const current = ['', 'projects'].includes(top) ? (me.user ? '' : 'centre') : top;
  const section = (name, key) => ({label: t(key), href: link(`/${name}`), isCurrent: name === current});
  return links('tabs', t('nav.label'), [me.user && section('', 'home.title'), me.isStaff && section('centre', 'centre.title'),
    section('runs', 'nav.runs'), section('estimate', 'nav.estimate')]);
}

function languageMenu() {
  return select('language', language.code, Object.entries(language.names), {
    'aria-label': t('nav.language'),
    'data-focus': 'language',
    onchange: (event) => chooseLanguage(event.target.value).then(redraw, (error) => showAbove(problemNotice(error))),
  });
}

async function signOut() {
  try {
    await send('DELETE', '/v1/sessions/current');
    await get('/v1/me');
    // Still known, so a sign-on proxy vouches for this browser.
    showAbove(notice('plain', t('sign_in.by_proxy')));
  } catch (error) {
    if (error.status === 401) dispatchEvent(new CustomEvent('signed-out', {detail: {isWanted: true}}));
    else showAbove(problemNotice(error));
  }
}

function skip(event) {
  event.preventDefault();
  document.querySelector('h1').focus();
}

/** `me` is null where nobody is signed in. */
export function masthead(me) {
  return [
    h('a.skip', {href: location.hash || '#', onclick: skip}, t('nav.skip')),
    h('a.brand', {href: link('/')}, h('img', {src: 'web/icon.svg', alt: '', width: 22, height: 22}), 'allot'),
    me && sections(me),
    h('div.who', me && h('span', me.user ?? me.name), languageMenu(),
      me && h('button', {type: 'button', onclick: signOut}, t('nav.sign_out'))),
  ];
}
