// What the tests of the dashboard share. ALLOT_SCENE has the `tokens` of those who may sign in.
import axe from 'axe-core';
import assert from 'node:assert/strict';
import {after, test} from 'node:test';
import {base, drawn, launch, signInLink, visit} from './reader.js';

export const scene = JSON.parse(process.env.ALLOT_SCENE);
export const PHONE = {viewport: {width: 360, height: 740}};
const browser = await launch();
after(() => browser.close());

/** A test that fails on any script error, breach of the policy, request elsewhere, or failure but `mayFail`. */
export function as(who, title, {mayFail, ...options}, steps) {
  test(title, async () => {
    const context = await browser.newContext({locale: 'en-GB', timezoneId: 'America/Vancouver', ...options});
    context.setDefaultTimeout(20_000);
    const page = await context.newPage();
    const faults = [];
    page.on('pageerror', (error) => faults.push(error.stack));
    page.on('request', (request) => /^(data:|blob:|$)/.test(request.url()) || request.url().startsWith(base) || faults.push(request.url()));
    page.on('console', (message) => mayFail?.test(message.text()) || faults.push(message.text()));
    try {
      await visit(page, who ? signInLink(scene.tokens[who]) : '/');
      await steps(page);
      assert.deepEqual(faults, []);
    } finally {
      await context.close();
    }
  });
}

export async function shows(page, selector, ...parts) {
  const text = (await page.locator(selector).allInnerTexts()).join(' ').replace(/\s+/g, ' ');
  for (const part of parts) assert.ok(text.includes(part), `"${part}" is not in: ${text}`);
}

export async function press(page, role, name) {
  await page.getByRole(role, {name, exact: true}).first().click();
  await drawn(page);
}

export async function submit(page, button, values) {
  for (const [name, value] of Object.entries(values)) await page.fill(`main [name=${name}]`, value);
  await press(page, 'button', button);
}

export async function checkAccessible(page) {
  if (!await page.evaluate(() => 'axe' in window)) await page.evaluate(axe.source);
  const {violations} = await page.evaluate(() => window.axe.run({preload: false, resultTypes: ['violations']}));
  assert.deepEqual(violations.flatMap(({id, nodes}) => nodes.map((node) => `${page.url()} ${id} ${node.html}`)), []);
  const overflow = await page.evaluate(() => document.documentElement.scrollWidth - innerWidth);
  assert.ok(overflow <= 0, `${page.url()} scrolls sideways by ${overflow}`);
}

export async function remaining(page, account) {
  return (await (await page.request.get(`${base}v1/accounts/${account}/pools/cpu`)).json()).remaining;
}
