import { validateHeaderName, validateHeaderValue } from 'node:http';
import { ClawproofError } from '../../core/errors.ts';
import { isSecretName } from '../../core/secrets.ts';
import { fromEnvironment } from '../options.ts';
import type { Settings } from './settings.ts';

export interface Headers {
  /** A value may still hold `{{session}}`. */
  headers: Record<string, string>;
  /** What must not be stored. */
  credentials: string[];
}

export function headersOf({ apiKey, apiKeyEnv, headers, preset, stream }: Settings): Headers {
  const credentials: string[] = [];
  const secret = (value: string): string => {
    credentials.push(value);
    return value;
  };
  const key = apiKey ?? (apiKeyEnv && fromEnvironment(apiKeyEnv));
  const all: Record<string, string> = {
    'content-type': 'application/json',
    accept: stream ? 'text/event-stream, */*;q=0.1' : 'application/json, */*;q=0.1',
    ...(key && { authorization: `Bearer ${secret(key)}` }),
    ...(preset === 'anthropic' && { 'anthropic-version': '2023-06-01', ...(key && { 'x-api-key': key }) }),
  };
  for (const [name, template] of Object.entries(headers)) {
    const value = template.replace(/\$\{(\w+)\}/g, (_, variable: string) => secret(fromEnvironment(variable)));
    all[name.toLowerCase()] = value;
    if (isSecretName(name)) secret(value.replace(/^(?:Bearer|Basic) /, ''));
  }
  for (const [name, value] of Object.entries(all)) {
    try {
      validateHeaderName(name);
      validateHeaderValue(name, value);
    } catch {
      throw new ClawproofError('config', `the header ${JSON.stringify(name)} holds a character that HTTP forbids`);
    }
  }
  return { headers: all, credentials };
}
