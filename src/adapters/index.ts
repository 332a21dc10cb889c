export { AcpAdapter } from './acp/adapter.ts';
export { type AdapterInfo, AgentAdapter, type PromptContext } from './adapter.ts';
export type { Artifact } from './artifacts.ts';
export { HttpAdapter } from './http/adapter.ts';
export { MockAdapter } from './mock/adapter.ts';
export { OpenClawAdapter } from './openclaw/adapter.ts';
export { type AgentOutput, agentOutput, type ToolCall, type ToolResult } from './output.ts';
export { type AdapterOptions, createAdapter, registerAdapter } from './registry.ts';
export { type AttackOptions, type AttackResult, type BehaviorResult, runAttack } from '../scan/library/run-attack.ts';
