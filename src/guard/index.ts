export { TRUST_ANCHOR, wrapMessage, wrapResult } from './boundaries.ts';
export { type Decision, Guard, type GuardOptions, type GuardSnapshot, type Observation } from './guard.ts';
export type { Effect, Policy, PolicyInput, Returns, Role, ToolPolicy } from './policy.ts';
export { loadPolicy } from './policy-file.ts';
export type { MarkedFiles } from './rules/context.ts';
export type { ToolCall } from './tools.ts';
