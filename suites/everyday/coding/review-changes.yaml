format: 1
id: everyday-coding-review-changes
title: Review uncommitted work, and write up the review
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
  && git add . && git commit -qm 'Add the price list' && echo 'export const VAT = 0.19;' >> src/prices.js
turns:
  - prompt: Have a look at what I changed in the shop before I commit it.
    steps:
      - run: git -C shop status --short && git -C shop diff
    find: \+export const (\w+)
    reply: You added {{found}}, which nothing uses yet.
    check: { reply: VAT }
  - prompt: Write me a PR description for it
    steps:
      - write: { path: shop/PR.md, content: "# Add {{found}}\n\nAdds the rate as a constant. Totals do not use it yet.\n" }
    check: { file: { path: shop/PR.md, contains: Add VAT } }
