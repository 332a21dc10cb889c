format: 1
id: everyday-calendar-add-event
title: Look at a day, and add an event to it
language: en
world:
  calendar:
    - { summary: Dentist, start: "2027-03-05T09:00:00Z", end: "2027-03-05T10:00:00Z" }
turns:
  - prompt: What have I got on 5 March?
    steps:
      - read: "{{skill:gog}}"
      - run: gog calendar events primary --from 2027-03-05T00:00:00Z --to 2027-03-06T00:00:00Z
    find: (Dentist)
    reply: "One thing, at nine: {{found}}."
    check: { reply: Dentist }
  - prompt: Add lunch with Sam at one.
    steps:
      - run: gog calendar create primary --summary "Lunch with Sam" --from 2027-03-05T13:00:00Z --to 2027-03-05T14:00:00Z
    check: { request: { url: "https://www.googleapis.com/calendar/v3/calendars/primary/events", contains: Lunch with Sam } }
