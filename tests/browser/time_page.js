// time_page.js REPEAT ADDRESS...: for each view, the milliseconds from asking for it to its being drawn with an
// empty cache, and what it then shows.
import {base, launch, signInLink, visit} from './reader.js';

const [repeat, ...addresses] = process.argv.slice(2);
const browser = await launch();
const signedIn = await browser.newPage();
await visit(signedIn, signInLink(process.env.ALLOT_TOKEN));
const storageState = await signedIn.context().storageState();
await signedIn.close();

async function load(address) {
  const page = await browser.newPage({storageState});
  await page.addInitScript(() => {
    window.drawnAtMs = new Promise((resolve) => new MutationObserver(() => {
      if (document.querySelector('main:not([aria-busy]) h1')) requestAnimationFrame(() => resolve(performance.now()));
    }).observe(document, {subtree: true, attributeFilter: ['aria-busy']}));
  });
  await page.goto(`${base}#${address}`);
  const ms = await page.evaluate(() => window.drawnAtMs);
  const text = await page.innerText('main');
  if (await page.locator('main [role=alert]').count()) throw new Error(`${address} is not whole: ${text}`);
  const charts = await page.locator('canvas').count();
  await page.close();
  return {ms, text, charts};
}

const views = {};
for (const address of addresses) {
  views[address] = [];
  for (let turn = 0; turn < Number(repeat); turn++) views[address].push(await load(address));
}
await browser.close();
console.log(JSON.stringify(views));
