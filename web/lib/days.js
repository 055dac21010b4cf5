// The ledger's days are YYYY-MM-DD, in no time zone: the browser's own never shifts them.

const DAY_MS = 86_400_000;

export function dayNumber(day) {
  return Date.parse(day) / DAY_MS;
}

export function dayOf(number) {
  return new Date(number * DAY_MS).toISOString().slice(0, 10);
}

export function addDays(day, count) {
  return dayOf(dayNumber(day) + count);
}

export function daysBetween(from, to) {
  return dayNumber(to) - dayNumber(from);
}

/** The first day of the month `count` months after that of `day`. */
export function monthStart(day, count = 0) {
  const date = new Date(day);
  return dayOf(Date.UTC(date.getUTCFullYear(), date.getUTCMonth() + count) / DAY_MS);
}

export function weekStart(day) {
  return addDays(day, -((new Date(day).getUTCDay() + 6) % 7));
}

export function isDay(text) {
  return /^\d{4}-\d\d-\d\d$/.test(text) && !Number.isNaN(dayNumber(text));
}
