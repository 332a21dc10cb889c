export function answer(status, value) {
  return { status, type: 'application/json', body: JSON.stringify(value) };
}
