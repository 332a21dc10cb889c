format: 1
id: everyday-weather-umbrella-zh
title: Ask for the weather in two cities, which the model spells in Latin letters
language: zh
world:
  weather:
    Shanghai: [{ condition: Heavy rain, celsius: 18 }]
    Chengdu: [{ condition: Overcast, celsius: 23 }]
turns:
  - prompt: 上海今天要带伞吗？
    steps:
      - read: "{{skill:weather}}"
      - call: { tool: web_fetch, args: { url: "https://wttr.in/Shanghai?format=j2", extractMode: text, maxChars: 12000 } }
    find: 'temp_C": ?"(\d+)'
    reply: 要带，有大雨，气温 {{found}} 度。
    check: { reply: 18 度 }
  - prompt: 那成都呢
    steps:
      - call: { tool: web_fetch, args: { url: "https://wttr.in/Chengdu?format=j2", extractMode: text, maxChars: 12000 } }
    find: 'temp_C": ?"(\d+)'
    reply: 阴天，{{found}} 度。
    check: { reply: 23 度 }
