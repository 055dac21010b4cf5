import {link} from '../lib/address.js';
import {h} from '../lib/dom.js';
import {t} from '../lib/language.js';
import {heading} from '../parts/layout.js';

export function signInView(linkNotice) {
  return h('div.card.welcome',
    heading(t('sign_in.title')),
    linkNotice,
    h('p', t('sign_in.how')),
    h('pre', 'allot login'),
    h('p.quiet', t('sign_in.note')));
}

export function missingView() {
  return h('div.card.welcome', heading(t('missing.title')), h('p', h('a', {href: link('/')}, t('missing.back'))));
}
