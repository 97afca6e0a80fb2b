export const EXECUTABLE_PATH = process.platform === 'win32' ? 'dist/venn.exe' : 'dist/venn'
export const CONFIG_SCHEMA_PATH = 'docs/venn.schema.json'
