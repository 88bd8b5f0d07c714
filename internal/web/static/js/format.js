// Numbers and times as text. A value that a message leaves out is a dash.

export const NONE = "—";
export const DAY = 86_400;

// The space is one at which no line breaks.
const inSeconds = (number) => `${number}\u00a0s`;

const orNone = (format) => (value) => (Number.isFinite(value) ? format(value) : NONE);

export const tenths = orNone((value) => value.toFixed(value < 100 ? 1 : 0));
export const hundredths = orNone((value) => value.toFixed(2));
export const seconds = orNone((value) => inSeconds(tenths(value)));
export const digits = (wanted) => orNone((value) => String(Number(value.toPrecision(wanted))).replace("-", "−"));
export const fineSeconds = orNone((value) => inSeconds(digits(value < 1 ? 2 : 3)(value)));
export const count = orNone((value) => value.toLocaleString("en"));
export const signed = orNone((value) => (value < 0 ? "−" : "+") + Math.abs(value).toFixed(3));

/** Never rounds a chance to impossible or certain. */
export const percentDigits = orNone((p) => {
  if (p < 0.001) return "<0.1";
  if (p > 0.99) return ">99";
  return (100 * p).toFixed(p < 0.0995 ? 1 : 0);
});
export const percent = orNone((p) => `${percentDigits(p)}%`);

const iso = (epoch) => new Date(1000 * epoch).toISOString();
export const timeOfDay = orNone((epoch) => iso(epoch).slice(11, 19));
export const date = orNone((epoch) => iso(epoch).slice(0, 10));
export const dateAndTime = orNone((epoch) => `${date(epoch)} ${iso(epoch).slice(11, 16)}`);
export const dateAndSecond = orNone((epoch) => `${date(epoch)} ${timeOfDay(epoch)}`);

/** A rig that counts seconds from a zero of its own has its times dated from 1970. */
export const isOwnClock = (epoch) => epoch < 3650 * DAY;
export const rigTime = orNone((epoch) => (isOwnClock(epoch) ? inSeconds(epoch.toFixed(2)) : `${date(epoch)} ${iso(epoch).slice(11, 22)}`));

/** For a list of facts, which leaves out what is undefined. */
export const ifKnown = (format, value) => (value === undefined ? undefined : format(value));
export const ifAny = (value) => (value > 0 ? count(value) : undefined);

export const plural = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;

export const duration = orNone((length) => {
  if (length < 100) return inSeconds(Math.max(0, Math.round(length)));
  if (length < 6000) return `${Math.round(length / 60)} min`;
  if (length < 2 * DAY) return `${Math.round(length / 3600)} h`;
  return length < 730 * DAY ? `${Math.round(length / DAY)} days` : `${Math.floor(length / (365.25 * DAY))} years`;
});

/** Seconds since 1970, or NaN. */
export const epochOf = (rfc3339) => Date.parse(rfc3339) / 1000;

export const interval = (p) => `${tenths(p.ttf_low_s)} to ${seconds(p.ttf_high_s)}`;
export const question = (p) => `M${p.magnitude}+ within ${plural(p.horizon_days, "day")}`;
export const inWords = (status) => String(status).replaceAll("_", " ");
export const asSentence = (text) => text && text[0].toUpperCase() + text.slice(1) + (/[.!?]$/.test(text) ? "" : ".");
