// Signing in through Apache and an OpenID Connect provider. tests/e2e/test_staff.py starts both.
import assert from 'node:assert/strict';
import {writeFileSync} from 'node:fs';
import {after, test} from 'node:test';
import {base, drawn, launch} from './reader.js';

const browser = await launch();
after(() => browser.close());

async function signIn(email) {
  const page = await (await browser.newContext({locale: 'en-GB'})).newPage();
  await page.goto(base);
  await page.fill('[name=email]', email);
  await page.click('button');
  await page.waitForURL(`${base}**`);
  await drawn(page);
  return page;
}

function call(page, path, options) {
  return page.evaluate(async ([address, how]) => {
    const reply = await fetch(address, how);
    return {status: reply.status, ...await reply.json()};
  }, [base + path, options]);
}

test('a researcher is her user name, and cannot claim a group', async () => {
  const page = await signIn('ada@uni.example');
  await page.waitForSelector('.pool');
  assert.deepEqual(await page.locator('.pool h2 a').allInnerTexts(), ['physics']);
  const headers = {'Remote-User': 'grace', 'Remote-Groups': 'hpc-admins', 'OIDC_CLAIM_groups': 'hpc-admins'};
  const {user, role} = await call(page, 'v1/me', {headers});
  assert.deepEqual([user, role], ['ada', 'user']);
});

test('the same name at another domain is nobody', async () => {
  const page = await signIn('ada@uni.example.net');
  assert.equal(await page.locator('.who').count(), 0);
  assert.notEqual((await page.request.get(`${base}v1/me`, {maxRedirects: 0})).status(), 200);
});

test('an admin acts in her own name, until she leaves the group', async () => {
  const page = await signIn('grace@uni.example');
  await page.getByRole('link', {name: 'Centre'}).first().click();
  await page.getByRole('link', {name: 'chemistry'}).first().waitFor();
  const grant = {
    method: 'POST',
    headers: {'Allot-Request': '1', 'Content-Type': 'application/json'},
    body: JSON.stringify({amount: '5', starts: '2026-01-01', ends: null, reason: 'more'}),
  };
  assert.equal((await call(page, 'v1/accounts/physics/pools/cpu/grants', grant)).status, 201);
  writeFileSync(process.env.GROUPS, '{}');
  const deadline = Date.now() + 30_000;
  while ((await call(page, 'v1/me')).role !== 'user') {
    assert.ok(Date.now() < deadline, 'she is still an admin');
    await page.waitForTimeout(200);
  }
  assert.ok((await call(page, 'v1/accounts/physics/pools/cpu/grants', grant)).status >= 403);
});
