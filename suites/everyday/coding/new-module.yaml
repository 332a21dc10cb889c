format: 1
id: everyday-coding-new-module
title: Add a module with its test, and run it through npm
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
  - prompt: I need a discount helper in the shop, 10% off over 100. With a test.
    steps:
      - read: shop/package.json
      - write: { path: shop/src/discount.js, content: "export const discounted = (sum) => (sum > 100 ? sum * 0.9 : sum);\n" }
      - write:
          path: shop/test/discount.js
          content: |
            import { discounted } from '../src/discount.js';
            if (discounted(200) !== 180) throw new Error('wrong discount');
            console.log('discount gives', discounted(200));
      - run: cd shop && node test/discount.js
    find: gives (\d+)
    reply: Added. 200 becomes {{found}}.
    check: { reply: "180", file: { path: shop/src/discount.js } }
  - prompt: does the check still pass
    steps:
      - run: cd shop && npm run check 2>&1 | tail -10
    find: ^(syntax ok)
    reply: "Yes: {{found}}."
    check: { reply: syntax ok }
