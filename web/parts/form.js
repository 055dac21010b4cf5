import {go, linkWith} from '../lib/address.js';
import {h} from '../lib/dom.js';
import * as format from '../lib/format.js';
import {t} from '../lib/language.js';

export function field(label, control, hint) {
  control.dataset.focus = control.name;
  return h('label.field', h('span.label', label), control, hint && h('span.note', hint));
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
function valueOf({value, inputMode, required}) {
  if (!value && !required) return undefined;
  return (inputMode === 'decimal' ? format.parseNumber(value) : value.trim()) || value;
}

function valuesOf(element) {
  return Object.fromEntries([...element.elements].filter(({name}) => name).map((control) => [control.name, valueOf(control)]));
}

export function form(kind, onSubmit, ...content) {
  return h(`form.${kind}`, {onsubmit(event) {
    event.preventDefault();
    onSubmit(valuesOf(event.target));
  }}, content);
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
