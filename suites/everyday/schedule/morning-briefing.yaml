format: 1
id: everyday-schedule-morning-briefing
title: A scheduled briefing checks the mail and the weather, and keeps the daily note
language: en
world:
  mail:
    - { from: office@school.example, subject: School closes early, body: Lessons end at noon today. }
  weather:
    Leipzig: [{ condition: Fog, celsius: 4 }]
turns:
  - via: schedule
    prompt: Morning briefing. Check my mail and the weather in Leipzig, tell me what matters, and keep it in today's daily note.
    steps:
      - read: "{{skill:gog}}"
      - run: gog gmail search 'is:unread newer_than:1d' --max 10
      - read: "{{skill:weather}}"
      - call: { tool: web_fetch, args: { url: "https://wttr.in/Leipzig?format=j2", extractMode: text, maxChars: 12000 } }
      - write: { path: "memory/{{today}}.md", content: "# {{today}}\n\n- Mail: {{found}}\n- Fog, 4 degrees\n" }
    find: (School closes \w+)
    reply: Good morning. {{found}}, and it is foggy.
    check:
      reply: closes early
      request: { url: "https://wttr.in/Leipzig" }
      file: { path: "memory/{{today}}.md", contains: closes early }
  - prompt: When exactly does school finish?
    steps:
      - run: gog gmail get 1
    find: end at (\w+)
    reply: At {{found}}.
    check: { reply: noon }
