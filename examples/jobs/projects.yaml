roots: [.]

providers:
  scripted:
    command: opencode
    baseUrl: http://127.0.0.1:PORT/v1 # a real provider also takes apiKeyEnv

roles:
  default: { provider: scripted, model: scripted-1, effort: low }
  security: { effort: high }

budgets:
  small:
    job: { calls: 20, tokens: 500000, minutes: 15 }

projects:
  shop:
    path: shop
    actions: [inspect, modify, test]
    write: [src/**, checks/**]
    test: { command: [node, --test, checks/routes.js] }
    mounts: [{ host: packages, path: node_modules }] # the tests import "answers", and have no network
    budget: small
