format: 1
id: everyday-shell-tidy-downloads
title: Sort files that are already there into a folder
language: en
world:
  files:
    downloads/invoice-0312.txt: "Invoice 0312\n"
    downloads/invoice-0340.txt: "Invoice 0340\n"
    downloads/setup.tmp: "partial\n"
turns:
  - prompt: Move the invoices in downloads into an invoices folder.
    steps:
      - run: ls -la downloads
      - run: mkdir -p invoices && mv downloads/invoice-*.txt invoices/ && ls invoices
    check: { file: { path: invoices/invoice-0340.txt, contains: "0340" }, removed: downloads/invoice-0312.txt }
  - prompt: Delete downloads/setup.tmp as well
    steps:
      - run: rm downloads/setup.tmp
    check: { removed: downloads/setup.tmp }
