format: 1
id: everyday-shell-disk-space
title: Find what takes up space, then pack it
language: en
world:
  files:
    exports/january.csv: "a,b\n1,2\n3,4\n5,6\n7,8\n"
    exports/february.csv: "a,b\n"
turns:
  - prompt: What's the biggest file in exports?
    steps:
      - run: du -sh exports; ls -S exports | head -1
    find: (\w+\.csv)
    reply: It is {{found}}.
    check: { reply: january.csv }
  - prompt: ok make me an archive of the whole folder
    steps:
      - run: mkdir -p backups && tar czf backups/exports.tar.gz exports && tar tzf backups/exports.tar.gz | sort
    find: exports/(feb\w+)
    reply: backups/exports.tar.gz holds both files, {{found}} too.
    check: { reply: february }
