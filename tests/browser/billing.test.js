// From a price to a printed invoice. tests/e2e/test_billing.py starts this.
import assert from 'node:assert/strict';
import {readFile} from 'node:fs/promises';
import {visit} from './reader.js';
import {as, checkAccessible, PHONE, press, shows, submit} from './steps.js';

const RESULT = '.card:has-text("What changes")';

async function confirm(page) {
  await press(page, 'button', 'Confirm');
  await shows(page, '.notice.good', 'Done');
}

as('admin', 'an admin sets a price and terms, and closes a month', {}, async (page) => {
  await press(page, 'link', 'Billing');
  await press(page, 'link', 'Set a price');
  await submit(page, 'Preview', {list: 'industry', resource: 'cpu', price: '0.0125', from: '2026-01-01', reason: 'rates'});
  await shows(page, RESULT, 'cpu costs €0.0125 from 1 Jan 2026');
  await confirm(page);
  await visit(page, '/centre/terms?account=acme');
  await page.selectOption('[name=price_list]', 'industry');
  await page.selectOption('[name=invoice_language]', 'fr');
  await submit(page, 'Preview', {billed_from: '2026-01-01', billing_code: '<b>PO-1', monthly_limit: '5,000'});
  await confirm(page);
  await visit(page, '/centre');
  assert.match(await page.locator('tr:has-text("acme")').first().innerText(), /^\s*acme\s+cpu\s+Pay per use\D*$/);
  await visit(page, '/centre/billing/2026-01');
  await shows(page, 'main', '€1,250.00', 'would issue 1 invoice', '<b>PO-1');
  await checkAccessible(page);
  await press(page, 'link', 'Close the month');
  await submit(page, 'Preview', {reason: 'monthly'});
  await confirm(page);
  await press(page, 'link', 'Journal');
  await shows(page, 'main', 'Closed January 2026: 1 invoice for €1,250.00', 'Monthly limit: 5,000', 'cpu costs €0.0125');
  await visit(page, '/centre/billing/2026-01');
  const [download] = await Promise.all([page.waitForEvent('download'), page.getByText('Sheet for finance').click()]);
  assert.match(await readFile(await download.path(), 'utf8'), /"<b>PO-1","?2026-01"?,"acme",1,1,"EUR",1250\.00/);
});

as('ada', 'a customer follows an invoice, in its own language, down to a job', PHONE, async (page) => {
  await visit(page, '/projects/acme');
  await shows(page, '.pool', 'Billable this month', 'Pay per use');
  await press(page, 'link', 'Billing');
  await shows(page, 'main', 'of a limit of €5,000.00', '€0.0125', 'Not invoiced yet', '1 Feb 2026');
  await checkAccessible(page);
  await press(page, 'link', 'Invoice 1');
  await shows(page, '.invoice[lang=fr]', 'Facture nº 1', 'The HPC centre', 'janvier 2026', '1 250,00 €');
  await shows(page, '.heading', 'Print');
  await checkAccessible(page);
  await page.emulateMedia({media: 'print'});
  assert.equal(await page.innerText('body'), await page.innerText('.invoice'));
  await page.emulateMedia({media: 'screen'});
  await page.click('.invoice a');
  await page.waitForSelector('text=january-job');
  await shows(page, '.card:has(h2:text-is("By day"))', '15 Jan 2026 100,100.00 100,000.00');
  await checkAccessible(page);
});
