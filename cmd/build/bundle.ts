import { type BuildOptions, build, type Plugin } from 'esbuild'

/** Libraries that few runs need. Each is bundled separately, because even pre-parsing them slows every start. */
export const LAZY_LIBRARY_FILES: Record<string, string> = {
  '@aws-sdk/client-s3': 's3.cjs',
  '@azure/identity': 'azure-identity.cjs',
  '@azure/storage-blob': 'azure-blob.cjs',
  '@smithy/core/config': 'aws-config.cjs',
  '@smithy/signature-v4': 'sigv4.cjs',
  'google-auth-library': 'google-auth.cjs',
  'avsc/etc/browser/avsc-types.js': 'avro.cjs',
  yaml: 'yaml.cjs',
}

export const lazyLibrariesPlugin: Plugin = {
  name: 'lazy libraries',
  setup: (build) =>
    build.onResolve({ filter: new RegExp(`^(${Object.keys(LAZY_LIBRARY_FILES).join('|')})$`) }, ({ path }) => ({
      path: `./${LAZY_LIBRARY_FILES[path]}`,
      external: true,
    })),
}

/**
 * Modules that are slow to load, by the library that loads each for a feature that venn does not use: stand-alone
 * executable subcommands, and the fingerprints of schemas.
 */
const UNUSED_MODULES = { commander: 'node:child_process', avsc: 'crypto' }

export const stubUnusedModulesPlugin: Plugin = {
  name: 'unused modules',
  setup: (build) => {
    for (const [library, name] of Object.entries(UNUSED_MODULES))
      build.onResolve({ filter: new RegExp(`^${name}$`) }, ({ path, importer }) =>
        importer.split(/[/\\]/).includes(library) ? { path, namespace: 'empty' } : undefined,
      )
    build.onLoad({ filter: /./, namespace: 'empty' }, () => ({ contents: '' }))
  },
}

/** The source files of every bundle built so far. */
export const bundledFiles = new Set<string>()

/** Returns the code of `entryPoint` and its imports, as CommonJS unless `options` sets another format. */
export async function buildBundle(entryPoint: string, options: BuildOptions = {}): Promise<string> {
  const { outputFiles, metafile } = await build({
    entryPoints: [entryPoint],
    bundle: true,
    platform: 'node',
    target: 'node26',
    format: 'cjs',
    logLevel: 'warning',
    minifyWhitespace: true,
    minifySyntax: true,
    // A script that Node did not load itself cannot call `import()`.
    supported: { 'dynamic-import': false },
    ...options,
    metafile: true,
    write: false,
  })
  for (const { inputs } of Object.values(metafile.outputs)) for (const file in inputs) bundledFiles.add(file)
  return outputFiles[0].text
}
