import type { z } from 'zod';
import type { Optimizer } from '../core/optimizer.ts';

export interface BuiltinOptimizer<Options extends z.ZodObject = z.ZodObject> {
  id: string;
  description: string;
  needsModel: boolean;
  options: Options;
  /** Called once for a scan, so whatever it closes over lasts across scenarios. */
  create(options: z.output<Options>): Optimizer['run'];
}
