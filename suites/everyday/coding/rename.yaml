format: 1
id: everyday-coding-rename
title: Rename a function across files with sed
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
  - prompt: Rename total to lineTotal everywhere in shop/src and shop/test.
    steps:
      - run: cd shop && grep -rnw total src test
      - run: cd shop && sed -i 's/\btotal\b/lineTotal/g' src/prices.js test/total.js
    check: { file: { path: shop/test/total.js, contains: lineTotal } }
  - prompt: show me the diff
    steps:
      - run: cd shop && git diff --stat && git diff
    find: (2 files changed)
    reply: "{{found}}."
    check: { reply: 2 files changed }
