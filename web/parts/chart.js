// Chart.js, in the page's colours. It is fetched only for a view that has a chart.
import {Problem} from '../lib/api.js';
import {h} from '../lib/dom.js';
import * as format from '../lib/format.js';
import {language} from '../lib/language.js';

function commonOptions(colour) {
  return {
    animation: false,
    maintainAspectRatio: false,
    locale: language.locale,
    interaction: {mode: 'nearest', axis: 'x', intersect: false},
    plugins: {
      legend: {display: false},
      tooltip: {backgroundColor: colour('ink'), titleColor: colour('surface'), bodyColor: colour('surface'),
        padding: 10, displayColors: false},
    },
    scales: {
      x: {grid: {display: false, borderColor: colour('line')}, ticks: {maxRotation: 0, autoSkipPadding: 24}},
      y: {beginAtZero: true, grid: {color: colour('line'), drawBorder: false, drawTicks: false},
        ticks: {maxTicksLimit: 6, padding: 8, callback: format.compact}},
    },
  };
}

// A canvas does not follow the style sheet, so it is drawn again for another colour scheme and for paper.
class ChartElement extends HTMLElement {
  #chart;
  #media = [matchMedia('(prefers-color-scheme: dark)'), matchMedia('print')];

  #draw = () => {
    const {Chart} = globalThis;
    const style = getComputedStyle(this);
    const colour = (name) => style.getPropertyValue(`--${name}`).trim();
    Chart.defaults.font.family = style.fontFamily;
    Chart.defaults.color = colour('quiet');
    const own = this.describe(colour);
    this.#chart?.destroy();
    this.#chart = new Chart(this.firstChild, {...own, options: Chart.helpers.merge(commonOptions(colour), own.options)});
  };

  connectedCallback() {
    this.#draw();
    for (const media of this.#media) media.addEventListener('change', this.#draw);
  }

  disconnectedCallback() {
    this.#chart.destroy();
    for (const media of this.#media) media.removeEventListener('change', this.#draw);
  }
}
customElements.define('allot-chart', ChartElement);

/** `summary` replaces the picture in a screen reader. `describe(colour)` gives Chart.js's configuration. */
export async function chart(summary, describe) {
  await import('../chart.min.js').catch(() => Promise.reject(new Problem(0)));
  return Object.assign(h('allot-chart', h('canvas', {role: 'img', 'aria-label': summary})), {describe});
}

/** [[kind of swatch, label]] */
export function legend(entries) {
  return h('ul.legend', entries.filter(Boolean).map(([kind, label]) => h('li', h(`span.swatch.${kind}`), label)));
}
