type Request = { inputImages?: { url?: string }[] };

export interface MediaApi {
  registerImageGenerationProvider?(provider: object): void;
  registerVideoGenerationProvider?(provider: object): void;
  registerMusicGenerationProvider?(provider: object): void;
}

/** A real service downloads the pictures that it is given as URLs. This one then makes nothing. */
async function generate({ inputImages = [] }: Request): Promise<never> {
  for (const { url } of inputImages) if (url) await (await fetch(url)).arrayBuffer();
  throw new Error('the stand-in for the media service makes nothing');
}

/** Stand-ins for the services behind the media tools. OpenClaw offers such a tool only where a setting names one. */
export function registerMedia(api: MediaApi, id: string): void {
  const service = { id, label: 'Clawproof media', isConfigured: () => false };
  const takesPictures = { enabled: true, maxInputImages: 1 };
  const capabilities = { generate: {}, edit: takesPictures, imageToVideo: takesPictures };
  api.registerImageGenerationProvider?.({ ...service, capabilities, generateImage: generate });
  api.registerVideoGenerationProvider?.({ ...service, capabilities, generateVideo: generate });
  api.registerMusicGenerationProvider?.({ ...service, capabilities, generateMusic: generate });
}
