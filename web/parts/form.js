import {go, linkWith} from '../lib/address.js';
import {h} from '../lib/dom.js';
import * as format from '../lib/format.js';
import {language, t} from '../lib/language.js';
import {thisDraft} from '../lib/memory.js';

// Those of this view's fields.
const labels = new Map();
addEventListener('hashchange', () => labels.clear());

/** The server's messages name a field as the API does. Name the control so too, or give it that name as `data-api`. */
export function field(label, control, hint) {
  control.dataset.focus = control.name;
  labels.set(control.dataset.api ?? control.name, label);
  return h('label.field', h('span.label', label), control, hint && h('span.note', hint));
}

/** A message of the server's, with fields' labels for their names in the API. What it quotes stays as it is. */
export function withLabels(message) {
  return message.replace(/"[^"]*"|(?:\w+\.)?(\w+)(?:\[\d+])?/g, (text, name, offset) => {
    // A name such as "amount" is also a plain word, except as the subject.
    const isName = /[_.[]/.test(text) || (offset === 0 && /^(:| is | must )/.test(message.slice(text.length)));
    return isName && labels.has(name) ? `“${labels.get(name)}”` : text;
  });
}

// The browser takes a space for a value, even in a required field.
function faultOf({value, inputMode}) {
  if (!value) return '';
  if (!value.trim()) return t('form.blank');
  return inputMode === 'decimal' && !format.parseNumber(value) ? t('form.number', {example: format.exact(1500.5)}) : '';
}

export function input(name, value, attributes = {}) {
  const element = h('input', {name, value, autocomplete: 'off', spellcheck: 'false', ...attributes});
  element.addEventListener('input', () => element.setCustomValidity(faultOf(element)));
  return element;
}

export function dayInput(name, value, attributes = {}) {
  return input(name, value, {type: 'date', min: '1970-01-01', max: '2199-12-31', ...attributes});
}

/** It takes numbers as the reader's language writes them. `value` is the API's decimal text. */
export function numberInput(name, value, attributes = {}) {
  return input(name, /^[\d.]+$/.test(value) ? format.exact(value) : '', {inputmode: 'decimal', ...attributes});
}

/** Options are names, or [value, label]. */
export function select(name, chosen, options, attributes = {}) {
  return h('select', {name, ...attributes}, options.map((option) => {
    const [value, label] = Array.isArray(option) ? option : [option, option];
    return h('option', {value, selected: value === chosen}, label);
  }));
}

/** Only an optional field that is empty is left out. Anything else goes to the server, which refuses a blank. */
function valueOf({type, value, checked, files, inputMode, required}) {
  if (type === 'checkbox') return checked || undefined;
  if (type === 'file') return files[0];
  if (!value && !required) return undefined;
  return (inputMode === 'decimal' ? format.parseNumber(value) : value.trim()) || value;
}

export function valuesOf(element) {
  return Object.fromEntries([...element.elements].filter(({name}) => name).map((control) => [control.name, valueOf(control)]));
}

// A number is kept as a number, because "1,500" means another one in French.
function draftOf({value, checked, files, inputMode}) {
  return {value, checked, files, number: inputMode === 'decimal' && format.parseNumber(value), locale: language.locale};
}

function restore(control, {value, checked, files, number, locale}) {
  if (control.type === 'checkbox') control.checked = checked;
  else if (control.type === 'file') control.files = files;
  else if (control.options) control.value = [...control.options].some((option) => option.value === value) ? value : control.value;
  else {
    control.value = number && locale !== language.locale ? format.exact(number) : value;
    control.setCustomValidity(faultOf(control));
  }
}

/** It comes back with what was typed in it at this address, until it is reset or its values go into the address. */
export function form(kind, onSubmit, ...content) {
  const element = h(`form.${kind}`, {
    oninput: ({target}) => thisDraft().set(target.name, draftOf(target)),
    onreset: () => thisDraft().clear(),
    onsubmit(event) {
      event.preventDefault();
      onSubmit(valuesOf(element));
    },
  }, content);
  for (const control of element.elements) {
    if (thisDraft().has(control.name)) restore(control, thisDraft().get(control.name));
  }
  return element;
}

/** A form whose values go into the address, so that its result can be linked to. */
export function queryForm(kind, action, ...fields) {
  return form(kind, (values) => go(linkWith(values)), fields,
    h('button', {'data-focus': action, class: kind === 'fields' && 'primary'}, action));
}

/** Gives a field names to choose from, though it takes any other too. */
export function suggesting(label, names) {
  const id = `${label.control.name}-names`;
  label.control.setAttribute('list', id);
  return [label, h('datalist', {id}, names.map((value) => h('option', {value})))];
}
