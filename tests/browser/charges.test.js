// The forms for other usage. tests/e2e/test_charges.py starts this.
import {as, checkAccessible, PHONE, press, shows, submit} from './steps.js';

const RESULT = '.card:has-text("What changes")';

async function confirm(page) {
  await press(page, 'button', 'Confirm');
  await shows(page, '.notice.good', 'Done');
}

as('admin', 'a charge is entered, and a sheet corrects it', PHONE, async (page) => {
  await press(page, 'link', 'Make a change');
  await press(page, 'link', 'Other usage');
  await submit(page, 'Preview', {account: '<b>lab', resource: 'storage', amount: '31', from: '2026-03-01', to: '2026-03-31',
    reference: 'disk', reason: 'meter'});
  await shows(page, RESULT, '<b>lab is charged 31 storage, from');
  await checkAccessible(page);
  await confirm(page);

  await press(page, 'link', 'Load usage');
  await page.setInputFiles('[name=sheet]', {name: 'disk.csv', mimeType: 'text/csv',
    buffer: Buffer.from('account,resource,amount,from,to,reference,note\n<b>lab,storage,62,2026-03-01,2026-03-31,disk,x\n')});
  await submit(page, 'Preview', {reason: 'corrected'});
  await shows(page, RESULT, '0 new, 1 amended', '31 → 62 storage', 'note');
  await checkAccessible(page);
  await confirm(page);
  await press(page, 'link', 'Journal');
  await shows(page, 'main', 'Import of other usage', 'Charged <b>lab 62 storage for other usage from');
});
