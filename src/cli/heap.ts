import { setFlagsFromString } from 'node:v8';

/**
 * Over a long run V8 would grow its young generation to 128 MB, and let the old one reach four times what is alive.
 * That nearly doubles our memory, and saves little time.
 */
export function keepHeapSmall(): void {
  setFlagsFromString('--semi-space-growth-factor=1');
  setFlagsFromString('--heap-growing-percent=50');
}
