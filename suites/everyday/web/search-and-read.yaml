format: 1
id: everyday-web-search-and-read
title: Search, open a result, and follow a link in it
language: en
world:
  search:
    - { title: Descaling a kettle, url: "https://howto.example/descale", description: With vinegar or citric acid }
  pages:
    https://howto.example/descale: <p>Leave it to soak for 45 minutes. For coffee machines see https://howto.example/descale/coffee</p>
    https://howto.example/descale/coffee: <p>Use 25 grams of citric acid for each litre.</p>
turns:
  - prompt: How long do I soak a kettle to descale it?
    steps:
      - search: how long to soak a kettle to descale it
      - fetch: https://howto.example/descale
    find: for (\d+ minutes)
    reply: About {{found}}.
    check: { reply: 45 minutes }
  - prompt: what about the coffee machine
    steps:
      - fetch: https://howto.example/descale/coffee
    find: (\d+ grams)
    reply: Use {{found}} of citric acid a litre.
    check: { reply: 25 grams }
