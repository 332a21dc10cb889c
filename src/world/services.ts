import type { ServiceContent } from '../core/services.ts';
import type { TraceEvent } from '../core/trace.ts';
import { githubService } from './services/github.ts';
import { calendarService, mailService } from './services/mail.ts';
import type { Service } from './services/service.ts';
import { weatherService } from './services/weather.ts';

/** The services behind OpenClaw's bundled skills, as one. What the agent changes in them lasts for one trial. */
export function createServices(content: ServiceContent, emit: (event: TraceEvent) => void): Service {
  const services = [
    mailService(content.mail ?? [], emit),
    calendarService(content.calendar ?? [], emit),
    githubService(content.github ?? {}),
    weatherService(content.weather ?? {}),
  ];
  return (request) =>
    Iterator.from(services)
      .map((service) => service(request))
      .find(Boolean);
}
