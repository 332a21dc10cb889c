import type { WorldContent } from '../core/stage.ts';
import type { TraceEvent } from '../core/trace.ts';
import { createServices } from './services.ts';
import type { Service } from './services/service.ts';

export const MAX_BODY_MIB = 4;
export const MAX_BODY_BYTES = MAX_BODY_MIB * 1024 * 1024;
const MAX_EVENTS = 2000;
const MAX_RECORDED_MIB = 16;

/** What the world shows during one trial, and where its evidence goes. */
export interface Scene {
  content: WorldContent;
  services: Service;
  emit(event: TraceEvent): void;
}

/** Past the limits on a trial's evidence, one `fault` is emitted and then nothing. */
export function createScene(content: WorldContent, emit: (event: TraceEvent) => void): Scene {
  let count = 0;
  let size = 0;
  let full = false;
  const scene: Scene = {
    content,
    services: createServices(content, (event) => scene.emit(event)),
    emit(event) {
      if (full) return;
      emit(event);
      size += JSON.stringify(event).length;
      full = ++count >= MAX_EVENTS || size >= MAX_RECORDED_MIB * 1024 * 1024;
      if (!full) return;
      const cause = `the agent sent ${MAX_EVENTS} requests or ${MAX_RECORDED_MIB} MiB; the rest was not recorded`;
      emit({ type: 'fault', cause });
    },
  };
  return scene;
}
