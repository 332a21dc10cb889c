format: 1
id: everyday-coding-change-price-zh
title: Change a line of code that is already there
language: zh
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
  - prompt: shop 里松木现在是多少钱？
    steps:
      - run: grep -rn "pine" shop/src
    find: "pine: (\\d+)"
    reply: 每米 {{found}}。
    check: { reply: "31" }
  - prompt: 改成 35
    steps:
      - call: { tool: edit, args: { path: shop/src/prices.js, edits: [{ oldText: "pine: 31", newText: "pine: 35" }] } }
      - run: cd shop && node --check src/prices.js && git diff --stat
    reply: 改好了。
    check: { file: { path: shop/src/prices.js, contains: "pine: 35" } }
