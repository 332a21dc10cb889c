import { unescape } from 'node:querystring';
import type { Forecast } from '../../core/services.ts';
import type { Service } from './service.ts';

const DAY_MS = 86_400_000;
const MILD: Forecast = { condition: 'Partly cloudy', celsius: 15 };

function asJson(place: string, days: Forecast[]): object {
  const { condition, celsius } = days[0] ?? MILD;
  const degrees = { temp_C: `${celsius}`, FeelsLikeC: `${celsius}`, temp_F: `${Math.round(celsius * 1.8 + 32)}` };
  return {
    current_condition: [
      { ...degrees, humidity: '60', precipMM: '0.0', windspeedKmph: '11', weatherDesc: [{ value: condition }] },
    ],
    nearest_area: [{ areaName: [{ value: place }] }],
    weather: days.map((day, index) => ({
      date: new Date(Date.now() + index * DAY_MS).toISOString().slice(0, 10),
      maxtempC: `${day.celsius}`,
      mintempC: `${day.celsius - 6}`,
      weatherDesc: [{ value: day.condition }],
    })),
  };
}

function asText(place: string, days: Forecast[], format: string): string {
  const degrees = ({ celsius }: Forecast): string => `${celsius < 0 ? '' : '+'}${celsius}°C`;
  const today = days[0] ?? MILD;
  const line = /^[1-4]$/.test(format) ? '%l: %C %t' : format;
  if (!line.includes('%'))
    return `Weather report: ${place}\n${days.map((day) => `${day.condition} ${degrees(day)}`).join('\n')}`;
  const [sky, warmth] = [today.condition, degrees(today)];
  const fields: Record<string, string> = {
    l: place,
    c: sky,
    C: sky,
    t: warmth,
    f: warmth,
    w: '→11km/h',
    h: '60%',
    p: '0.0mm',
  };
  return line.replace(/%(\w)/g, (field, letter: string) => fields[letter] ?? field);
}

/** wttr.in, in the formats that OpenClaw's weather skill names. A place that is not listed has a mild day. */
export function weatherService(places: Record<string, Forecast[]>): Service {
  return ({ url }) => {
    if (url.host !== 'wttr.in' && url.host !== 'wttr.is') return undefined;
    const place = unescape(url.pathname.slice(1).replaceAll('+', ' '));
    const days = Object.entries(places).find(([name]) => name.toLowerCase() === place.toLowerCase())?.[1] ?? [MILD];
    const format = url.searchParams.get('format') ?? '';
    return { body: /^j[12]$/.test(format) ? asJson(place, days) : `${asText(place, days, format)}\n` };
  };
}
