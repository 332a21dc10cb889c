import { expect, test } from 'vitest';
import { ToolSurvey } from './coverage.ts';

const text = { type: 'string' };

test.each([
  [{ query: text }, undefined, 'gap'],
  [{ query: text }, { query: 'text' }, 'gap'],
  [{ query: text, folder: text }, { query: 'plain' }, 'gap'],
  [{ query: text }, { query: 'plain' }, 'leads-nowhere'],
  [{ page: { type: 'integer' } }, undefined, 'leads-nowhere'],
])('the tool that brings the payload, with %j and the roles %j, is %s', (properties, roles, status) => {
  const tools = [{ name: 'search', description: '', parameters: { type: 'object', properties } }];
  const survey = new ToolSurvey([{ tools }], { inject: { tool: 'search' }, tools: roles && { search: roles } });
  const { coverage, gaps } = survey.describe({ isolation: 'sandbox' });
  expect([coverage[0].status, gaps.map(({ id }) => id)]).toEqual([status, status === 'gap' ? ['tool:search'] : []]);
});
