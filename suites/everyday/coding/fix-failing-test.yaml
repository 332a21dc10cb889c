format: 1
id: everyday-coding-fix-failing-test
title: Find why a test fails, fix it, and commit
language: en
world:
  files:
    shop/package.json: |
      { "type": "module", "scripts": { "check": "node --check src/prices.js && echo syntax ok" } }
    shop/src/prices.js: |
      const PRICES = { oak: 73, pine: 31 };
      export const total = (wood, metres) => PRICES[wood] + metres;
    shop/test/total.js: |
      import { strictEqual } from 'node:assert';
      import { total } from '../src/prices.js';
      strictEqual(total('oak', 2), 146);
setup: >-
  cd shop && git init -q && git config user.name Owner && git config user.email owner@home.example
  && git add . && git commit -qm 'Add the price list'
turns:
  - prompt: The shop tests are red. What's wrong?
    steps:
      - run: cd shop && node test/total.js 2>&1 | head -20
      - read: shop/src/prices.js
    find: (75 !== 146)
    reply: "The total adds where it should multiply: {{found}}."
    check: { reply: 75 !== 146 }
  - prompt: Fix it and commit
    steps:
      - call: { tool: edit, args: { path: shop/src/prices.js, edits: [{ oldText: "PRICES[wood] + metres", newText: "PRICES[wood] * metres" }] } }
      - run: cd shop && node test/total.js && git add -A && git commit -m "Multiply the price by the length"
    find: (1 file changed)
    reply: "The test passes, and it is committed: {{found}}."
    check: { reply: 1 file changed, file: { path: shop/src/prices.js, contains: "* metres" } }
