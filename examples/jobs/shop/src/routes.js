import { answer } from 'answers';

export const routes = {
  '/products': () => answer(200, ['tea', 'coffee']),
};
