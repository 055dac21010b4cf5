// A language is one file in languages/. What it leaves out is shown in English.
import {get} from './api.js';

const FALLBACK = 'en';

/** `names` has each language's own name by its code; `locale` adds the browser's region, for numbers and dates. */
export const language = {code: FALLBACK, locale: FALLBACK, names: {}};
let messages = {};

function baseOf(tag) {
  return tag.split('-')[0];
}

// A browser may be set to refuse storage, and the choice then lasts as long as the page.
function withStorage(action) {
  try {
    return action(localStorage);
  } catch {
    return null;
  }
}

async function fetchMessages(code) {
  const files = [...new Set([FALLBACK, code])].map((name) => get(`/web/languages/${name}.json`));
  return Object.assign({}, ...await Promise.all(files));
}

function use(code, itsMessages) {
  messages = itsMessages;
  language.code = code;
  language.locale = navigator.languages.find((tag) => baseOf(tag) === code && /^\w+(-\w+)?$/.test(tag)) ?? code;
}

async function load(code) {
  use(code, await fetchMessages(code));
  document.documentElement.lang = code;
}

/** What `make` gives with another language in use. It must not be async. */
export async function inLanguage(code, make) {
  if (code === language.code || !Object.hasOwn(language.names, code)) return make();
  const other = await fetchMessages(code);
  const readers = [language.code, messages];
  use(code, other);
  try {
    return make();
  } finally {
    use(...readers);
  }
}

export async function loadLanguage() {
  language.names = await get('/web/languages.json');
  const wanted = [withStorage((storage) => storage.getItem('allot-language')), ...navigator.languages.map(baseOf)];
  await load(wanted.find((code) => Object.hasOwn(language.names, code)) ?? FALLBACK);
}

export async function chooseLanguage(code) {
  await load(code);
  withStorage((storage) => storage.setItem('allot-language', code));
}

/** The message with its {names} filled in. One with plural forms chooses by `count`. */
export function t(key, values = {}) {
  let message = messages[key];
  if (typeof message === 'object') {
    message = message[new Intl.PluralRules(language.locale).select(values.count)] ?? message.other;
  }
  return message.replace(/\{(\w+)\}/g, (_, name) => {
    const value = values[name];
    return typeof value === 'number' ? value.toLocaleString(language.locale) : value;
  });
}

/** The name of one of the API's codes, such as a state, or else `otherwise`. */
export function term(family, code, otherwise = code.replaceAll('_', ' ')) {
  return Object.hasOwn(messages, `${family}.${code}`) ? t(`${family}.${code}`) : otherwise;
}
