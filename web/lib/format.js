// Numbers and dates in the reader's language. Amounts stay decimal text, which Intl rounds exactly.
import {language} from './language.js';

const formats = new Map();

// Making a format takes far longer than using it.
function cached(Format, options) {
  const key = JSON.stringify([language.locale, Format.name, options]);
  if (!formats.has(key)) formats.set(key, new Format(language.locale, options));
  return formats.get(key);
}

function number(value, options) {
  return cached(Intl.NumberFormat, options).format(value).replace(/^-/, '−');
}

/** As many digits as a reader wants at a glance, and never 0 for something. */
export function amount(value) {
  const size = Math.abs(value);
  if (size < 1) return number(value, {maximumSignificantDigits: 2});
  return number(value, {maximumFractionDigits: size < 10 ? 2 : size < 1000 ? 1 : 0});
}

export function exact(value) {
  return number(value, {maximumFractionDigits: 6});
}

/** For columns whose points line up. */
export function fixed(value) {
  return number(value, {minimumFractionDigits: 2, maximumFractionDigits: 2});
}

/** With every decimal that the API gave, since a price may have more than its currency. */
export function money(value, currency) {
  const style = {style: 'currency', currency};
  const usual = cached(Intl.NumberFormat, style).resolvedOptions().minimumFractionDigits;
  const decimals = Math.max(value.split('.')[1]?.length ?? 0, usual);
  return number(value, {...style, minimumFractionDigits: decimals, maximumFractionDigits: decimals});
}

export function compact(value) {
  return number(value, {notation: 'compact', maximumSignificantDigits: 3});
}

export function percent(share) {
  return number(share, {style: 'percent', maximumFractionDigits: share < 0.01 || (share > 0.99 && share < 1) ? 1 : 0});
}

export function duration(seconds) {
  const parts = [['hour', Math.floor(seconds / 3600)], ['minute', Math.floor(seconds / 60) % 60], ['second', seconds % 60]];
  return parts.filter(([unit, count]) => count || (!seconds && unit === 'second'))
    .map(([unit, count]) => number(count, {style: 'unit', unit, unitDisplay: 'narrow'})).join(' ');
}

export function day(text, options = {dateStyle: 'medium'}) {
  return cached(Intl.DateTimeFormat, {...options, timeZone: 'UTC'}).format(new Date(text));
}

/** Of YYYY-MM. */
export function month(text) {
  return day(`${text}-01`, {month: 'long', year: 'numeric'});
}

/** In the browser's time zone. */
export function instant(text) {
  return cached(Intl.DateTimeFormat, {dateStyle: 'medium', timeStyle: 'short'}).format(new Date(text));
}

export function inDays(count) {
  const [value, unit] = Math.abs(count) > 75 ? [Math.round(count / 30.44), 'month'] : [count, 'day'];
  return cached(Intl.RelativeTimeFormat, {numeric: 'auto'}).format(value, unit);
}

/** What was typed, such as "1 500,5" in French, as the API's decimal text. Null where it is unclear. */
export function parseNumber(typed) {
  const text = typed.trim().replace(/(?<=\d)[\s'](?=\d{3}(\D|$))/g, '');
  if (exact(0.5).includes(',')) {
    const mayBeThousands = /^[1-9]\d{0,2}\.\d{3}$/.test(text);
    return /^\d+([.,]\d+)?$/.test(text) && !mayBeThousands ? text.replace(',', '.') : null;
  }
  return /^(\d+|[1-9]\d{0,2}(,\d{3})+)(\.\d+)?$/.test(text) ? text.replaceAll(',', '') : null;
}
