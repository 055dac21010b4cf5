// The only way in which pages are made. Strings become text nodes, so nothing that a user typed is ever markup.

/** h('a.button', {href, onclick}, 'text', node, [more]). The attributes are optional; null and false are left out. */
export function h(selector, ...content) {
  const [tag, ...classes] = selector.split('.');
  const element = document.createElement(tag);
  const attributes = content[0]?.constructor === Object ? content.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith('on')) element.addEventListener(name.slice(2), value);
    // The content security policy forbids the style attribute, but not this.
    else if (name === 'style') Object.assign(element.style, value);
    else if (isShown(value)) element.setAttribute(name, value === true ? '' : value);
  }
  element.classList.add(...classes);
  return fill(element, content);
}

export function fill(element, ...content) {
  element.replaceChildren(...content.flat(Infinity).filter(isShown));
  return element;
}

function isShown(value) {
  return value !== null && value !== undefined && value !== false;
}
