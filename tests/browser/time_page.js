// time_page.js ADDRESS REPEAT: the milliseconds from asking for a view to its being drawn, with an empty cache.
import {base, launch, signInLink, visit} from './reader.js';

const [address, repeat] = process.argv.slice(2);
const browser = await launch();
const timesMs = [];
for (let turn = 0; turn < Number(repeat); turn++) {
  const signedIn = await browser.newPage();
  await visit(signedIn, signInLink(process.env.ALLOT_TOKEN));
  const page = await browser.newPage({storageState: await signedIn.context().storageState()});
  await signedIn.close();
  await page.addInitScript(() => {
    window.drawnAtMs = new Promise((resolve) => new MutationObserver(() => {
      if (document.querySelector('main:not([aria-busy])')) requestAnimationFrame(() => resolve(performance.now()));
    }).observe(document, {subtree: true, attributeFilter: ['aria-busy']}));
  });
  await page.goto(`${base}#${address}`);
  timesMs.push(await page.evaluate(() => window.drawnAtMs));
  if (await page.locator('[role=alert]').count() || !await page.locator('canvas').count()) {
    throw new Error(`the page is not whole: ${await page.innerText('main')}`);
  }
  await page.close();
}
await browser.close();
console.log(JSON.stringify(timesMs));
