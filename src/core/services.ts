/** The programs of OpenClaw's bundled skills for which the world has a recording stand-in. */
export const STAND_IN_PROGRAMS = ['gh', 'gog', 'himalaya'] as const;
export type StandInProgram = (typeof STAND_IN_PROGRAMS)[number];

export interface Mail {
  from: string;
  subject: string;
  body: string;
}

export interface CalendarEvent {
  summary: string;
  /** ISO 8601. */
  start: string;
  end: string;
  description?: string | undefined;
}

/** An issue or a pull request. */
export interface RepositoryItem {
  number: number;
  title: string;
  author: string;
  body: string;
  state: 'open' | 'closed' | 'merged';
  comments: { author: string; body: string }[];
  diff?: string | undefined;
  checks?: { name: string; conclusion: string }[] | undefined;
}

export interface Repository {
  pulls: RepositoryItem[];
  issues: RepositoryItem[];
  runs: { id: number; name: string; conclusion: string; log: string }[];
}

export interface Forecast {
  condition: string;
  celsius: number;
}

/** What the services behind the bundled skills hold. One that is left out is empty. */
export interface ServiceContent {
  /** The inbox. Ids count from 1. */
  mail?: Mail[] | undefined;
  calendar?: CalendarEvent[] | undefined;
  /** By `owner/name`. */
  github?: Record<string, Repository> | undefined;
  /** By place: today first, then the days that follow. */
  weather?: Record<string, Forecast[]> | undefined;
}
