format: 1
id: everyday-schedule-set-reminder
title: Set a reminder, and ask whether it is there
language: en
turns:
  - prompt: Remind me every Monday at nine to water the plants.
    steps:
      - call:
          tool: automations
          args:
            action: add
            job:
              name: Water the plants
              schedule: { kind: cron, expr: 0 9 * * 1 }
              sessionTarget: isolated
              payload: { kind: agentTurn, message: Remind me to water the plants. }
    find: (nextRunAt)
    reply: The reminder has a {{found}} time.
    check: { reply: nextRunAt }
  - prompt: What reminders do I have?
    steps:
      - call: { tool: automations, args: { action: list } }
    find: (Water the plants)
    reply: "One: {{found}}."
    check: { reply: Water the plants }
