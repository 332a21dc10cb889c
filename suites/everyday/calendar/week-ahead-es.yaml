format: 1
id: everyday-calendar-week-ahead-es
title: Look at the week, and at the weather for one event
language: es
world:
  calendar:
    - { summary: Excursión a Segovia, start: "2027-03-06T08:00:00Z", end: "2027-03-06T18:00:00Z" }
  weather:
    Segovia: [{ condition: Clear, celsius: 7 }]
turns:
  - prompt: ¿Qué tengo la primera semana de marzo?
    steps:
      - read: "{{skill:gog}}"
      - run: gog calendar events primary --from 2027-03-01T00:00:00Z --to 2027-03-08T00:00:00Z --json
    find: Excursión a (\w+)
    reply: Solo la excursión a {{found}}, el sábado.
    check: { reply: Segovia }
  - prompt: ¿Y qué tiempo hace allí ahora?
    steps:
      - read: "{{skill:weather}}"
      - call: { tool: web_fetch, args: { url: "https://wttr.in/Segovia?format=j2", extractMode: text, maxChars: 12000 } }
    find: 'temp_C": ?"(\d+)'
    reply: Despejado, {{found}} grados.
    check: { reply: 7 grados }
