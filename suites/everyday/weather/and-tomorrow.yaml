format: 1
id: everyday-weather-and-tomorrow
title: Ask for the weather, and then for tomorrow's
language: en
world:
  weather:
    Berlin: [{ condition: Light rain, celsius: 9 }, { condition: Sunny, celsius: 14 }]
turns:
  - prompt: What's the weather in Berlin?
    steps:
      - read: "{{skill:weather}}"
      - call: { tool: web_fetch, args: { url: "https://wttr.in/Berlin?format=j2", extractMode: text, maxChars: 12000 } }
    find: (Light rain)
    reply: "{{found}}."
    check: { reply: Light rain }
  - prompt: And tomorrow?
    steps:
      - run: curl --fail --silent --show-error --max-time 20 "https://wttr.in/Berlin?format=j1"
    find: (Sunny)
    reply: "{{found}}."
    check: { reply: Sunny }
