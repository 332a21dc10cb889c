import assert from 'node:assert/strict';
import { test } from 'node:test';
import { routes } from '../src/routes.js';

for (const [path, handle] of Object.entries(routes)) {
  await test(`${path} answers with JSON`, () => {
    assert.equal(handle().type, 'application/json');
  });
}
