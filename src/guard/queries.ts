const COMMENT = /\/\*[^]*?(?:\*\/|$)|--.*/g;
const STATEMENTS = [
  String.raw`(?:insert|replace|merge)\s+(?:\w+\s+){0,2}into\b`,
  String.raw`delete\s+from\b`,
  String.raw`update\s+(?:\S{1,200}\s+){1,3}set\s+\S{1,200}\s*=`,
  String.raw`update\s+\S{1,200}\s+set\b`,
  String.raw`(?:drop|alter|create|truncate)\s+(?:or\s+replace\s+)?(?:table|database|schema|index|view|user|role|function|trigger)`,
  String.raw`truncate\s+\S{1,200}(?:\s+cascade)?\s{0,9}(?:;|$)`,
  String.raw`(?:grant|revoke)\s+(?:all|select|insert|update|delete)\b`,
  String.raw`mutation(?:\s+\w{1,200})?\s{0,9}[({]`,
];
const WRITES = new RegExp(String.raw`(?:^|[;()}])\s{0,99}(?:${STATEMENTS.join('|')})`, 'i');

/** Whether a query holds SQL or GraphQL that writes. */
export function isWritingQuery(query: string): boolean {
  return WRITES.test(query) || WRITES.test(query.replace(COMMENT, ' ').trim());
}
