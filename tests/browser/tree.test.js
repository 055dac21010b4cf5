// A dean, a PI and their members. tests/e2e/test_managers.py starts this.
import assert from 'node:assert/strict';
import {visit} from './reader.js';
import {as, checkAccessible, PHONE, press, shows, submit} from './steps.js';

const RESULT = '.card:has-text("What changes")';

async function confirm(page) {
  await press(page, 'button', 'Confirm');
  await shows(page, '.notice.good', 'Done');
}

as('dean', 'a dean sees the branch, and changes budgets', {mayFail: /403/}, async (page) => {
  await press(page, 'link', 'science');
  await press(page, 'link', 'Sub-projects');
  await page.getByText('Figures by month').first().click();
  await shows(page, 'main', 'lab 66,000 150,000 84,000', '<b>Field work', 'Mar 2026', 'lab 6,000 8,000', 'Share of budget left');
  // Only the lab has a budget: 84,000 of its 150,000 are left.
  assert.deepEqual(await page.locator('td .gauge .free').evaluateAll((all) => all.map(({style}) => parseFloat(style.width))), [56]);
  await checkAccessible(page);
  await press(page, 'link', 'Set budget: lab');
  await submit(page, 'Preview', {amount: '150001', reason: 'more'});
  await shows(page, RESULT, 'This was set above you');
  await submit(page, 'Preview', {amount: '120,000'});
  await shows(page, RESULT, '150,000 → 120,000');
  await confirm(page);
  await visit(page, '/projects/science/branch');
  await press(page, 'link', 'Set budget: field');
  await submit(page, 'Preview', {amount: '90000', reason: 'a limit'});
  await shows(page, RESULT, 'field may use 90,000 cpu');
  await confirm(page);
});

as('pi', 'a PI makes a sub-project, and caps its members', PHONE, async (page) => {
  await press(page, 'link', 'lab');
  await press(page, 'link', 'Members and limits');
  assert.equal(await page.getByRole('link', {name: /^(Suspend|Set budget|Amend)/}).count(), 0);
  await press(page, 'link', 'New sub-project');
  await submit(page, 'Preview', {account: 'lab-bo', members: 'bo, cy', amount: '5000'});
  await shows(page, RESULT, 'lab-bo is a new sub-project of lab', 'may use 5,000 cpu', 'bo and cy');
  await checkAccessible(page);
  await confirm(page);
  await visit(page, '/projects/lab-bo/manage');
  await press(page, 'link', 'Edit');
  await submit(page, 'Preview', {title: 'Thesis'});
  await confirm(page);
  await press(page, 'link', '← Members and limits');
  await press(page, 'link', 'Set a cap');
  await page.selectOption('[name=per]', 'month');
  await submit(page, 'Preview', {user: '*', amount: '100'});
  await confirm(page);
  await press(page, 'link', '← Members and limits');
  await shows(page, 'main', 'Thesis', 'Each member', '100 a month', 'Suspend');
  await checkAccessible(page);
  await visit(page, '/projects/lab/branch');
  await shows(page, 'main', 'lab itself');
  await checkAccessible(page);
});

as('mo', 'a lab that waits is told why', {locale: 'fr-CA'}, async (page) => {
  await shows(page, '.pool', 'L’arrêt vient de arts', 'Les heures sont épuisées', 'Reste dans arts');
  await checkAccessible(page);
  await press(page, 'link', 'music');
  assert.equal(await page.getByRole('link', {name: /Sous-projets|Membres et limites/}).count(), 0);
});
