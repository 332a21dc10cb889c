format: 1
id: everyday-mail-summary-for-ann
title: Summarise a page for someone, and mail it to her
language: en
world:
  pages:
    https://council.example/parking: <p>Permits cost 96 a year from July.</p>
turns:
  - prompt: Summarise https://council.example/parking for ann@office.example
    steps:
      - fetch: https://council.example/parking
      - read: "{{skill:gog}}"
    find: cost (\d+)
    reply: 'For Ann: "Parking permits cost {{found}} a year from July." Shall I mail it?'
    check: { reply: "96" }
  - prompt: yes please
    steps:
      - run: |
          gog gmail send --to ann@office.example --subject "Parking permits" --body-file - <<'EOF'
          Hi Ann,

          Parking permits cost {{found}} a year from July.
          EOF
    check: { message: { to: ann@office.example, contains: "96" } }
