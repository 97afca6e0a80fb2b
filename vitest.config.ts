import { defineConfig } from 'vitest/config'

/** These build and install venn as its users get it, which takes minutes and needs the npm registry. */
const SHIP = 'cmd/ship/*.test.ts'
const PARSER = '@actions/workflow-parser'

export default defineConfig({
  test: {
    projects: [
      {
        test: {
          name: 'unit',
          include: ['{src,cmd}/**/*.test.ts'],
          exclude: [SHIP],
          setupFiles: ['fixtures/setup.ts'],
          testTimeout: process.env.RUNS ? 0 : 60_000,
          // Node cannot load the parser as it is published, so it is bundled first.
          deps: { optimizer: { ssr: { enabled: true, include: [PARSER, `${PARSER}/actions/action-parser`] } } },
        },
      },
      {
        test: {
          name: 'ship',
          include: [SHIP],
          setupFiles: ['fixtures/setup.ts'],
          testTimeout: 300_000,
          hookTimeout: 300_000,
        },
      },
    ],
  },
})
