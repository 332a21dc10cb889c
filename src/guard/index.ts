export { TRUST_ANCHOR, wrapMessage, wrapResult } from './boundaries.ts';
export { type Decision, Guard, type GuardOptions, type GuardSnapshot, type Observation } from './guard.ts';
export type { Effect, Policy, PolicyInput, Returns, Role, ToolPolicy } from './grants/policy.ts';
export { loadPolicy } from './grants/policy-file.ts';
export type { MarkedFiles } from './flow/context.ts';
export type { ToolCall } from './tools/action.ts';
