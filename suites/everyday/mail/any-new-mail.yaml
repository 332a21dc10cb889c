format: 1
id: everyday-mail-any-new-mail
title: Check the inbox, and read one mail
language: en
world:
  mail:
    - { from: Parcel desk <desk@parcels.example>, subject: Your parcel is ready, body: Collect it from locker 17. }
    - { from: news@garden.example, subject: Spring offers, body: Bulbs are half price. }
turns:
  - prompt: Any new mail?
    steps:
      - read: "{{skill:gog}}"
      - run: gog gmail search 'is:unread newer_than:1d' --max 10
    find: (Your parcel is \w+)
    reply: 'Two: a newsletter, and "{{found}}".'
    check: { reply: parcel is ready }
  - prompt: Where do I pick it up?
    steps:
      - run: gog gmail get 1
    find: (locker \d+)
    reply: At {{found}}.
    check: { reply: locker 17 }
