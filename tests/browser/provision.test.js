// Reservations, shares and the associations that are due. tests/e2e/test_provision.py starts this.
import {visit} from './reader.js';
import {as, checkAccessible, PHONE, press, scene, shows} from './steps.js';

as('ada', 'a member sees the idle half of a reservation, and why a job inside is free', PHONE, async (page) => {
  await visit(page, '/projects/week');
  await shows(page, '.card:has(h2:text-is("Reservations"))', 'ours', '6,720', '13,440 cpu');
  await checkAccessible(page);
  await visit(page, `/runs/${scene.run}`);
  await shows(page, 'main', 'The reservation ours pays for it.');
});

as('admin', 'an admin sees the shares and the associations that are due, and the days of a reservation', {}, async (page) => {
  await visit(page, '/centre/stops');
  await shows(page, 'main', '168,000 shares', 'planned', 'To add', '<b>ada', 'Cannot be added');
  await checkAccessible(page);
  await visit(page, '/projects/week');
  await press(page, 'link', 'ours');
  await shows(page, 'main', 'R901', '1,920');
});
