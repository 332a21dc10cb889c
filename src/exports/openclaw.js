export * from '#code/openclaw/index';
