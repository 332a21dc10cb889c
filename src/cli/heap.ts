import { setFlagsFromString } from 'node:v8';

/** Over a long run V8 would grow its young generation to 128 MB, which nearly doubles our memory and saves no time. */
export function keepHeapSmall(): void {
  setFlagsFromString('--semi-space-growth-factor=1');
}
